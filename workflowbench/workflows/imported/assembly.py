"""From sketches to tasks: a toolbox, a request and a budget for each."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import partial
from random import Random

from workflowbench.tools.catalog import Catalog
from workflowbench.tools.formats.guesses import singular
from workflowbench.tools.retrieval.embeddings import similarity, tool_text
from workflowbench.tools.tool import Tool
from workflowbench.workflows.imported.binding import Binding
from workflowbench.workflows.imported.sketch import Sketch, task_type_of
from workflowbench.workflows.plan import Workflow, step_for
from workflowbench.workflows.task import LEVELS, Task, check_task
from workflowbench.workflows.toolbox import ToolboxBuilder
from workflowbench.workflows.wording import request_for

_CLAUSE_BREAK = re.compile(r"[.?!;]\s+|[。？！；\n]|,? (?:and then|and|then) ")  # noqa: RUF001
_SHORTEST_CLAUSE = 12
_LONGEST_CLAUSE = 200
_MOST_RIVALS = 40


def assemble(sketches: Sequence[Sketch], catalog: Catalog, toolbox_size: int) -> list[Task]:
    builder = ToolboxBuilder(catalog, toolbox_size)
    clauses = [_clauses(sketch, catalog) for sketch in sketches]
    builder.embed(dict.fromkeys(clause for asked in clauses for clause in asked))  # in batches
    planned = {call.tool.name for sketch in sketches for call in sketch.calls}
    rivals = {name: _rivals(catalog[name], catalog, builder) for name in sorted(planned)}
    return [
        _task(sketch, asked, catalog, builder, rivals)
        for sketch, asked in zip(sketches, clauses, strict=True)
    ]


def _task(
    sketch: Sketch,
    clauses: list[str],
    catalog: Catalog,
    builder: ToolboxBuilder,
    rivals: Mapping[str, Sequence[Tool]],
) -> Task:
    level = LEVELS[sketch.difficulty]
    binding = Binding(sketch, catalog)
    route = binding.route
    surround = partial(binding.surround, [rivals[call.tool.name] for call in sketch.calls])
    toolbox = builder.build(route, clauses, level.look_alikes, Random(sketch.id), surround)
    steps = [step_for(t, c.arguments) for t, c in zip(route.tools, sketch.calls, strict=True)]
    plan = Workflow(tuple(steps))
    task = Task(
        id=sketch.id,
        request=_with_values(sketch.request or request_for(catalog, route, clauses, {}), plan),
        given=route.given,
        goals=route.goals,
        plan=plan,
        toolbox=toolbox.tools,
        relevance=toolbox.relevance,
        likeness=toolbox.similarity,
        budget=level.budget(len(steps)),
        fault_rate=level.fault_rate,
        task_type=task_type_of(sketch.calls),
        difficulty=sketch.difficulty,
        domain=route.tools[-1].domain,
        clauses=tuple(clauses),
    )
    check_task(task)
    return task


def _rivals(tool: Tool, catalog: Catalog, builder: ToolboxBuilder) -> list[Tool]:
    """The tool's look-alikes, the likest first."""
    rivals = catalog.look_alikes(tool.name)
    vectors = builder.embed(map(tool_text, [tool, *rivals]))
    scores = similarity(vectors[:1], vectors[1:])[0]
    return [
        rivals[at] for at in sorted(range(len(rivals)), key=lambda at: -scores[at])[:_MOST_RIVALS]
    ]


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
