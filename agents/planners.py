"""Planners by name, and generating a workflow with one."""

import functools
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from workflowbench.errors import WorkflowBenchError, check_choice, unknown_name
from workflowbench.simulator.agent import Agent
from workflowbench.tools.catalog import Catalog
from workflowbench.tools.tool import Tool
from workflowbench.workflows.plan import Workflow
from workflowbench.workflows.planning.baselines import backward_chaining, forward_chaining, top_k
from workflowbench.workflows.planning.comparing import holding
from workflowbench.workflows.planning.features import observe
from workflowbench.workflows.planning.library import Brief, Library, builtin_library
from workflowbench.workflows.planning.proposal import GeneratedWorkflow, check_doable, propose
from workflowbench.workflows.planning.request import Request, parse_request
from workflowbench.workflows.planning.session import Session
from workflowbench.workflows.planning.writing import write_plan
from workflowbench.workflows.source import builtin_generator
from workflowbench.workflows.task import DIFFICULTIES, TASK_TYPES, Task

Planner = Callable[[Brief], list[Tool]]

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


def _played(agent: Agent, adapter: Brief) -> list[Tool]:
    session = Session(adapter)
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
    """A validated workflow for `request`, or else for a test task of this type and difficulty.

    `seed` picks the task. If the catalog cannot do the request, a WorkflowBenchError says so.
    """
    check_choice("task type", task_type, TASK_TYPES)
    check_choice("difficulty", difficulty, DIFFICULTIES)
    choose = load_planner(planner)
    if request is not None:
        adapter = _read(request, catalog)
    elif catalog is not None:
        raise WorkflowBenchError("a catalog of your own needs a request")
    else:
        task = builtin_generator().task(f"test-{task_type}-{difficulty}-seed{seed}")
        adapter = Brief(builtin_library(), Request.of(task))
    return propose(adapter, choose(adapter) or backward_chaining(adapter))


def _read(text: str, catalog: Catalog | str | os.PathLike[str] | None) -> Brief:
    if catalog is not None and not isinstance(catalog, Catalog):
        from workflowbench.tools.formats import load_catalog

        catalog = load_catalog(Path(catalog)).catalog
    library = builtin_library() if catalog is None else Library(catalog)
    request = parse_request(text, library.catalog)
    adapter = Brief(library, request)
    check_doable(adapter)
    # What no tool gives can only come from the user, whether or not the request says so.
    needs = {need for tool in backward_chaining(adapter) for need in tool.needs}
    assumed = tuple(sorted(n for n in needs - {*request.given} if not library.catalog.givers(n)))
    return Brief(library, replace(request, given=request.given + assumed, assumed=assumed))


def generated_plans(spec: str, tasks: Sequence[Task]) -> list[tuple[Task, Workflow]]:
    """For each built-in task, a copy that holds the planner's tools, and its plan, unmended."""
    choose, library = load_planner(spec), builtin_library()
    planned = []
    for task in tasks:
        if any(tool not in library.catalog.givers(tool.gives) for tool in task.toolbox):
            raise WorkflowBenchError(
                "generated plans can be benchmarked on the built-in tasks only"
            )
        tools = choose(Brief(library, Request.of(task)))
        planned.append((holding(task, tools), write_plan(tools, task.given, task.values)))
    return planned
