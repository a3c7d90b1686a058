from pathlib import Path
from typing import Annotated

import typer

from workflowbench.errors import WorkflowBenchError


def command(
    path: Annotated[Path, typer.Argument(help="A run folder, or a log file.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a detector's setting. Repeatable."),
    ] = None,
    apply: Annotated[
        str | None,
        typer.Option(
            metavar="ANOMALY_TYPE",
            help="Write a config with this anomaly's suggested fix, and print its command.",
        ),
    ] = None,
) -> None:
    """Check a training log for anomalies. The exit code is 1 if one is critical."""
    from workflowbench.cli.output.health import health_text, suggestion_text
    from workflowbench.documents import validate
    from workflowbench.monitor import MonitorSettings, diagnosis, logs, remedies

    run = logs.find_log(path)
    state = diagnosis.state_of(run)
    given = (state.settings.model_dump() if state else {}) | dict(map(_setting, assignments or ()))
    settings = validate(MonitorSettings, given, "--set")
    health = diagnosis.diagnose(run, settings)
    if apply:
        applied = remedies.apply_suggestion(diagnosis.folder_of(run), apply, health.anomalies)
        print(applied.model_dump_json(indent=2) if as_json else suggestion_text(applied))
        return
    print(health.model_dump_json(indent=2) if as_json else health_text(health))
    if any(anomaly.severity == "critical" for anomaly in health.anomalies):
        raise typer.Exit(1)


def _setting(assignment: str) -> tuple[str, object]:
    from workflowbench.documents import parse_yaml

    key, equals, text = assignment.partition("=")
    if not equals:
        raise WorkflowBenchError(f"--set {assignment!r} is not of the form KEY=VALUE")
    value = parse_yaml(text, f"--set {key}")
    if key == "disabled" and isinstance(value, str | None):
        value = (value or "").replace(",", " ").split()
    return key, value
