"""A generated workflow: its reasons, its printed forms, and how it compares with a task's own."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from workflowbench.errors import WorkflowBenchError
from workflowbench.planning.baselines import with_needs_met
from workflowbench.planning.library import ScoredRequest
from workflowbench.simulator.kernel.codes import MAX_PLAN_STEPS
from workflowbench.tools.retrieval.embeddings import embed, similarity, tool_text
from workflowbench.tools.tool import Tool
from workflowbench.workflows.plan import Workflow, in_running_order, write_plan
from workflowbench.workflows.task import Task, malformed_reason

FORMAT_VERSION = 1

# 99% of the clauses of the validation split fit some tool better than this.
LEAST_FIT = 0.3


@dataclass(frozen=True)
class GeneratedWorkflow(Workflow):
    """Every step's inputs are `given` or made before it, and its arguments suit its schema.

    That does not make it what was meant. `notes` say what was assumed, and `stand_ins` names, for
    each step, the arguments that were made up.
    """

    request: str = ""
    given: tuple[str, ...] = ()
    goals: tuple[str, ...] = ()
    reasons: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    stand_ins: tuple[tuple[str, ...], ...] = ()

    def __str__(self) -> str:
        lines = [f"Given: {', '.join(self.given) or 'nothing'}"]
        for number, (step, reason) in enumerate(zip(self.steps, self.reasons, strict=True), 1):
            lines += [f"{number}. {step}", f"   {reason}"]
        notes = [f"Note: {note}" for note in self.notes]
        return "\n".join([*lines, f"Goals: {', '.join(self.goals)}", *notes])

    def to_json(self) -> str:
        """The form that `workflowbench execute` reads."""
        steps = [
            vars(step) | {"reason": reason} | ({"stand_ins": made_up} if made_up else {})
            for step, reason, made_up in zip(self.steps, self.reasons, self.stand_ins, strict=True)
        ]
        document: dict[str, Any] = {"format_version": FORMAT_VERSION, "request": self.request}
        document |= {"given": self.given, "goals": self.goals, "steps": steps}
        return json.dumps(document, indent=2, ensure_ascii=False, default=str)

    def to_mermaid(self) -> str:
        nodes = {name: f"given{place}" for place, name in enumerate(self.given, start=1)}
        lines = [f'{node}(["{_label(name)}"])' for name, node in nodes.items()]
        for number, (step, reason) in enumerate(zip(self.steps, self.reasons, strict=True), 1):
            lines.append(f'step{number}["{_label(step.tool)}<br>{_label(reason)}"]')
            lines += [
                f'{nodes[artifact]} -->|"{_label(artifact)}"| step{number}'
                for artifact in step.inputs.values()
            ]
            nodes[step.gives] = f"step{number}"
        return "\n    ".join(["flowchart TD", *lines])


def _label(text: str) -> str:
    return "".join(c if c.isalnum() or c in " _,.-" else f"#{ord(c)};" for c in text)


def check_doable(scored: ScoredRequest) -> None:
    for clause, fits in zip(scored.request.clauses, scored.fit.T, strict=True):
        if fits.max() < LEAST_FIT:
            nearest = scored.library.tools[fits.argmax()].name
            raise WorkflowBenchError(
                f"the catalog cannot do this: no tool fits {clause!r} "
                f"(the nearest, {nearest}, scores {fits.max():.2f}, and {LEAST_FIT} is needed)"
            )


def propose(scored: ScoredRequest, chosen: Sequence[Tool]) -> GeneratedWorkflow:
    """Complete a planner's choice until it can run, and say why each step is there."""
    request = scored.request
    tools = with_needs_met(scored, chosen)
    needs = {need for tool in tools for need in tool.needs}
    given = sorted(needs - {tool.gives for tool in tools} | needs & set(request.given))
    ordered, stuck = in_running_order(tools, given)
    if stuck:
        names = ", ".join(tool.name for tool in stuck)
        raise WorkflowBenchError(
            f"the catalog cannot do this: {names} wait on each other; say which input you have"
        )
    if not 0 < len(ordered) <= MAX_PLAN_STEPS:
        raise WorkflowBenchError(
            f"the plan found has {len(ordered)} steps, and the limits are 1 and {MAX_PLAN_STEPS}"
        )
    steps = write_plan(ordered, given, request.values).steps
    stated = set(request.given) - set(request.assumed)
    notes = [f"you must supply {name}" for name in given if name not in stated]
    stand_ins = []
    for tool, step in zip(ordered, steps, strict=True):
        if problem := malformed_reason(tool, step):
            raise WorkflowBenchError(f"the catalog's {tool.name} cannot be called: {problem}")
        made_up = {
            name: value
            for name, value in step.arguments.items()
            if name not in request.values or request.values[name] != value
        }
        stand_ins.append(tuple(made_up))
        notes += [
            f"the request states no {name} for {tool.name}; {value!r} stands in for it"
            for name, value in made_up.items()
        ]
        rivals = ", ".join(other.name for other in scored.library.catalog.look_alikes(tool.name))
        if rivals and not _clauses_of(scored, tool, ordered):
            notes.append(f"no clause asks for {tool.name}; check that you do not mean {rivals}")
    return GeneratedWorkflow(
        steps=steps,
        request=request.text,
        given=tuple(given),
        goals=tuple(tool.gives for tool in ordered if tool.gives not in needs),
        reasons=tuple(_reason(scored, tool, ordered) for tool in ordered),
        notes=tuple(notes),
        stand_ins=tuple(stand_ins),
    )


def _clauses_of(scored: ScoredRequest, tool: Tool, plan: Sequence[Tool]) -> list[int]:
    """The clauses that it fits better than any other tool of the plan."""
    fits = scored.fit[[scored.library.rows[each.name] for each in plan]]
    return [at for at, best in enumerate(fits.argmax(axis=0)) if plan[best] is tool]


def _reason(scored: ScoredRequest, tool: Tool, plan: Sequence[Tool]) -> str:
    own = scored.fit[scored.library.rows[tool.name]]
    users = [other.name for other in plan if tool.gives in other.needs]
    clauses = _clauses_of(scored, tool, plan)
    if not clauses and not users:
        clauses = [int(own.argmax())]
    reasons = [f"fits {scored.request.clauses[at]!r} ({own[at]:.2f})" for at in clauses]
    if users:
        reasons.append(f"gives {tool.gives} to {' and '.join(users)}")
    return "; ".join(reasons)


def similarity_to_reference(task: Task, tools: Sequence[Tool]) -> dict[str, float]:
    """F1 over capabilities, and over pairs of which one feeds the other. Alternatives are equal."""
    reference = [task.tool(step.tool) for step in task.plan.steps]
    return {
        "node_f1": _f1(*({tool.capability for tool in each} for each in (tools, reference))),
        "edge_f1": _f1(_edges(tools, task.given), _edges(reference, task.given)),
    }


def _edges(tools: Sequence[Tool], given: Sequence[str]) -> set[str]:
    """A given artifact feeds too, or two unlike one-step plans would agree on every edge."""
    sources = {name: f"<{name}>" for name in given} | {t.gives: t.capability for t in tools}
    return {f"{sources[n]} {t.capability}" for t in tools for n in t.needs if n in sources}


def _f1(found: set[str], wanted: set[str]) -> float:
    return 2 * len(found & wanted) / (len(found) + len(wanted)) if found or wanted else 1.0


def holding(task: Task, tools: Sequence[Tool]) -> Task:
    """The task with these tools in its toolbox, in place of its least relevant distractors."""
    strangers = [tool for tool in tools if tool.name not in task.slots]
    if not strangers:
        return task
    kept = {*(step.tool for step in task.plan.steps), *(tool.name for tool in tools)}
    kinds = {step.gives for step in task.plan.steps}
    spare = sorted(
        (slot for name, slot in task.slots.items() if name not in kept),
        key=lambda slot: (task.toolbox[slot].gives in kinds, task.relevance[slot], slot),
    )
    if len(spare) < len(strangers):
        raise WorkflowBenchError(
            f"the toolbox of {task.id} cannot hold both a generated plan and a working route; "
            f"it would need {len(kept)} tools"
        )
    toolbox = list(task.toolbox)
    for slot, tool in zip(spare, strangers, strict=False):
        toolbox[slot] = tool
    vectors = embed(map(tool_text, toolbox))
    return replace(
        task,
        toolbox=tuple(toolbox),
        relevance=tuple(similarity(vectors, embed(task.clauses)).max(axis=1).tolist()),
        likeness=tuple(map(tuple, similarity(vectors, vectors).tolist())),
    )
