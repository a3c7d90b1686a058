"""A generated workflow: its reasons, its printed forms, and how it compares with a task's own."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from workflowbench.errors import WorkflowBenchError
from workflowbench.planning.baselines import with_needs_met
from workflowbench.planning.binding import BoundStep, bind
from workflowbench.planning.library import ScoredRequest
from workflowbench.planning.request import PlanRequest, RequestDeclinedError
from workflowbench.planning.search import PlanSearch, search_of
from workflowbench.planning.values import bare, value_of
from workflowbench.printable import one_line
from workflowbench.simulator.kernel.codes import MAX_PLAN_STEPS
from workflowbench.tools.retrieval.embeddings import embed, similarity, tool_text
from workflowbench.tools.tool import Tool
from workflowbench.workflows.plan import Step, Workflow, in_running_order, step_for
from workflowbench.workflows.task import Task, malformed_reason

COVERED = -3.0  # log-odds; a clause that fits no step of the plan this well is named as not covered
_CLEAR_LEAD = 1.5  # in log-odds, of a tool over its look-alike
_READINGS_SHOWN, _LONGEST_QUOTE = 3, 200
_COURTESIES = {"hello", "hey", "thanks", "thank", "cheers", "pls", "need", "want", "like", "just"}


@dataclass(frozen=True)
class GeneratedWorkflow(Workflow):
    """A plan for a request, as `generate_workflow` returns it.

    Every input is given or made by an earlier step, and every argument matches its schema. That
    does not prove that the plan does what was meant, so read its `notes`.

    Attributes:
        request: The request, in words.
        given: The artifacts that the user must supply.
        goals: The artifacts that the plan makes and no step uses.
        reasons: For each step, why it is in the plan.
        notes: What was assumed, left open or not covered.
        stand_ins: For each step, the arguments that are placeholders.
        uncovered: The clauses of the request that no step covers.
        confidence: The probability that the plan is right, for a freely worded request.
        calls: For imported tools, the steps with the tools' real parameters. These are what is
            printed and run.
    """

    request: str = ""
    given: tuple[str, ...] = ()
    goals: tuple[str, ...] = ()
    reasons: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    stand_ins: tuple[tuple[str, ...], ...] = ()
    uncovered: tuple[str, ...] = ()
    confidence: float | None = None
    calls: tuple[BoundStep, ...] = ()

    def _explained(self) -> list[tuple[BoundStep, str]]:
        calls = self.calls or [BoundStep(**vars(step)) for step in self.steps]
        return list(zip(calls, self.reasons, strict=True))

    def __str__(self) -> str:
        lines = [f"Given: {', '.join(self.given) or 'nothing'}"]
        for number, (step, reason) in enumerate(self._explained(), 1):
            lines += [f"{number}. {step}", f"   {reason}"]
        lines.append(f"Goals: {', '.join(self.goals)}")
        if self.confidence is not None:
            lines.append(f"Confidence: {self.confidence:.2f}")
        return "\n".join([*lines, *(f"Note: {note}" for note in self.notes)])

    def to_json(self) -> str:
        """Return the plan as a workflow file, which `workflowbench execute` reads."""
        steps = [
            step.to_json() | {"reason": reason} | ({"stand_ins": made_up} if made_up else {})
            for (step, reason), made_up in zip(self._explained(), self.stand_ins, strict=True)
        ]
        version = 2 if any(call.picks for call in self.calls) else 1  # the oldest that holds it
        document: dict[str, Any] = {"format_version": version, "request": self.request}
        document |= {"given": self.given, "goals": self.goals, "steps": steps}
        return json.dumps(document, indent=2, ensure_ascii=False, default=str)

    def to_mermaid(self) -> str:
        """Return the plan as a Mermaid flowchart."""
        nodes = {name: f"given{place}" for place, name in enumerate(self.given, start=1)}
        lines = [f'{node}(["{_label(name)}"])' for name, node in nodes.items()]
        for number, (step, reason) in enumerate(self._explained(), 1):
            lines.append(f'step{number}["{_label(step.tool)}<br>{_label(reason)}"]')
            lines += [
                f'{nodes[artifact]} -->|"{_label(artifact)}"| step{number}'
                for artifact in step.sources
            ]
            lines += [f"{nodes[earlier]} -.-> step{number}" for earlier in step.after]
            nodes[step.gives] = f"step{number}"
        return "\n    ".join(["flowchart TD", *lines])


def _label(text: str) -> str:
    return "".join(c if c.isalnum() or c in " _,.-" else f"#{ord(c)};" for c in text)


def propose(
    scored: ScoredRequest, chosen: Sequence[Tool], min_confidence: float | None = None
) -> GeneratedWorkflow:
    """Complete a planner's choice until it can run, fill in its values, and explain each step.

    A request that was read from free text is declined if no plan for it reaches `min_confidence`,
    which by default is the matcher's own.
    """
    request, search = scored.request, search_of(scored)
    tools = with_needs_met(scored, chosen)
    needs = {need for tool in tools for need in tool.needs}
    given = sorted(needs - {tool.gives for tool in tools} | needs & set(request.given))
    ordered, stuck = in_running_order(tools, given)
    if stuck or not ordered:
        names = ", ".join(tool.name for tool in stuck or scored.library.tools[:3])
        raise WorkflowBenchError(
            f"the catalog cannot do this: {names} wait on each other; say which input you have"
        )
    if len(ordered) > MAX_PLAN_STEPS:
        raise WorkflowBenchError(
            f"the plan found has {len(ordered)} steps, and the limit is {MAX_PLAN_STEPS}"
        )
    rows = [scored.library.rows[tool.name] for tool in ordered]
    confidence = search.confidence(search.reading(rows)) if request.spans else None
    least = search.calibration.min_confidence if min_confidence is None else min_confidence
    for tool in ordered:
        if words := request.forbidden.get(tool.capability):
            raise RequestDeclinedError(f"the plan needs {tool.name}, which {words!r} rules out")
    doubts = [f"{words!r} rules out {name}" for name, words in request.forbidden.items()]
    if confidence is not None and confidence < least:
        best = search.readings[0] if search.readings else search.reading(rows)
        at_best = confidence if best is search.reading(rows) else search.confidence(best)
        if at_best < least:
            raise _declined(search, best.rows, at_best, least)
        doubts.append("this plan is probably wrong; the planner `search` has a better one")
    stated = set(request.given) - set(request.assumed)
    steps, stand_ins, on_values = _steps(search, rows)
    covers = search.covers(rows)
    uncovered = _uncovered(search, rows)
    workflow = GeneratedWorkflow(
        steps=steps,
        request=request.text,
        given=tuple(given),
        goals=tuple(tool.gives for tool in ordered if tool.gives not in needs),
        reasons=tuple(_reason(search, row, ordered, covers) for row in rows),
        notes=(
            *doubts,
            *(f"no step covers {words!r}" for words in uncovered),
            *(f"no step needs {name}" for name in sorted(stated - needs)),
            *(f"you must supply {name}" for name in given if name not in stated),
            *on_values,
            *_open_choices(search, rows),
            *(f"{words!r} was taken as context, and has no step" for words in _context(request)),
        ),
        stand_ins=stand_ins,
        uncovered=uncovered,
        confidence=confidence,
    )
    return bind(workflow, scored)


def _uncovered(search: PlanSearch, rows: Sequence[int]) -> tuple[str, ...]:
    covers = zip(search.scored.request.clauses, search.covers(rows), strict=True)
    return tuple(clause for clause, (_, odds) in covers if odds < COVERED)


def _declined(
    search: PlanSearch, rows: Sequence[int], confidence: float, least: float
) -> RequestDeclinedError:
    clauses, tools = search.scored.request.clauses, search.scored.library.tools
    uncovered = _uncovered(search, rows)
    weakest = uncovered or (clauses[int(np.argmin([odds for _, odds in search.covers(rows)]))],)
    nearest = [reading.rows for reading in search.readings[:_READINGS_SHOWN]]
    listed = " or ".join(repr(words[:_LONGEST_QUOTE]) for words in weakest)
    lines = [
        f"the catalog cannot do this: no tool fits {listed}"
        if uncovered
        else f"it is not sure that the catalog can do this, and least sure of {listed}"
    ]
    shown = int(100 * confidence) / 100  # rounded down, or it could equal what is needed
    lines[0] += f" (confidence {shown:.2f}, and {least:.2f} is needed). The nearest readings:"
    for number, own in enumerate(nearest, 1):
        lacking = "".join(
            f"; not covered: {words[:_LONGEST_QUOTE]!r}" for words in _uncovered(search, own)
        )
        lines.append(one_line(f"  {number}. {', '.join(tools[row].name for row in own)}{lacking}"))
    lines.append(
        "Say it in other English words, or take the first reading with --min-confidence 0."
    )
    error = RequestDeclinedError("\n".join(lines))
    error.confidence, error.uncovered = confidence, weakest
    error.readings = tuple(tuple(tools[row].name for row in own) for own in nearest)
    return error


def _steps(
    search: PlanSearch, rows: Sequence[int]
) -> tuple[tuple[Step, ...], tuple[tuple[str, ...], ...], list[str]]:
    """The calls, the arguments of each that were made up, and notes on the values."""
    request, mentions = search.scored.request, search.mentions(rows)
    steps, stand_ins, notes, used = [], [], [], set[object]()
    for tool in (search.scored.library.tools[row] for row in rows):
        values = {}
        for parameter in tool.parameters:
            name, mention = parameter.name, mentions.get((tool.name, parameter.name))
            if name in request.values and parameter.admits(request.values[name]):
                values[name] = request.values[name]
                used.add(name)
            elif mention and (value := value_of(mention, parameter)) is not None:
                values[name] = value
                used.add(mention)
        step = step_for(tool, values)
        if problem := malformed_reason(tool, step):
            raise WorkflowBenchError(f"the catalog's {tool.name} cannot be called: {problem}")
        steps.append(step)
        stand_ins.append(tuple(name for name in step.arguments if name not in values))
        notes += [
            f"the request states no {'exact ' * ((tool.name, name) in mentions)}{name} for "
            f"{tool.name}; {step.arguments[name]!r} stands in for it"
            for name in stand_ins[-1]
        ]
    idle = [name for name in request.values if name not in used]
    idle += [repr(bare(m.words)) for m in request.mentions if m not in used and m.chance > 0.5]
    return tuple(steps), tuple(stand_ins), [*(f"no step uses {each}" for each in idle), *notes]


def _open_choices(search: PlanSearch, rows: Sequence[int]) -> Iterator[str]:
    """A note for each step whose look-alikes the request does not clearly rule out."""
    library = search.scored.library
    for row in rows:
        tool, odds = library.tools[row], search.odds[row]
        rivals = {other.capability: other.name for other in library.catalog.look_alikes(tool.name)}
        if odds.max() < COVERED and rivals:
            named = ", ".join(rivals.values())
            yield f"no clause asks for {tool.name}; check that you do not mean {named}"
        elif close := [
            name
            for name in rivals.values()
            if search.odds[library.rows[name], odds.argmax()] > odds.max() - _CLEAR_LEAD
        ]:
            clause = search.scored.request.clauses[odds.argmax()]
            yield f"{clause!r} was taken as {tool.name}, and could also mean {', '.join(close)}"


def _context(request: PlanRequest) -> list[str]:
    """The words outside every clause, but for those that only join or are polite."""
    if not request.unread:
        return []

    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return [
        words.strip(",.;:!? ")
        for words, _ in request.unread
        if not any(each in words for each in request.forbidden.values())
        and set(re.findall(r"\w{3,}", words.lower())) - ENGLISH_STOP_WORDS - _COURTESIES
    ]


def _reason(
    search: PlanSearch, row: int, plan: Sequence[Tool], covers: Sequence[tuple[int | None, float]]
) -> str:
    tool, odds = search.scored.library.tools[row], search.odds[row]
    users = [other.name for other in plan if tool.gives in other.needs]
    own = [at for at, (best, _) in enumerate(covers) if odds[at] >= (COVERED if best == row else 0)]
    clauses = search.scored.request.clauses
    covered: list[str] = []
    for at in own:  # the matcher may have cut one phrase in two
        if covered and f"{covered[-1]} {clauses[at]}" in search.scored.request.text:
            covered[-1] += f" {clauses[at]}"
        else:
            covered.append(clauses[at])
    reasons = [f"covers {words!r}" for words in covered]
    if users:
        reasons.append(f"gives {tool.gives} to {' and '.join(users)}")
    return "; ".join(reasons) or f"is the nearest to {clauses[odds.argmax()]!r}"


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
