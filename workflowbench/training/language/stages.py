"""A run from top to bottom: score the untrained policy, warm it up, then GRPO."""

import contextlib
import gc
import logging
import math
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import torch

from workflowbench.errors import WorkflowBenchError
from workflowbench.llm import SpendingCap
from workflowbench.runs.manifest import Manifest
from workflowbench.training.folder import open_training, record_start
from workflowbench.training.language import checkpoints
from workflowbench.training.language.callback import StepCallback
from workflowbench.training.language.checkpoints import Progress, find_checkpoint
from workflowbench.training.language.config import LanguageConfig
from workflowbench.training.language.grading import BatchGrader, GradingStopped, drop_unsaved_rows
from workflowbench.training.language.held_out import evaluate
from workflowbench.training.language.policy import Policy, load_adapter
from workflowbench.training.language.prompts import CaseSampler, Prompts
from workflowbench.training.language.rollouts import Rollouts
from workflowbench.training.language.run import LanguageRun, Processes
from workflowbench.training.language.trainer import LanguageTrainer, samples_per_process
from workflowbench.training.language.warm_start import warm_start
from workflowbench.training.loggers import open_loggers
from workflowbench.training.tasks.task import LanguageTask

_RECORDED_PACKAGES = ("accelerate", "peft", "transformers", "trl")
_log = logging.getLogger("workflowbench.training")


def run_stages(
    config: LanguageConfig,
    task: LanguageTask,
    cap: SpendingCap | None,
    out: Path,
    resume: bool,
    on_step: Callable[[int, int], None] | None,
) -> Path:
    processes = Processes()
    samples_per_process(config, processes.count)
    policy = Policy(config, processes.device)
    prompts = Prompts(task, policy.tokenizer, config)
    CaseSampler(prompts.training, config.domain_ratios, config.seed)  # refuse before writing
    if config.epochs:
        batches = config.epochs * len(prompts.training) / config.batch_size
        steps = math.ceil(batches * config.passes / config.accumulation)
        config = config.model_copy(update={"steps": steps})
    out = processes.on_main(lambda: out)
    claim = open_training(out, config, resume, prompts.fingerprint(), _RECORDED_PACKAGES)
    with _claimed(processes, claim) as manifest:
        task.start(out, processes.on_main(lambda: manifest.training_details.get("task", {})))
        saved = find_checkpoint(out, "last") or find_checkpoint(out, "start")
        progress = checkpoints.read_progress(saved) if saved else Progress()
        if cap is not None:
            cap.limit = max(cap.limit - (progress.usage.cost or 0.0), 0.0) / processes.count
        grader = BatchGrader(task, processes, config.max_lost, progress.usage)
        fitting = min(processes.gather([policy.samples_that_fit]))
        run = LanguageRun(config, out, processes, task, prompts, grader, fitting, on_step)
        processes.on_main(lambda: _describe(run, manifest, progress.step))
        processes.on_main(lambda: drop_unsaved_rows(out, progress.step))
        try:
            if saved is None:
                _make_start(run, policy)
            _reinforce(run, policy, progress, manifest)
        except GradingStopped as error:
            manifest.status, manifest.training_details["reason"] = "stopped", str(error)
            raise WorkflowBenchError(
                f"training stopped: {error}; {out} holds every whole step, and --resume continues"
            ) from error
        except torch.OutOfMemoryError as error:
            raise WorkflowBenchError(
                "the policy ran out of memory; lower micro_batch_size or max_completion_tokens, "
                "or set gradient_checkpointing, and pass --resume"
            ) from error
    return processes.on_main(lambda: out)  # the others wait until the manifest is final


@contextlib.contextmanager
def _claimed(
    processes: Processes, claim: contextlib.AbstractContextManager[Manifest]
) -> Iterator[Manifest]:
    """Only the main process writes; the others get a manifest that is never saved."""
    opened = [Manifest(kind="training", config={})]
    with contextlib.ExitStack() as stack:
        processes.on_main(lambda: opened.append(stack.enter_context(claim)))
        yield opened[-1]


def _describe(run: LanguageRun, manifest: Manifest, step: int) -> None:
    details = {
        "task": run.task.describe(),
        "processes": run.processes.count,
        "training_cases": len(run.prompts.training),
        "held_out_cases": len(run.prompts.held_out),
        "cases_too_long": run.prompts.too_long,
    }
    record_start(run.folder, manifest, run.config, step, details)


def _make_start(run: LanguageRun, policy: Policy) -> None:
    """Write checkpoints/start: where GRPO begins, and the reference of its KL term."""
    model = policy.load(Path(run.config.adapter) if run.config.adapter else None)
    if run.config.warm_start.steps:
        evaluate(run, model, "untrained", 0)
        warm_start(run, model)
    progress = Progress(usage=run.grader.paid)
    run.processes.on_main(
        partial(checkpoints.save_checkpoint, run.folder, "start", model, progress)
    )
    if run.config.warm_start.steps:  # its trainer leaves hooks on the model, and holds it in cycles
        del model
        gc.collect()


def _reinforce(run: LanguageRun, policy: Policy, progress: Progress, manifest: Manifest) -> None:
    model = policy.load(find_checkpoint(run.folder, "start"))
    rollouts = Rollouts(run, progress)
    trainer = LanguageTrainer(run, model, rollouts, progress.step)
    if last := find_checkpoint(run.folder, "last"):
        load_adapter(model, last)
        checkpoints.load_optimizer(trainer.optimizer, last)
    manifest.training_details["micro_batch_size"] = trainer.args.per_device_train_batch_size
    with contextlib.ExitStack() as stack:
        loggers = []
        if run.processes.is_main:
            loggers = stack.enter_context(
                open_loggers(run.folder, manifest, progress.step, run.config)
            )
        callback = StepCallback(run, trainer, rollouts, progress, loggers)
        trainer.add_callback(callback)
        try:
            callback.evaluate_if_due()
            if progress.step < run.config.steps:
                trainer.train()
        finally:
            callback.save()
            manifest.details |= callback.summary()
    if not callback.verdict.sound:
        saved = find_checkpoint(run.folder, "last")
        kept = "checkpoints/last is from an earlier step" if saved else "no checkpoint was saved"
        _log.warning("the last weights look harmed, so %s", kept)
    if callback.verdict.stop:
        manifest.status = callback.verdict.status
        manifest.training_details["reason"] = callback.verdict.reason
