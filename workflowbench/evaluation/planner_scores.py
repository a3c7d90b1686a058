"""Scoring a planner: it plans each task of a split, and each plan is run as it was written."""

import contextlib
import logging
import os
from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Any

import pandas as pd

from workflowbench.agents.language_planner import WrittenPlan, ask_for_plans
from workflowbench.agents.planners import (
    SEARCH,
    Planner,
    is_model,
    load_planner,
    opened,
    plan_task,
    prompt_for,
)
from workflowbench.envs.plan import PlanEnv, score_workflow
from workflowbench.errors import WorkflowBenchError
from workflowbench.evaluation.analysis.intervals import Groups, rate
from workflowbench.evaluation.run.text.estimate import Estimate, estimate_planning
from workflowbench.evaluation.run.text.runner import CONCURRENCY
from workflowbench.llm import Model, Usage, run_sync
from workflowbench.workflows.plan import Workflow
from workflowbench.workflows.source import builtin_generator
from workflowbench.workflows.task import Task

_LABELS = ("task_type", "difficulty", "domain", "unseen_domain")
_AVERAGED = ("progress", "node_f1", "edge_f1", "rounds", "invalid", "declined")
_ADDED = ("cut_off", "input_tokens", "output_tokens", "cost")

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PlannerScore:
    """What `score_planner` found.

    Attributes:
        tasks: A row for each task that was planned, in the split's order: `task` and its labels,
            `success`, `progress`, `node_f1` and `edge_f1`. A model's also has `rounds` of
            complaints, whether the plan stayed `invalid` or was `declined`, `cut_off` replies,
            `input_tokens`, `output_tokens` and `cost`, of which the last three are NaN if unknown.
        summary: The rows "all", "seen" and "unseen", by whether training has the task's domains.
            Each has its `tasks`, `success` with a 95% interval from `low` to `high`, the totals of
            `cut_off`, tokens and cost, and the means of the rest.
        unscored: Why each other task got no plan: the provider failed, or the cap was reached.
        plans: Each plan as it was written, by task.
    """

    tasks: pd.DataFrame
    summary: pd.DataFrame
    unscored: dict[str, str]
    plans: dict[str, WrittenPlan]


def score_planner(
    planner: str | os.PathLike[str] | Model | Planner = SEARCH,
    split: str = "test",
    count: int | None = None,
    *,
    concurrency: int = CONCURRENCY,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> PlannerScore:
    """Have a planner plan the tasks of a split, and run each plan as written, with no faults.

    Args:
        planner: A built-in planner's name, a training folder, a model's spec, or a model from
            `load_model`, which takes a spending cap and a models file.
        split: "test", "reworded", "validation" or "train".
        count: How many of its tasks; by default all. It is the same sample for every planner.
        concurrency: How many plans a model is asked for at once.
        progress: Called with the number of plans written, and their total.

    Returns:
        The score of each task, and their summary.
    """
    if concurrency < 1:
        raise WorkflowBenchError(f"concurrency must be at least 1, got {concurrency}")
    plans, failed = dict[str, WrittenPlan](), dict[str, WorkflowBenchError]()

    def take(task: str, plan: WrittenPlan) -> None:
        plans[task] = plan
        progress(len(plans), len(tasks))

    with contextlib.ExitStack() as stack:
        if callable(planner) or not is_model(planner):
            assert not isinstance(planner, Model)
            choose = planner if callable(planner) else load_planner(planner)
            tasks = _sample(split, count)
            for task in tasks:
                take(task.id, plan_task(choose, task))
        else:
            model, tasks = stack.enter_context(opened(planner)), _sample(split, count)
            prompts = {task.id: prompt_for(task) for task in tasks}
            failed = run_sync(ask_for_plans(model, prompts, concurrency, take))
    if failed:
        *_, error = failed.values()
        if not plans:
            raise error
        _log.warning(
            "%d of %d tasks got no plan, and are not scored: %s", *map(len, (failed, tasks)), error
        )
    planned = {task.id: task for task in tasks if task.id in plans}
    in_order = filter(None, map(planned.get, PlanEnv(split=split).task_ids))
    rows = pd.DataFrame([_row(task, plans[task.id]) for task in in_order])
    return PlannerScore(rows, _summary(rows), {k: str(v) for k, v in failed.items()}, plans)


def estimate_scoring(model: Model, split: str, count: int | None) -> Estimate:
    """Return what `score_planner` would use, without calling the model."""
    return estimate_planning(model.name, model, list(map(prompt_for, _sample(split, count))))


def _sample(split: str, count: int | None) -> list[Task]:
    """Shuffled, so that a few tasks, or the part that a cap allows, stand for the whole split."""
    ids = PlanEnv(split=split).task_ids
    if count is not None and not 0 < count <= len(ids):
        raise WorkflowBenchError(
            f"the count must be from 1 to {len(ids):,} on {split}, not {count}"
        )
    return list(map(builtin_generator().task, Random(0).sample(ids, len(ids))[:count]))


def _row(task: Task, plan: WrittenPlan) -> dict[str, Any]:
    found = score_workflow(task, Workflow(plan.steps))
    row = {"task": task.id} | {name: getattr(task, name) for name in _LABELS}
    row |= {"success": found["is_success"]} | {name: found[name] for name in _AVERAGED[:3]}
    if plan.usage is not None:
        row |= {"rounds": plan.rounds, "invalid": bool(plan.complaints)}
        row |= {"declined": bool(plan.cannot), "cut_off": plan.cut_off} | _metered(plan.usage)
    return row


def _metered(usage: Usage) -> dict[str, float]:
    unknown = float("nan")
    tokens = {name: getattr(usage, name) for name in ("input_tokens", "output_tokens")}
    known = dict.fromkeys(tokens, unknown) if usage.unmetered_calls else tokens
    return known | {"cost": unknown if usage.cost is None else usage.cost}


def _summary(rows: pd.DataFrame) -> pd.DataFrame:
    parts = {
        "all": rows,
        "seen": rows[~rows["unseen_domain"]],
        "unseen": rows[rows["unseen_domain"]],
    }
    summary = {}
    for name, own in parts.items():
        if len(own):
            found = rate(Groups.of(own.assign(part=name), ["part"]), own["success"]).iloc[0]
            summary[name] = (
                {"tasks": len(own), "success": found["mean"]}
                | {"low": found["low"], "high": found["high"]}
                | {key: own[key].mean() for key in _AVERAGED if key in own}
                | {key: own[key].sum(skipna=False) for key in _ADDED if key in own}
            )
    return pd.DataFrame.from_dict(summary, orient="index").rename_axis("domains")
