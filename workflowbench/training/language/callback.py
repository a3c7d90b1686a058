"""What follows each step: metrics, the monitor's verdict, evaluation and checkpoints."""

import logging
import time
from collections.abc import Mapping, Sequence
from typing import Any

from transformers import TrainerCallback

from workflowbench.monitor import Verdict, Watcher
from workflowbench.runs.lines import append_lines
from workflowbench.training.language.checkpoints import Progress, save_checkpoint
from workflowbench.training.language.grading import SAMPLES_FILE
from workflowbench.training.language.held_out import evaluate
from workflowbench.training.language.rollouts import Rollouts
from workflowbench.training.language.run import LanguageRun
from workflowbench.training.loggers import MetricLogger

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


class StepCallback(TrainerCallback):
    """`progress` always describes a whole step, so that it can be saved whenever training ends."""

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
        if scores := evaluate(self._run, self._trainer.model, "trained" if step else "start", step):
            self._write(scores)
            self._held_out = {"step": step} | {name: scores[name] for name in _HEADLINES}
            _log.info("step %d, held out: %s", step, _headline(scores, "eval"))
            best = self.progress.best_reward
            if self.verdict.sound and (best is None or scores["eval/reward"] > best):
                self.progress.best_reward = scores["eval/reward"]
                self._save("best", None)
                self.save()

    def save(self) -> None:
        """Write checkpoints/last, unless the weights are harmed or halfway through an update."""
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
        step, logs, paid = state.global_step, given["logs"], self._run.grader.paid
        metrics, rows = self._rollouts.close_step(step)
        if self._run.processes.is_main:
            append_lines(self._run.folder / SAMPLES_FILE, rows)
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
            self.progress.usage = self._run.grader.paid
            save_checkpoint(self._run.folder, name, self._trainer.model, self.progress, optimizer)


def _headline(metrics: Mapping[str, float], prefix: str) -> str:
    return f"reward {metrics[f'{prefix}/reward']:.3f}, {metrics[f'{prefix}/valid']:.0%} valid"
