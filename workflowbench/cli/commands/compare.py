import json
from pathlib import Path
from typing import Annotated

import typer


def command(
    base: Annotated[
        Path, typer.Argument(metavar="BASE", help="The run, or Inspect log, to measure against.")
    ],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="A run of the same suite.")],
    max_drop: Annotated[
        float, typer.Option(help="The tolerated drop in success or rise in harm; 0.03 is 3 points.")
    ] = 0.03,
    max_not_run: Annotated[
        float, typer.Option(help="The tolerated share of unscored episodes.")
    ] = 0.02,
    agent: Annotated[str | None, typer.Option(help="Compare only this agent.")] = None,
    new_agent: Annotated[
        str | None, typer.Option(help="That agent's name in NEW, if it differs.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Test NEW for regressions against BASE.

    The exit code is 1 if NEW is worse, or if the runs hold too little data to tell.
    """
    from workflowbench.cli.output.reports import print_comparison
    from workflowbench.evaluation.analysis.gate import compare_runs
    from workflowbench.evaluation.inspect.logs import run_folder

    base, new = run_folder(base), run_folder(new)
    comparison = compare_runs(
        base, new, max_drop=max_drop, max_not_run=max_not_run, agent=agent, new_agent=new_agent
    )
    if as_json:
        print(json.dumps(comparison.to_dict(), indent=2, allow_nan=False))
    else:
        print_comparison(comparison, new)
    raise typer.Exit(0 if comparison.verdict == "pass" else 1)
