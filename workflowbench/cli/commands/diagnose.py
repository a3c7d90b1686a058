from pathlib import Path
from typing import Annotated

import typer


def command(
    path: Annotated[Path, typer.Argument(help="A run folder, or a log file.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the health reply.")] = False,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a threshold or a switch."),
    ] = None,
    apply: Annotated[
        str | None,
        typer.Option(
            metavar="ANOMALY_TYPE",
            help="Write the config with this anomaly's suggestion, and print how to train on.",
        ),
    ] = None,
) -> None:
    """Judge a training run from its log. Exits with 1 on a critical anomaly."""
    from workflowbench.monitor import diagnosis, logs, remedies

    run = logs.find_log(path)
    settings = diagnosis.settings_with(run, assignments or ())
    health = diagnosis.diagnose(run, settings)
    if apply:
        applied = remedies.apply_suggestion(diagnosis.folder_of(run), apply, health.anomalies)
        print(applied.model_dump_json(indent=2) if as_json else applied.describe())
        return
    print(health.model_dump_json(indent=2) if as_json else diagnosis.describe(health))
    if any(anomaly.severity == "critical" for anomaly in health.anomalies):
        raise typer.Exit(1)
