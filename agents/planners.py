"""Planners by name, and generating a workflow with one."""

import contextlib
import functools
import os
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from workflowbench.agents.language_planner import (
    PlanPrompt,
    WrittenPlan,
    as_workflow,
    ask_for_plan,
)
from workflowbench.envs.plan import as_played
from workflowbench.errors import WorkflowBenchError, check_choice, unknown_name
from workflowbench.llm import Model, load_model, run_sync
from workflowbench.llm.loading import is_model_spec
from workflowbench.planning.baselines import backward_chaining, forward_chaining, top_k
from workflowbench.planning.library import Library, ScoredRequest, builtin_library
from workflowbench.planning.matcher import Matcher, is_matcher_file, load_matcher, named_matcher
from workflowbench.planning.proposal import GeneratedWorkflow, holding, propose
from workflowbench.planning.request import PlanRequest, parse_request
from workflowbench.planning.search import best_cover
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
SEARCH, TRAINED = "search", "trained"
COSINE = "cosine"  # runs that store no plans are replayed with it, so its choices must never change
SHIPPED_WEIGHTS = {TRAINED: "planner-trained", COSINE: "planner"}
PLANNERS = (SEARCH, *SHIPPED_WEIGHTS, *BASELINES)


def is_model(spec: str | os.PathLike[str] | Model, models_file: Path | None = None) -> bool:
    """Whether a planner's spec names a language model. A built-in planner's name never does."""
    if isinstance(spec, str):
        return spec not in PLANNERS and is_model_spec(spec, models_file)
    return isinstance(spec, Model)


@contextlib.contextmanager
def opened(spec: str | os.PathLike[str] | Model) -> Iterator[Model]:
    """Yield the model of a spec, and close it. A model of the caller's own is left open."""
    if isinstance(spec, Model):
        yield spec
    else:
        with contextlib.closing(load_model(os.fspath(spec))) as model:
            yield model


def load_planner(spec: str | os.PathLike[str] = SEARCH) -> Planner:
    """A built-in planner, a matcher's file to search with, or a policy's training folder."""
    if isinstance(spec, str) and spec in BASELINES:
        return functools.partial(_under, None, BASELINES[spec])
    if spec == SEARCH or _names_a_matcher(spec):
        return functools.partial(_under, _matcher_of(spec), best_cover)
    if is_model(spec):
        raise WorkflowBenchError(
            f"the planner {spec} is a language model, whose plans only bench and run_suite can play"
        )
    shipped = SHIPPED_WEIGHTS.get(spec) if isinstance(spec, str) else None
    if not shipped and len(Path(spec).parts) == 1 and not Path(spec).exists():
        refusal = unknown_name("planner", str(spec), PLANNERS)
        raise WorkflowBenchError(f"{refusal}; a language model is named as openai:NAME or hf:REPO")

    from workflowbench.agents.trained import LoadedAgent

    agent = LoadedAgent(shipped or Path(spec), "WorkflowBench-Plan-v0")
    matcher = named_matcher((agent.config.get("env_options") or {}).get("matcher", COSINE))
    return functools.partial(_under, matcher, functools.partial(_played, agent))


def _names_a_matcher(spec: object) -> bool:
    return isinstance(spec, str | os.PathLike) and spec not in PLANNERS and is_matcher_file(spec)


def _matcher_of(spec: str | os.PathLike[str] | Model) -> Matcher:
    """The matcher that reads a request for this planner."""
    if isinstance(spec, Model) or not _names_a_matcher(spec):
        return load_matcher()
    return load_matcher(Path(spec).resolve())


def _under(matcher: Matcher | None, choose: Planner, scored: ScoredRequest) -> list[Tool]:
    if choose is not best_cover and scored.request.assumed:
        # These planners take an artifact that is at hand as a hint that it should be used.
        needs = {need for tool in best_cover(scored) for need in tool.needs}
        scored = _assuming(scored, needs)
    return choose(scored.under(matcher))


def _assuming(scored: ScoredRequest, kept: Container[str]) -> ScoredRequest:
    """The request with only these of its assumed artifacts."""
    request = scored.request
    given = tuple(name for name in request.given if name in kept or name not in request.assumed)
    assumed = tuple(name for name in request.assumed if name in kept)
    return ScoredRequest(scored.library, replace(request, given=given, assumed=assumed))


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
    planner: str | os.PathLike[str] | Model = SEARCH,
    catalog: Catalog | str | os.PathLike[str] | None = None,
    min_confidence: float | None = None,
) -> GeneratedWorkflow:
    """Plan a validated workflow for a request, or else for a test task.

    Args:
        task_type: The type of the test task to plan, when there is no request.
        difficulty: That task's difficulty.
        seed: Chooses among the tasks of that type and difficulty.
        request: What to do, in words.
        planner: A built-in planner's name, a policy's training folder, a matcher's file, a
            language model's spec, or a model from `load_model`, which takes a spending cap.
        catalog: The tools for a request; by default the built-in ones.
        min_confidence: From 0 to 1: the request is declined if no plan is this likely to be right.
            By default it is the threshold that was calibrated with the matcher.

    Returns:
        The workflow, with the reason for each step.

    Raises:
        RequestDeclinedError: If the catalog cannot do the request, or the planner is not sure.
        WorkflowBenchError: If a model writes no valid plan.
    """
    check_choice("task type", task_type, TASK_TYPES)
    check_choice("difficulty", difficulty, DIFFICULTIES)
    if request is None and catalog is not None:
        raise WorkflowBenchError("a catalog of your own needs a request")
    if min_confidence is not None and not 0 <= min_confidence <= 1:
        raise WorkflowBenchError(f"min_confidence must be from 0 to 1, got {min_confidence}")
    choose = None if isinstance(planner, Model) or is_model(planner) else load_planner(planner)
    if choose is None and min_confidence is not None:
        raise WorkflowBenchError("min_confidence is not for a model, which decides for itself")
    matcher = _matcher_of(planner)
    if request is not None:
        library = _library(catalog).under(matcher)
        scored = ScoredRequest(library, parse_request(request, library))
    else:
        task = builtin_generator().task(f"test-{task_type}-{difficulty}-seed{seed}")
        scored = _request_of(task).under(matcher)
    if choose is None:
        prompt = PlanPrompt.of(_assuming(scored, ()), may_assume=request is not None)
        with opened(planner) as model:
            return as_workflow(run_sync(ask_for_plan(model, prompt)), prompt, model)
    return propose(scored, choose(scored) or backward_chaining(scored), min_confidence)


def _library(catalog: Catalog | str | os.PathLike[str] | None) -> Library:
    if catalog is not None and not isinstance(catalog, Catalog):
        from workflowbench.tools.formats import load_catalog

        catalog = load_catalog(Path(catalog)).catalog
    return builtin_library() if catalog is None else Library(catalog)


def _request_of(task: Task) -> ScoredRequest:
    return ScoredRequest(builtin_library(), PlanRequest.of(task))


def check_built_in(tasks: Sequence[Task]) -> None:
    """Refuse tasks whose tools are not those of the catalog that planners choose from."""
    catalog = builtin_library().catalog
    for task in tasks:
        # A reworded task has the catalog's tools, but with reliabilities of its own.
        has_others = any(tool not in catalog.givers(tool.gives) for tool in task.toolbox)
        if has_others and not task.reworded_from:
            raise WorkflowBenchError(
                "generated plans can be benchmarked on the built-in tasks only"
            )


def plan_task(choose: Planner, task: Task) -> WrittenPlan:
    """Return the plan of the tools that a planner chooses for a built-in task, unmended."""
    chosen = choose(_request_of(task))
    tools = [task.tool(tool.name) if tool.name in task.slots else tool for tool in chosen]
    steps = write_plan(tools, task.given, task.values).steps
    return WrittenPlan(steps, chosen=tuple(tool.name for tool in chosen))


def prompt_for(task: Task) -> PlanPrompt:
    """Return what a model is asked for a built-in task. It holds only what the request says."""
    return PlanPrompt.of(_request_of(task).under(load_matcher()))


def to_play(task: Task, plan: WrittenPlan) -> tuple[Task, Workflow]:
    """Return a copy of a built-in task that holds the plan's tools, and the plan that it plays."""
    if plan.usage is not None:
        return as_played(task, Workflow(plan.steps))
    tools = [builtin_library().catalog[name] for name in dict.fromkeys(plan.chosen)]
    return holding(task, tools), Workflow(plan.steps)
