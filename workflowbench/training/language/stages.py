"""A run from top to bottom: score the untrained policy, warm it up, then GRPO."""

import contextlib
import gc
import logging
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from transformers import TrainerCallback

from workflowbench.errors import WorkflowBenchError
from workflowbench.llm import SpendingCap
from workflowbench.monitor import Verdict, Watcher
from workflowbench.runs.lines import append_lines
from workflowbench.runs.manifest import Manifest
from workflowbench.training.language import checkpoints, grading
from workflowbench.training.language.checkpoints import Progress, find_checkpoint, save_checkpoint
from workflowbench.training.language.config import LanguageConfig
from workflowbench.training.language.grading import GradingStopped
from workflowbench.training.language.policy import Policy, load_adapter
from workflowbench.training.language.prompts import CaseSampler, Prompts
from workflowbench.training.language.rollouts import Rollouts
from workflowbench.training.language.run import LanguageRun, Processes
from workflowbench.training.language.trainer import LanguageTrainer, samples_per_process, warm_start
from workflowbench.training.records import MetricLogger, open_loggers, open_training, record_start
from workflowbench.training.tasks.task import LanguageTask

_RECORDED_PACKAGES = ("accelerate", "peft", "transformers", "trl")
_FROM_TRL = {
    "loss": "train/policy_loss",
    "kl": "train/kl_reference",
    "entropy": "train/entropy",
    "grad_norm": "train/grad_norm",
    "learning_rate": "train/learning_rate",
    "clip_ratio/region_mean": "train/clip_fraction",
    "completions/mean_length": "rollout/completion_tokens",
    "completions/clipped_ratio": "rollout/cut_short",
}
_HEADLINES = ("eval/reward", "eval/success", "eval/valid")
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
        fitting, paid = min(processes.gather([policy.samples_that_fit])), progress.usage
        run = LanguageRun(config, out, processes, task, prompts, paid, paid, fitting, on_step)
        processes.on_main(lambda: _describe(run, manifest, progress.step))
        processes.on_main(lambda: grading.drop_unsaved_rows(out, progress.step))
        try:
            if saved is None:
                _make_start(run, policy)
            _reinforce(run, policy, progress, manifest)
        except GradingStopped as error:
            manifest.status, manifest.training_details["reason"] = "stopped", str(error)
            raise WorkflowBenchError(
                f"training stopped: {error}; {out} holds every finished step; --resume continues"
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
    _log.info("loading %s, and evaluating it on held-out problems", run.config.policy)
    model = policy.load(Path(run.config.adapter) if run.config.adapter else None)
    if run.config.warm_start.steps:
        if scores := grading.evaluate(run, model, "untrained", 0):
            _log.info("untrained, held out: %s", _headline(scores, "eval"))
        _log.info("warm start: %d supervised steps", run.config.warm_start.steps)
        warm_start(run, model)
    progress = Progress(usage=run.paid)
    run.processes.on_main(partial(save_checkpoint, run.folder, "start", model, progress))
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
        _log.warning("the monitor flagged the last weights as unsound, so %s", kept)
    if callback.verdict.stop:
        manifest.status = callback.verdict.status
        manifest.training_details["reason"] = callback.verdict.reason


class StepCallback(TrainerCallback):
    """What follows each step: metrics, the monitor's verdict, evaluation and checkpoints.

    `progress` always describes a completed step, so that it can be saved whenever training ends.
    """

    def __init__(
        self,
        run: LanguageRun,
        trainer: Any,
        rollouts: Rollouts,
        progress: Progress,
        loggers: Sequence[MetricLogger],
    ) -> None:
        self._loggers = loggers
        self._held_out: dict[str, float] = {}
        self._run, self._trainer, self._rollouts = run, trainer, rollouts
        self._optimizer = trainer.optimizer
        self._started = time.monotonic() - progress.elapsed
        self._updating = False
        self.progress = progress
        self.verdict = Verdict()
        if run.processes.is_main:
            self._watcher = Watcher(
                run.folder, run.config.monitor, progress.step, loss_scaling=trainer.args.fp16
            )

    def evaluate_if_due(self) -> None:
        step, config = self.progress.step, self._run.config
        if step % config.evaluation.every and step < config.steps:
            return
        stage = "trained" if step else "start"
        if scores := grading.evaluate(self._run, self._trainer.model, stage, step):
            self._write(scores)
            self._held_out = {"step": step} | {name: scores[name] for name in _HEADLINES}
            _log.info("step %d, held out: %s", step, _headline(scores, "eval"))
            best = self.progress.best_reward
            if self.verdict.sound and (best is None or scores["eval/reward"] > best):
                self.progress.best_reward = scores["eval/reward"]
                self._save("best", None)
                self.save()

    def save(self) -> None:
        """Write checkpoints/last, unless the monitor flagged the weights or an update runs."""
        if self.verdict.sound and not self._updating:
            self._save("last", self._optimizer)

    def summary(self) -> dict[str, Any]:
        """Return the details that the manifest keeps of the run's end."""
        progress = self.progress
        return {"step": progress.step, "time/elapsed": progress.elapsed, "held_out": self._held_out}

    def on_pre_optimizer_step(self, *_: Any, **__: Any) -> None:
        self._updating = True

    def on_log(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        if not self._updating:  # the summary at the end of training
            return
        step, logs, paid = state.global_step, given["logs"], self._run.paid
        metrics, rows = self._rollouts.close_step(step)
        if self._run.processes.is_main:
            append_lines(self._run.folder / grading.SAMPLES_FILE, rows)
        self.progress = Progress(
            step=step,
            drawn=dict(self._rollouts.sampler.drawn),
            buffer=self._rollouts.buffer.entries(),
            elapsed=time.monotonic() - self._started,
            best_reward=self.progress.best_reward,
        )
        self._write(
            {
                "time/elapsed": self.progress.elapsed,
                **metrics,
                **{ours: logs[theirs] for theirs, ours in _FROM_TRL.items() if theirs in logs},
                "train/temperature": self._trainer.temperature,
                "cost/dollars": paid.cost,
                "cost/tokens": paid.tokens,
            }
        )
        self._updating = False
        if metrics:
            _log.info("step %d: %s", step, _headline(metrics, "rollout"))
        if self._run.on_step and self._run.processes.is_main:
            self._run.on_step(step, self._run.config.steps)
        if step % self._run.config.save_every == 0:
            self.save()
        if self.verdict.stop:
            control.should_training_stop = True
        else:
            self.evaluate_if_due()

    def _write(self, metrics: Mapping[str, float | None]) -> None:
        step = self.progress.step
        self.verdict = self._run.processes.on_main(lambda: self._watcher.log(step, metrics))
        for logger in self._loggers:
            logger(step, {name: value for name, value in metrics.items() if value is not None})

    def _save(self, name: str, optimizer: Any) -> None:
        if self._run.processes.is_main:
            self.progress.usage = self._run.paid
            save_checkpoint(self._run.folder, name, self._trainer.model, self.progress, optimizer)


def _headline(metrics: Mapping[str, float], prefix: str) -> str:
    return f"reward {metrics[f'{prefix}/reward']:.3f}, {metrics[f'{prefix}/valid']:.0%} valid"
