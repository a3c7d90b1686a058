"""Grading completions, in training and on held-out cases, and the files that record the grades."""

import asyncio
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from workflowbench.errors import WorkflowBenchError
from workflowbench.evaluation.analysis.intervals import Groups, rate, t_quantile
from workflowbench.llm import SpendingCapReached, run_sync
from workflowbench.llm.providers.generation import TokenGenerator
from workflowbench.runs.lines import EVALUATIONS_FILE, append_lines, read_lines
from workflowbench.storage import write_atomically
from workflowbench.training.language.prompts import seed_of
from workflowbench.training.language.run import LanguageRun
from workflowbench.training.tasks.similarity import canonical
from workflowbench.training.tasks.task import Graded, TrainingCase

SAMPLES_FILE = "samples.jsonl"


class GradingStopped(WorkflowBenchError):
    """A batch could not be graded well enough to learn from; the weights have not seen it."""


@dataclass(frozen=True)
class Sample:
    case: TrainingCase
    completion: str
    graded: Graded


def grade(
    run: LanguageRun, cases: Sequence[TrainingCase], completions: Sequence[str]
) -> list[Sample]:
    """Grade this process's completions, and return those of all the processes."""

    async def one(case: TrainingCase, completion: str) -> Sample:
        return Sample(case, completion, await run.task.grade(case, completion))

    async def every() -> list[Sample | BaseException]:
        return await asyncio.gather(*map(one, cases, completions), return_exceptions=True)

    results = run.processes.gather(run_sync(every()))
    run.paid = sum(run.processes.gather([run.task.paid()]), run.paid_before)
    samples = []
    for result in results:
        if isinstance(result, SpendingCapReached):
            raise GradingStopped(str(result))
        if isinstance(result, BaseException):
            raise result
        samples.append(result)
    if lost := [sample.graded for sample in samples if sample.graded.reward is None]:
        count = f"{len(lost)} of {len(samples)} samples could not be scored"
        if len(lost) > run.config.max_lost * len(samples):
            raise GradingStopped(f"{count} ({lost[0].note})")
        # Invalid programs never call the executor, so a dead one may cost only a few samples.
        try:
            run.processes.on_each(run.task.probe)
        except WorkflowBenchError as error:
            raise GradingStopped(f"{count}, and the executor is down ({error})") from error
    return samples


def rates(samples: Sequence[Sample], prefix: str) -> dict[str, float]:
    """Return a batch's metrics. Unscored samples count only towards `lost`."""
    kept = [sample.graded for sample in samples if sample.graded.reward is not None]
    columns: dict[str, list[float]] = {
        "reward": [graded.reward or 0.0 for graded in kept],
        "success": [graded.success for graded in kept],
        "valid": [graded.valid for graded in kept],
        "executor_tokens": [graded.usage.tokens for graded in kept],
    }
    for name in sorted({name for graded in kept for name in graded.metrics}):
        columns[name] = [graded.metrics.get(name, 0.0) for graded in kept]
    found = {name: float(np.mean(values)) for name, values in columns.items() if values}
    found["distinct_programs"] = len({canonical(g.program) for g in kept if g.valid})
    found["lost"] = 1 - len(kept) / len(samples)
    return {f"{prefix}/{name}": value for name, value in found.items()}


def sample_rows(samples: Sequence[Sample], stage: str, step: int) -> list[dict[str, Any]]:
    return [
        {
            "stage": stage,
            "step": step,
            "case": sample.case.id,
            "domain": sample.case.domain,
            "completion": sample.completion,
            "reward": sample.graded.reward,
            "success": sample.graded.success,
            "valid": sample.graded.valid,
            "operators": sample.graded.operators,
            "note": sample.graded.note,
        }
        for sample in samples
    ]


def find_evaluation(run: Path, stage: str, step: int) -> Mapping[str, Any] | None:
    rows = read_lines(run / EVALUATIONS_FILE, missing_ok=True)
    return next((row for row in rows if (row["stage"], row["step"]) == (stage, step)), None)


def drop_unsaved_rows(run: Path, step: int) -> None:
    """Forget what a resumed run will redo: later steps, and an evaluation that did not finish."""
    evaluations = _keep(run / EVALUATIONS_FILE, lambda row: row["step"] <= step)
    finished = {(row["stage"], row["step"]) for row in evaluations}
    _keep(
        run / SAMPLES_FILE,
        lambda row: (
            row["step"] <= step
            if row["stage"] == "rollout"
            else (row["stage"], row["step"]) in finished
        ),
    )


def _keep(path: Path, wanted: Callable[[dict[str, Any]], bool]) -> list[dict[str, Any]]:
    rows = list(read_lines(path, missing_ok=True))
    kept = list(filter(wanted, rows))
    if len(kept) < len(rows):
        write_atomically(path, "".join(json.dumps(row) + "\n" for row in kept))
    return kept


def evaluate(run: LanguageRun, model: Any, stage: str, step: int) -> dict[str, float]:
    """The `eval/` metrics of this stage and step, from the run's records if they hold them.

    Prompts carry no examples, so that the score is the weights' alone, and every evaluation draws
    the same random numbers, so that two of them are paired.
    """
    processes, settings, tokenizer = run.processes, run.config.evaluation, run.prompts.tokenizer
    if not run.prompts.held_out:
        return {}
    if found := processes.on_main(lambda: find_evaluation(run.folder, stage, step)):
        return dict(found["metrics"])
    draws = processes.share(
        [(case, index) for case in run.prompts.held_out for index in range(settings.samples)]
    )
    written = TokenGenerator(model.get_base_model(), tokenizer).write(
        [run.prompts.encode(case) for case, _ in draws],
        [seed_of("held out", case.id, index) for case, index in draws],
        settings.temperature,
        run.config.max_completion_tokens,
    )
    completions = [tokenizer.decode(tokens, skip_special_tokens=True) for tokens in written]
    samples = grade(run, [case for case, _ in draws], completions)
    metrics = rates(samples, "eval")

    def record() -> None:
        append_lines(run.folder / SAMPLES_FILE, sample_rows(samples, stage, step))
        row = {"stage": stage, "step": step, "cases": len(run.prompts.held_out)}
        summary = {"samples": len(samples), "metrics": metrics, "intervals": _intervals(samples)}
        append_lines(run.folder / EVALUATIONS_FILE, [row | summary])

    processes.on_main(record)
    return metrics


def _intervals(samples: Sequence[Sample]) -> Mapping[str, list[float]]:
    """Return 95% intervals, with the case as the sampling unit."""
    rows = pd.DataFrame(sample_rows(samples, "", 0)).dropna(subset="reward")
    if rows["case"].nunique() < 2:
        return {}
    groups = Groups.of(rows.assign(task=rows["case"]), ["stage"])
    reward = groups.mean(rows["reward"]).iloc[0]
    reach = float(t_quantile(reward["tasks"] - 1) * reward["error"])
    bounded = [float(reward["mean"] - reach), float(reward["mean"] + reach)]
    found = {"eval/reward": bounded} if reach else {}  # equal rewards give no measure of spread
    for name in ("valid", "success"):
        bounds = rate(groups, rows[name]).iloc[0]
        found[f"eval/{name}"] = [float(bounds["low"]), float(bounds["high"])]
    return found
