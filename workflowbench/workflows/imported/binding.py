"""A catalog's tools as one task sees them.

In the simulator a tool serves one stage, and an artifact is made once. A real plan may call a tool
twice or pass through three texts, so each call gets its own copy of its tool (`search__2`) and its
own artifact (`text_2`). The tools around the plan are then wired to those artifacts.
"""

import itertools
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace

from workflowbench.tools.catalog import Catalog
from workflowbench.tools.tool import Tool
from workflowbench.workflows.imported.sketch import Given, Sketch, Source, values_for
from workflowbench.workflows.routes import Route

# In a catalog of types, a third of the tools may give text. Few of them are look-alikes.
_RIVALS_AN_ARTIFACT = 2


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
