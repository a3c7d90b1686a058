"""From sketches to tasks: a toolbox, a request and a budget for each.

In the simulator a tool serves one stage, and an artifact is made once. A real plan may call a tool
twice or pass through three texts, so each call gets its own copy of its tool (`search__2`) and its
own artifact (`text_2`). The tools around the plan are then wired to those artifacts.
"""

import itertools
import json
import re
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from functools import partial
from random import Random

from workflowbench.tools.catalog import Catalog
from workflowbench.tools.formats.guesses import singular
from workflowbench.tools.retrieval.embeddings import similarity, tool_text
from workflowbench.tools.tool import Tool
from workflowbench.workflows.generator import request_for
from workflowbench.workflows.imported.sketch import Given, Sketch, Source, task_type_of, values_for
from workflowbench.workflows.plan import Workflow, step_for
from workflowbench.workflows.routes import Route
from workflowbench.workflows.task import Task
from workflowbench.workflows.toolbox import ToolboxBuilder

# In a catalog of types, a third of the tools may give text. Few of them are look-alikes.
_RIVALS_AN_ARTIFACT = 2

_CLAUSE_BREAK = re.compile(r"[.?!;]\s+|[。？！；\n]|,? (?:and then|and|then) ")  # noqa: RUF001
_SHORTEST_CLAUSE = 12
_LONGEST_CLAUSE = 200
_MOST_RIVALS = 40


class Binding:
    """`route` is the sketch's plan, and `surround` gives the tools that can stand around it."""

    def __init__(self, sketch: Sketch, catalog: Catalog) -> None:
        self._calls = sketch.calls
        self._catalog = catalog
        # A call's inputs and literal arguments share one set of names.
        self._taken = {p.name for call in self._calls for p in call.tool.parameters}
        given = sorted({s for call in self._calls for s in call.sources if isinstance(s, Given)})
        self._kinds: dict[Source, str] = {source: source.kind for source in given}
        self._kinds |= {at: call.tool.gives for at, call in enumerate(self._calls)}
        self._names = {source: self._new_artifact(kind) for source, kind in self._kinds.items()}
        self._stage_tools: dict[str, Tool] = {}
        self._uses: Counter[str] = Counter()
        self.route = Route(
            tuple(self._bind_stage(at) for at in range(len(self._calls))),
            tuple(self._names[source] for source in given),
            tuple(self._names[at] for at in sketch.goals),
        )

    def surround(self, rivals: Sequence[Sequence[Tool]], nearest: Sequence[Tool]) -> list[Tool]:
        """Every tool of the task, with those of `nearest` in their order.

        `rivals` holds, for each call, the other tools that give its kind, the likest first.
        """
        wiring = self._choose_look_alikes(rivals)
        spares: dict[str, list[str]] = {}
        others: dict[str, Tool] = {}
        for tool in [*nearest, *itertools.chain(*rivals)]:
            if tool.capability in self._uses or tool.name in others:
                continue
            if tool.capability not in wiring:
                needs = self._inputs(tool.needs, len(self._calls)) or self._lacking(tool.needs)
                made = spares.setdefault(tool.gives, [])
                wiring[tool.capability] = needs, self._spare(tool.gives, needs, made)
            for twin in [tool, *self._catalog.alternatives(tool.name)]:
                others[twin.name] = _wired(twin, *wiring[tool.capability])
        return [*others.values(), *self._stage_tools.values()]

    def _bind_stage(self, at: int) -> Tool:
        call = self._calls[at]
        needs = tuple(self._names[source] for source in call.sources)
        self._uses[call.tool.capability] += 1
        is_repeat = self._uses[call.tool.capability] > 1
        copies: list[Tool] = []
        for tool in [call.tool, *self._catalog.alternatives(call.tool.name)]:
            name, capability = tool.name, tool.capability
            if is_repeat:
                name = _numbered(f"{name}_", self._catalog, self._stage_tools)
                capability = copies[0].name if copies else name
            # An alternative can replace the tool, so it takes the same call.
            copy = replace(tool, name=name, capability=capability, parameters=call.tool.parameters)
            copies.append(_wired(copy, needs, self._names[at]))
        self._stage_tools |= {copy.name: copy for copy in copies}
        return copies[0]

    def _choose_look_alikes(
        self, rivals: Sequence[Sequence[Tool]]
    ) -> dict[str, tuple[tuple[str, ...], str]]:
        """Needs and output by capability. A look-alike can run wherever its stage can."""
        wiring: dict[str, tuple[tuple[str, ...], str]] = {}
        for _, (at, stage) in itertools.product(
            range(_RIVALS_AN_ARTIFACT), enumerate(self.route.tools)
        ):
            for tool in rivals[at]:
                if tool.capability in wiring or tool.capability in self._uses:
                    continue
                is_fed_alike = sorted(tool.needs) == sorted(self._calls[at].tool.needs)
                needs = stage.needs if is_fed_alike else self._inputs(tool.needs, at)
                if needs is not None:
                    wiring[tool.capability] = needs, stage.gives
                    break
        return wiring

    def _inputs(self, kinds: Iterable[str], before: int) -> tuple[str, ...] | None:
        """The latest artifacts of these kinds that exist before a call; None if one does not."""
        at_hand = [s for s in reversed(self._kinds) if isinstance(s, Given) or s < before]
        chosen: list[Source] = []
        for kind in kinds:
            fitting = [s for s in at_hand if self._kinds[s] == kind and s not in chosen]
            if not fitting:
                return None
            chosen.append(fitting[0])
        return tuple(self._names[source] for source in chosen)

    def _lacking(self, kinds: Iterable[str]) -> tuple[str, ...]:
        """Needs that the plan does not meet in full. A tool off the route may give the rest."""
        needs: list[str] = []
        for kind in kinds:
            name = (self._inputs([kind], len(self._calls)) or [kind])[0]
            needs.append(_numbered(kind, needs) if name in needs else name)
        return tuple(needs)

    def _spare(self, kind: str, needs: Container[str], made: list[str]) -> str:
        """An artifact off the route. Tools share them, so that distractors have look-alikes too."""
        if not made or made.count(made[-1]) > _RIVALS_AN_ARTIFACT or made[-1] in needs:
            made.append(self._new_artifact(kind, needs))
        else:
            made.append(made[-1])
        return made[-1]

    def _new_artifact(self, kind: str, avoided: Container[str] = ()) -> str:
        is_free = kind not in self._taken and kind not in avoided
        name = kind if is_free else _numbered(kind, self._taken, avoided)
        self._taken.add(name)
        return name


def _numbered(stem: str, *taken: Container[str]) -> str:
    names = (f"{stem}_{number}" for number in itertools.count(2))
    return next(name for name in names if not any(name in names_used for names_used in taken))


def _wired(tool: Tool, needs: tuple[str, ...], gives: str) -> Tool:
    parameters = tuple(
        replace(parameter, examples=values_for(parameter)) if parameter.required else parameter
        for parameter in tool.parameters
        if parameter.name not in needs
    )
    return replace(tool, needs=needs, gives=gives, parameters=parameters)


def assemble(sketches: Sequence[Sketch], catalog: Catalog, toolbox_size: int) -> list[Task]:
    builder = ToolboxBuilder(catalog, toolbox_size)
    clauses = [_clauses(sketch, catalog) for sketch in sketches]
    builder.embed(dict.fromkeys(clause for asked in clauses for clause in asked))  # in batches
    planned = {call.tool.name for sketch in sketches for call in sketch.calls}
    rivals = {name: _rivals(catalog[name], catalog, builder) for name in sorted(planned)}
    tasks = []
    for sketch, asked in zip(sketches, clauses, strict=True):
        binding = Binding(sketch, catalog)
        route, calls = binding.route, sketch.calls
        plan = Workflow(tuple(map(step_for, route.tools, (call.arguments for call in calls))))
        request = _with_values(sketch.request or request_for(catalog, route, asked, {}), plan)
        fields = {
            "id": sketch.id,
            "request": request,
            "plan": plan,
            "task_type": task_type_of(calls),
        }
        surround = partial(binding.surround, [rivals[call.tool.name] for call in calls])
        rng = Random(sketch.id)
        tasks.append(builder.build(route, asked, sketch.difficulty, rng, surround, **fields))
    return tasks


def _rivals(tool: Tool, catalog: Catalog, builder: ToolboxBuilder) -> list[Tool]:
    """The tool's look-alikes, the likest first."""
    rivals = catalog.look_alikes(tool.name)
    vectors = builder.embed(map(tool_text, [tool, *rivals]))
    scores = similarity(vectors[:1], vectors[1:])[0]
    return [rivals[at] for at in (-scores).argsort(kind="stable")[:_MOST_RIVALS]]


def _clauses(sketch: Sketch, catalog: Catalog) -> list[str]:
    """The parts of the request; without one, the goals and each stage that has a look-alike."""
    if sketch.request:
        parts = (part.strip() for part in _CLAUSE_BREAK.split(sketch.request))
        return [part for part in parts if len(part) >= _SHORTEST_CLAUSE] or [sketch.request]
    rng = Random(sketch.id)
    return [
        rng.choice(call.tool.requests or (_as_order(call.tool),))
        for at, call in enumerate(sketch.calls)
        if at in sketch.goals or catalog.look_alikes(call.tool.name)
    ]


def _as_order(tool: Tool) -> str:
    """The description's first sentence: "Searches for images." becomes "search for images"."""
    sentence = tool.description.partition(". ")[0][:_LONGEST_CLAUSE].strip(". ") or tool.name
    verb, _, rest = sentence.partition(" ")
    return f"{singular(verb.lower()) if verb.istitle() else verb} {rest}".strip()


def _with_values(request: str, plan: Workflow) -> str:
    """An agent that writes its own arguments is graded on them, so the request states them."""
    stated = dict.fromkeys(
        f"{name} {json.dumps(value, ensure_ascii=False)}"
        for step in plan.steps
        for name, value in step.arguments.items()
    )
    if not stated:
        return request
    return f"{request}{'.' if request[-1].isalnum() else ''} Use {', '.join(stated)}."
