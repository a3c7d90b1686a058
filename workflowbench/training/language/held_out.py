"""Scoring the policy on cases that it never trains on."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from workflowbench.evaluation.analysis.intervals import Groups, rate, t_quantile
from workflowbench.llm.providers.generation import TokenGenerator
from workflowbench.runs.lines import append_lines
from workflowbench.training.language.grading import (
    EVALUATIONS_FILE,
    SAMPLES_FILE,
    Sample,
    find_evaluation,
    rates,
    sample_rows,
)
from workflowbench.training.language.prompts import seed_of
from workflowbench.training.language.run import LanguageRun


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
    samples = run.grader.grade([case for case, _ in draws], completions)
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
