import logging
from pathlib import Path
from typing import Annotated

import typer

from workflowbench.cli.options import RayOption


def command(
    config: Annotated[
        str,
        typer.Argument(
            metavar="PRESET|FILE",
            help="ppo, dqn or grpo (each also as -quick and -overnight), ppo-graph, "
            "ppo-graph-quick, planner, repair-grpo, repair-language, program-grpo, "
            "program-grpo-7b, or a YAML or JSON file.",
        ),
    ],
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Override a setting, as in steps=100000."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The run folder; by default, a new one in results/."),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Continue the run in --out from its last checkpoint.")
    ] = False,
    seeds: Annotated[
        int | None, typer.Option(min=1, max=1000, help="Train this many seeds, each in DIR/seed-N.")
    ] = None,
    ray: RayOption = None,
) -> None:
    """Train an agent from a preset or a config file."""
    from workflowbench.agents.folders import seed_folders
    from workflowbench.cli.output.progress import progress_bar, resume_hint
    from workflowbench.errors import WorkflowBenchError
    from workflowbench.runs.folder import new_folder
    from workflowbench.training.configuration import load_config, parse_changes, stored_run
    from workflowbench.training.entry import run, run_seeds
    from workflowbench.training.records import describe_run

    chosen = load_config(config, parse_changes(changes or []), out if resume else None)
    if resume and out is None:
        raise WorkflowBenchError("--resume needs --out, the folder of the run to continue")
    if resume and out and seeds is None and seed_folders(out):
        stored = stored_run(out)
        seeds = stored.training_details.get("seeds") if stored else None
        if seeds is None:
            raise WorkflowBenchError(f"{out} does not record its number of --seeds; give it again")
    if ray is not None and seeds is None:
        raise WorkflowBenchError("--ray spreads seeds over workers; give --seeds too")
    log = logging.getLogger("workflowbench.training")
    log.setLevel(logging.INFO)
    log.handlers = [logging.StreamHandler()]
    out = out or new_folder(Path(config).stem)
    with resume_hint(out, "--resume", "--out"), progress_bar("Steps") as progress:
        if seeds is None:
            folders = [run(chosen, out, resume, progress)]
        else:
            folders = run_seeds(chosen, out, seeds, resume, ray, progress)
    for folder in folders:
        print(describe_run(folder))
