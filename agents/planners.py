"""Planners by name, and generating a workflow with one."""

import functools
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from workflowbench.errors import WorkflowBenchError, check_choice, unknown_name
from workflowbench.planning.baselines import backward_chaining, forward_chaining, top_k
from workflowbench.planning.library import (
    Library,
    PlanRequest,
    ScoredRequest,
    builtin_library,
    parse_request,
)
from workflowbench.planning.proposal import (
    GeneratedWorkflow,
    check_doable,
    holding,
    propose,
)
from workflowbench.planning.session import PlanningSession, observe
from workflowbench.simulator.agent import Agent
from workflowbench.tools.catalog import Catalog
from workflowbench.tools.tool import Tool
from workflowbench.workflows.plan import Workflow, write_plan
from workflowbench.workflows.source import builtin_generator
from workflowbench.workflows.task import DIFFICULTIES, TASK_TYPES, Task

Planner = Callable[[ScoredRequest], list[Tool]]

BASELINES: dict[str, Planner] = {
    "top-k": top_k,
    "forward": forward_chaining,
    "backward": backward_chaining,
}
TRAINED = "trained"


def load_planner(spec: str | os.PathLike[str] = TRAINED) -> Planner:
    """A baseline, the shipped planner, or a training folder of WorkflowBench-Plan-v0."""
    if isinstance(spec, str) and spec in BASELINES:
        return BASELINES[spec]
    if spec != TRAINED and len(Path(spec).parts) == 1 and not Path(spec).exists():
        raise unknown_name("planner", str(spec), [TRAINED, *BASELINES])

    from workflowbench.agents.trained import LoadedAgent

    weights = "planner" if spec == TRAINED else Path(spec)
    return functools.partial(_played, LoadedAgent(weights, "WorkflowBench-Plan-v0"))


def _played(agent: Agent, scored: ScoredRequest) -> list[Tool]:
    session = PlanningSession(scored)
    while not session.ended:
        session.play(agent.act(observe(session), session.mask()))
    return session.tools


def generate_workflow(
    task_type: str = "data_pipeline",
    difficulty: str = "medium",
    *,
    seed: int = 0,
    request: str | None = None,
    planner: str | os.PathLike[str] = TRAINED,
    catalog: Catalog | str | os.PathLike[str] | None = None,
) -> GeneratedWorkflow:
    """Plan a validated workflow for a request, or else for a test task.

    Args:
        task_type, difficulty, seed: They pick the test task, when there is no request.
        request: What to do, in words.
        planner: A built-in planner's name, or a planner's training folder.
        catalog: The tools for a request; by default the built-in ones.

    Returns:
        The workflow, with the reason for each step.

    Raises:
        WorkflowBenchError: If the catalog cannot do the request.
    """
    check_choice("task type", task_type, TASK_TYPES)
    check_choice("difficulty", difficulty, DIFFICULTIES)
    choose = load_planner(planner)
    if request is not None:
        scored = _read(request, catalog)
    elif catalog is not None:
        raise WorkflowBenchError("a catalog of your own needs a request")
    else:
        task = builtin_generator().task(f"test-{task_type}-{difficulty}-seed{seed}")
        scored = ScoredRequest(builtin_library(), PlanRequest.of(task))
    return propose(scored, choose(scored) or backward_chaining(scored))


def _read(text: str, catalog: Catalog | str | os.PathLike[str] | None) -> ScoredRequest:
    if catalog is not None and not isinstance(catalog, Catalog):
        from workflowbench.tools.formats import load_catalog

        catalog = load_catalog(Path(catalog)).catalog
    library = builtin_library() if catalog is None else Library(catalog)
    request = parse_request(text, library.catalog)
    scored = ScoredRequest(library, request)
    check_doable(scored)
    # What no tool gives can only come from the user, whether or not the request says so.
    needs = {need for tool in backward_chaining(scored) for need in tool.needs}
    assumed = tuple(sorted(n for n in needs - {*request.given} if not library.catalog.givers(n)))
    return ScoredRequest(library, replace(request, given=request.given + assumed, assumed=assumed))


def generated_plans(spec: str, tasks: Sequence[Task]) -> list[tuple[Task, Workflow]]:
    """For each built-in task, a copy that holds the planner's tools, and its plan, unmended."""
    choose, library = load_planner(spec), builtin_library()
    planned = []
    for task in tasks:
        # A reworded task has the catalog's tools, but with reliabilities of its own.
        has_others = any(tool not in library.catalog.givers(tool.gives) for tool in task.toolbox)
        if has_others and not task.reworded_from:
            raise WorkflowBenchError(
                "generated plans can be benchmarked on the built-in tasks only"
            )
        chosen = choose(ScoredRequest(library, PlanRequest.of(task)))
        tools = [task.tool(tool.name) if tool.name in task.slots else tool for tool in chosen]
        planned.append((holding(task, tools), write_plan(tools, task.given, task.values)))
    return planned
