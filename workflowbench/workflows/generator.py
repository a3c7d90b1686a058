"""Generating tasks, and their wording, from a catalog. A task is a pure function of its id."""

import json
from collections.abc import Collection, Mapping, Sequence
from random import Random
from typing import Any

from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.tools.catalog import Catalog
from workflowbench.tools.tool import in_words
from workflowbench.workflows.plan import Workflow, step_for
from workflowbench.workflows.reworded import reworded
from workflowbench.workflows.routes import Route, fits_type, grow_route, signature, split_of
from workflowbench.workflows.task import DIFFICULTIES, REWORDED, SPLITS, STAGES, TASK_TYPES, Task
from workflowbench.workflows.toolbox import DEFAULT_TOOLBOX_SIZE, ToolboxBuilder

UNSEEN_DOMAINS = ("logistics", "recruiting")

_DIFFICULTY_CYCLE = ("medium", "hard", "easy", "medium", "hard")
_ATTEMPTS_A_DOMAIN = 150
_DOMAINS_TRIED = 40
_DRAWS_FOR_A_NEW_PLAN = 6


def clauses_for(catalog: Catalog, route: Route, rng: Random) -> list[str]:
    """What a user would ask for: the goals, and each stage that could be mistaken for another."""
    return [
        rng.choice(tool.requests or (in_words(tool.capability),))
        for tool in route.tools
        if tool.gives in route.goals or catalog.look_alikes(tool.name)
    ]


def request_for(
    catalog: Catalog, route: Route, clauses: Sequence[str], values: Mapping[str, Any]
) -> str:
    asked = _listed(clauses)
    sentences = [f"{asked[0].upper()}{asked[1:]}."]
    if route.given:
        given = [catalog.describe_artifact(name) for name in route.given]
        sentences.insert(0, f"You have {_listed(given)}.")
    if values:
        stated = [f"{name} {json.dumps(v, ensure_ascii=False)}" for name, v in values.items()]
        sentences.append(f"Use {_listed(stated)}.")
    return " ".join(sentences)


def _listed(parts: Sequence[str]) -> str:
    if len(parts) < 3:
        return " and ".join(parts)
    return f"{', '.join(parts[:-1])}, and {parts[-1]}"


class NoSuchTaskError(WorkflowBenchError):
    """The catalog's graph holds no route of the shape that was asked for."""


class TaskGenerator:
    """Draws tasks. Those of `unseen_domains` all belong to the test split."""

    def __init__(
        self,
        catalog: Catalog,
        toolbox_size: int = DEFAULT_TOOLBOX_SIZE,
        unseen_domains: Collection[str] = UNSEEN_DOMAINS,
    ) -> None:
        self._catalog = catalog
        self._toolboxes = ToolboxBuilder(catalog, toolbox_size)
        self._unseen = set(unseen_domains)
        self._domains = {
            domain: [tool for tool in catalog if tool.domain == domain]
            for domain in catalog.domains
        }

    def tasks(self, split: str, task_type: str, count: int) -> list[Task]:
        """A fifth easy, the rest medium and hard. Plans repeat only when new ones run short."""
        if split == REWORDED:
            return [self._reworded(task) for task in self.tasks("test", task_type, count)]
        seen: set[str] = set()
        tasks = []
        for position in range(count):
            difficulty = _DIFFICULTY_CYCLE[position % len(_DIFFICULTY_CYCLE)]
            for draw in range(_DRAWS_FOR_A_NEW_PLAN):
                task_id = f"{split}-{task_type}-{difficulty}-{position:04d}{'abcdef'[draw]}"
                rng = Random(task_id)
                route = self._route(task_id, rng)
                if signature(route.tools) not in seen:
                    break
            seen.add(signature(route.tools))
            tasks.append(self._dressed(task_id, route, rng))
        return tasks

    def task(self, task_id: str) -> Task:
        """The task with this id, which has the form split-type-difficulty-anything."""
        if _parts(task_id)[0] == REWORDED:
            return self._reworded(self.task("test" + task_id.removeprefix(REWORDED)))
        rng = Random(task_id)
        return self._dressed(task_id, self._route(task_id, rng), rng)

    def _reworded(self, task: Task) -> Task:
        task_id = REWORDED + task.id.removeprefix("test")
        return reworded(task, task_id, self._catalog, self._toolboxes.embed)

    def _route(self, task_id: str, rng: Random) -> Route:
        split, task_type, difficulty = _parts(task_id)
        domains = [name for name in self._domains if split == "test" or name not in self._unseen]
        for _ in range(_DOMAINS_TRIED if domains else 0):
            # Staying with a domain keeps those with few fitting routes from being crowded out.
            domain = rng.choice(domains)
            for _ in range(_ATTEMPTS_A_DOMAIN):
                goal = rng.choice(self._domains[domain])
                stages = rng.randint(*STAGES[task_type][difficulty])
                route = grow_route(self._catalog, goal, stages, rng)
                if route is None or not fits_type(route, task_type):
                    continue
                unseen = any(tool.domain in self._unseen for tool in route.tools)
                if split == ("test" if unseen else split_of(route.tools)):
                    return route
        raise NoSuchTaskError(
            f"the catalog holds no {difficulty} {task_type} for the {split} split"
        )

    def _dressed(self, task_id: str, route: Route, rng: Random) -> Task:
        _, task_type, difficulty = _parts(task_id)
        values = {
            parameter.name: rng.choice(parameter.examples)
            for tool in route.tools
            for parameter in tool.parameters
            if parameter.examples
        }
        plan = Workflow(tuple(step_for(tool, values) for tool in route.tools))
        stated = {name: value for step in plan.steps for name, value in step.arguments.items()}
        clauses = clauses_for(self._catalog, route, rng)
        return self._toolboxes.build(
            route,
            clauses,
            difficulty,
            rng,
            id=task_id,
            request=request_for(self._catalog, route, clauses, stated),
            plan=plan,
            task_type=task_type,
            unseen_domain=any(tool.domain in self._unseen for tool in route.tools),
        )


def _parts(task_id: str) -> tuple[str, str, str]:
    split, task_type, difficulty, *_ = [*task_id.split("-"), "", ""]
    check_choice("split", split, SPLITS)
    check_choice("task type", task_type, TASK_TYPES)
    check_choice("difficulty", difficulty, DIFFICULTIES)
    return split, task_type, difficulty
