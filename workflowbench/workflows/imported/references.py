"""From a reference plan as a file has it to a sketch, with a note of each liberty taken."""

import graphlib
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from workflowbench.errors import unknown_name
from workflowbench.simulator.kernel.codes import MAX_NEEDS, MAX_PLAN_STEPS
from workflowbench.tools.formats.declared import Assumption, LoadedCatalog, Unusable
from workflowbench.tools.formats.guesses import literal_parameters, thing_named
from workflowbench.tools.formats.schema import type_of
from workflowbench.tools.tool import Parameter, Tool
from workflowbench.workflows.imported.sketch import (
    Given,
    Sketch,
    SketchedCall,
    Source,
    feeders,
    reordered,
    values_for,
)

_DEFAULT_DIFFICULTY = "medium"
_MENTION = re.compile(r"\$([A-Za-z_][\w-]*)(?:[.\[][^$]*)?\$")


@dataclass(frozen=True)
class Written:
    """A call. An argument that holds `$label$` or `$label.field$` is fed by that call."""

    tool: str
    label: str
    arguments: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class ReferencePlan:
    """`goals` are labels.

    If it `is_whole`, the plan states every edge and argument, and overrules the catalog. If not,
    the catalog's schemas bind it, and where it `follows_needs` they supply the edges it leaves out.
    """

    id: str
    request: str
    calls: tuple[Written, ...]
    goals: tuple[str, ...] = ()
    difficulty: str | None = None
    is_whole: bool = False
    follows_needs: bool = False
    notes: tuple[tuple[str, str], ...] = ()


def mentions(value: Any) -> Iterator[str]:
    """The labels that a value refers to."""
    if isinstance(value, str):
        yield from _MENTION.findall(value)
    elif isinstance(value, list | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from mentions(part)


def sketch_of(reference: ReferencePlan, loaded: LoadedCatalog) -> tuple[Sketch, list[Assumption]]:
    """Raises `Unusable` if the plan is unsound."""
    reader = _Reader(reference, loaded)
    return reader.sketch(), list(dict.fromkeys(reader.assumptions))


class _Reader:
    def __init__(self, reference: ReferencePlan, loaded: LoadedCatalog) -> None:
        self._reference = reference
        self._loaded = loaded
        self._labels = {call.label: at for at, call in enumerate(reference.calls)}
        self.assumptions = [Assumption(reference.id, f, "inferred", b) for f, b in reference.notes]

    def sketch(self) -> Sketch:
        reference = self._reference
        self._check()
        calls: list[SketchedCall] = []
        for written in reference.calls:
            calls.append(self._call(written, calls))
        order = self._running_order(calls)
        asked = frozenset(order.index(self._place(label)) for label in reference.goals)
        difficulty = reference.difficulty or _DEFAULT_DIFFICULTY
        if reference.difficulty is None:
            self._note("difficulty", "defaulted", difficulty)
        sketch = Sketch(reference.id, reordered(calls, order), difficulty, reference.request, asked)
        if set(sketch.goals) - asked:
            self._note("goals", "inferred", "the results that no later call uses")
        return sketch

    def _check(self) -> None:
        calls, catalog = self._reference.calls, self._loaded.catalog
        if not self._reference.request:
            raise Unusable("it has no request")
        if not 0 < len(calls) <= MAX_PLAN_STEPS:
            raise Unusable(f"it has {len(calls)} calls, and the limits are 1 and {MAX_PLAN_STEPS}")
        label, uses = Counter(call.label for call in calls).most_common(1)[0]
        if uses > 1:
            raise Unusable(f"duplicate name: {uses} of its calls are labelled {label!r}")
        for call in calls:
            if call.tool not in catalog:
                raise Unusable(str(unknown_name("tool", call.tool, (t.name for t in catalog))))

    def _call(self, written: Written, earlier: Sequence[SketchedCall]) -> SketchedCall:
        tool = self._loaded.catalog[written.tool]
        # YAML has dates, which a call can only carry as text.
        stated = json.loads(json.dumps(written.arguments, default=str, skipkeys=True))
        literals = {k: v for k, v in stated.items() if v is not None and not any(mentions(v))}
        sources: list[Source] = list(dict.fromkeys(map(self._place, mentions(stated))))
        parameters = {p.name: p for p in self._loaded.inputs(tool.name)}
        if not self._reference.is_whole:
            _check_arguments(tool, parameters, stated, literals)
        unfed = [p for p in parameters.values() if p.name in literals or not stated.get(p.name)]
        if self._reference.follows_needs:
            needs = self._needs_left(tool, stated, sources)
            for need in needs:
                sources.append(_latest(need, earlier, sources))
            if tool.name in self._loaded.declared:
                unfed = list(literal_parameters(unfed, needs))
        if len(sources) > MAX_NEEDS:
            raise Unusable(f"{tool.name} has {len(sources)} inputs, and the limit is {MAX_NEEDS}")
        fitted = self._fit(unfed, literals)
        arguments = {p.name: values_for(p)[0] for p in fitted if p.required} | literals
        return SketchedCall(replace(tool, parameters=fitted), tuple(sources), arguments)

    def _needs_left(
        self, tool: Tool, stated: Mapping[str, Any], sources: Sequence[Source]
    ) -> list[str]:
        """The needs that no argument stands for and no mentioned call gives."""
        calls, catalog = self._reference.calls, self._loaded.catalog
        kinds = Counter(catalog[calls[s].tool].gives for s in sources if isinstance(s, int))
        named = {thing_named(name) for name in stated} - {""}
        return [
            need
            for need in (Counter(tool.needs) - kinds).elements()
            if need in kinds or thing_named(need) not in named
        ]

    def _fit(self, unfed: list[Parameter], literals: Mapping[str, Any]) -> tuple[Parameter, ...]:
        """The parameters, changed so that they admit the plan's own arguments."""
        fitted = {parameter.name: parameter for parameter in unfed}
        for name, value in literals.items():
            if name not in fitted:
                self._note("parameters", "inferred", "an argument that its spec lacks was allowed")
                fitted[name] = Parameter(name, type_of(value), required=False)
            elif not fitted[name].admits(value):
                self._note("parameters", "inferred", "an argument's type overruled its spec's")
                fitted[name] = replace(fitted[name], type=type_of(value), examples=())
        for name in [p.name for p in unfed if p.required and p.name not in literals]:
            if self._reference.is_whole:
                self._note("parameters", "inferred", "a required one that it omits is optional")
                fitted[name] = replace(fitted[name], required=False)
            else:
                self._note("arguments", "defaulted", "a parameter's example, or a placeholder")
        return tuple(fitted.values())

    def _place(self, label: str) -> int:
        if label not in self._labels:
            raise Unusable(str(unknown_name("call", label, self._labels)))
        return self._labels[label]

    def _running_order(self, calls: Sequence[SketchedCall]) -> list[int]:
        """The order of the file, except that no call comes before one that feeds it."""
        graph = feeders(calls)
        try:
            graphlib.TopologicalSorter(graph).prepare()
        except graphlib.CycleError as error:
            cycle = " -> ".join(self._reference.calls[at].label for at in error.args[1])
            raise Unusable(f"its calls feed each other in a cycle: {cycle}") from None
        order: list[int] = []
        while len(order) < len(calls):
            order.append(next(a for a in graph if a not in order and set(graph[a]) <= set(order)))
        return order

    def _note(self, subject: str, kind: Literal["inferred", "defaulted"], basis: str) -> None:
        self.assumptions.append(Assumption(self._reference.id, subject, kind, basis))


def _check_arguments(
    tool: Tool,
    parameters: Mapping[str, Parameter],
    stated: Mapping[str, Any],
    literals: Mapping[str, Any],
) -> None:
    for name, value in stated.items():
        if name in parameters:
            if name in literals and not parameters[name].admits(value):
                raise Unusable(f"{tool.name}: {name!r} must be of type {parameters[name].type}")
        elif name not in tool.needs:
            known = [*parameters, *tool.needs]
            problem = unknown_name("argument", name, known) if known else "it takes no arguments"
            raise Unusable(f"{tool.name}: {problem}")


def _latest(kind: str, earlier: Sequence[SketchedCall], taken: Sequence[Source]) -> Source:
    """The last call to give this kind, or else one that the task starts with."""
    makers = [at for at, call in enumerate(earlier) if call.tool.gives == kind]
    options: list[Source] = [*reversed(makers), *(Given(kind, n) for n in range(len(taken) + 1))]
    return next(source for source in options if source not in taken)
