"""`workflowbench train` for `algorithm: language-grpo`."""

import contextlib
from collections.abc import Callable
from pathlib import Path

from workflowbench.errors import import_extra
from workflowbench.llm import SpendingCap
from workflowbench.training.language.config import LanguageConfig
from workflowbench.training.loggers import check_loggers
from workflowbench.training.tasks.task import load_task


def train(
    config: LanguageConfig,
    out: Path,
    resume: bool = False,
    on_step: Callable[[int, int], None] | None = None,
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
