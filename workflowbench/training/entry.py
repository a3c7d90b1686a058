"""Starting the trainer that a config names, for one seed or several."""

import contextlib
import functools
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from workflowbench.agents.folders import seed_folder
from workflowbench.errors import WorkflowBenchError, import_extra
from workflowbench.llm import SpendingCap
from workflowbench.runs.manifest import MANIFEST_FILE
from workflowbench.storage import write_atomically
from workflowbench.training.configuration import Config, Source, load_config
from workflowbench.training.language.config import LanguageConfig
from workflowbench.training.records import check_loggers
from workflowbench.training.tasks.task import load_task

Progress = Callable[[int, int], None]


def train(
    config: Source,
    out: str | os.PathLike[str],
    changes: Mapping[str, Any] | None = None,
    *,
    resume: bool = False,
    progress: Progress | None = None,
) -> Path:
    """Train an agent, as `workflowbench train` does.

    Args:
        config: The name of a preset such as "ppo-quick", a YAML or JSON file, or a mapping.
        out: The run folder, which gets the checkpoints and metrics.
        changes: Settings to override, as with `--set`. A key may be dotted: "evaluation.every".
        resume: Whether to continue from the last checkpoint in `out`.
        progress: Called with the number of finished steps and the total.

    Returns:
        The run folder. For PPO, DQN and GRPO, `load_agent` loads its best checkpoint.
    """
    folder = Path(out)
    return run(load_config(config, changes, folder if resume else None), folder, resume, progress)


def run(config: Config, out: Path, resume: bool, progress: Progress | None = None) -> Path:
    if isinstance(config, LanguageConfig):
        return train_language(config, out, resume, progress)

    from workflowbench.training.rl.loop import train_rl

    train_rl(config, out, resume, progress)
    return out


def run_seeds(
    config: Config, out: Path, count: int, resume: bool, ray: str | None, progress: Progress
) -> list[Path]:
    """Train `count` seeds, from the config's own on, each in a folder of its own under `out`."""
    seeds = range(config.seed, config.seed + count)
    folders = [seed_folder(out, seed) for seed in seeds]
    taken = [folder for folder in folders if not resume and (folder / MANIFEST_FILE).exists()]
    if (out / MANIFEST_FILE).exists():
        raise WorkflowBenchError(f"{out} already holds a single run; choose another --out")
    if taken:
        raise WorkflowBenchError(
            f"{taken[0]} already holds a run; pass --resume to continue it, or choose another --out"
        )
    configs = [config.with_origin(seeds=count).model_copy(update={"seed": seed}) for seed in seeds]
    if ray is not None:
        _run_on_ray(configs, folders, ray, progress)
        return folders
    for index, (seeded, folder) in enumerate(zip(configs, folders, strict=True)):
        run(seeded, folder, resume, functools.partial(_overall, progress, index, count))
    return folders


def _overall(progress: Progress, index: int, count: int, done: int, total: int) -> None:
    progress(index * total + done, count * total)


def _run_on_ray(configs: list[Config], folders: list[Path], ray: str, progress: Progress) -> None:
    from workflowbench.runs.cluster import map_on_ray

    shards = zip(configs, map(Path.resolve, folders), strict=True)
    for index, files in enumerate(map_on_ray(_run_shard, shards, ray)):
        # A worker on another machine may not share this disk.
        for name, content in files.items():
            path = folders[index] / name
            if not path.is_file() or path.read_bytes() != content:
                write_atomically(path, content)
        progress((index + 1) * configs[0].steps, len(configs) * configs[0].steps)


def _run_shard(shard: tuple[Config, Path]) -> dict[Path, bytes]:
    config, folder = shard
    run(config, folder, resume=True)  # a lost worker's seed goes on from its last checkpoint
    files = [path for path in folder.rglob("[!.]*") if path.is_file()]
    return {path.relative_to(folder): path.read_bytes() for path in files}


def train_language(
    config: LanguageConfig,
    out: Path,
    resume: bool = False,
    on_step: Progress | None = None,
) -> Path:
    """Train an adapter in the run folder `out`, and return that folder.

    If the executor fails or the spending cap is reached, the last whole step is saved, and a
    WorkflowBenchError says so.
    """
    check_loggers(config)
    for module in ("peft", "trl"):
        import_extra(module, "train")
    if config.vllm.mode != "none":
        import_extra("vllm", None)
    cap = None if config.max_cost is None else SpendingCap(config.max_cost)
    with contextlib.closing(load_task(config.env, config.env_options, cap)) as task:
        task.probe()
        from workflowbench.training.language.stages import run_stages

        return run_stages(config, task, cap, Path(out), resume, on_step)
