"""Plans for tools that really run, and running one in the order in which it is written."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from workflowbench.executor.definition.loops import (
    NO_RESULT,
    Skipped,
    follow,
    join_pages,
    next_page,
)
from workflowbench.executor.definition.spec import ValueCondition
from workflowbench.executor.definition.values import Absent, split_reference
from workflowbench.executor.toolset.failures import ToolError
from workflowbench.workflows.plan import Step

_MOST_PAGES = 100


@dataclass(frozen=True)
class LiveStep(Step):
    """One step of a plan in a live world, in the executor's workflow format.

    Attributes:
        tool: The name of the tool to call.
        gives: The name by which later steps refer to the result.
        inputs: Arguments taken from earlier results, as references such as ``ticket.order_id``.
        arguments: Arguments with literal values.
        validate: Whether the plan tells the agent to check this step.
        for_each: A reference to a list. The tool is called once for each item, and the output is
            the list of results. In the step's references, ``*`` stands for the item's position;
            outside a loop it gathers from every item.
        when: Conditions on earlier results. A call is skipped if one is false, and so are the
            calls that read its result.
        pages: ``{argument: field}``, for pagination. The call is repeated with the last result's
            field as that argument until the field is empty. The results' lists are joined.
        turn: The index of the request that the step belongs to.
    """

    for_each: str | None = None
    when: tuple[ValueCondition, ...] = ()
    pages: Mapping[str, str] = field(default_factory=dict)
    turn: int = 0

    @property
    def references(self) -> list[str]:
        """The earlier results that the step reads."""
        loop = [self.for_each] if self.for_each else []
        return [*loop, *self.inputs.values(), *(condition.value for condition in self.when)]

    def __str__(self) -> str:
        wired = [f"{name}=<{reference}>" for name, reference in self.inputs.items()]
        literal = [f"{n}={json.dumps(v, ensure_ascii=False)}" for n, v in self.arguments.items()]
        tests = [f"<{c.value}>{str(c).removeprefix(c.value)}" for c in self.when]
        return "".join(
            [
                f"for each of <{self.for_each}>, " if self.for_each else "",
                f"if {' and '.join(tests)}, " if tests else "",
                f"{self.tool}({', '.join(wired + literal)})",
                " on every page" if self.pages else "",
                f" -> <{self.gives}>",
                ", then check it" if self.validate else "",
            ]
        )


Perform = Callable[[LiveStep, dict[str, Any]], Any]


class PlanRun:
    """The results of a plan's steps so far. A call that fails holds back only those that read it.

    Attributes:
        problems: Why each call that should have been made was not, or failed.
    """

    def __init__(self) -> None:
        self.results: dict[str, Any] = {}
        self.problems: list[str] = []

    def run(self, steps: Sequence[LiveStep], perform: Perform) -> None:
        """Run `steps` in order. `perform` makes one call, and raises `ToolError` if it fails."""
        for step in steps:
            results = [self._attempt(step, arguments, perform) for arguments in self.calls(step)]
            self.store(step, results)

    def calls(self, step: LiveStep) -> Iterator[dict[str, Any] | None]:
        """The arguments of each call that the step asks for, or None for one that is not made."""
        positions: Sequence[int | None] = [None]
        if step.for_each:
            try:
                items = self._value(step.for_each, None)
                if not isinstance(items, list):
                    raise Absent(f"{step.for_each} is not a list")
                positions = range(len(items))
            except (Skipped, Absent) as error:
                self._note(step, error)
                positions = []
        for position in positions:
            try:
                if not all(c.holds(self._value(c.value, position)) for c in step.when):
                    raise Skipped
                wired = {name: self._value(each, position) for name, each in step.inputs.items()}
            except (Skipped, Absent, TypeError) as error:  # TypeError: it cannot be compared
                self._note(step, error)
                yield None
            else:
                yield {**step.arguments, **wired}

    def store(self, step: LiveStep, results: list[Any]) -> None:
        """Keep what the step's calls gave, in the order of `calls`."""
        self.results[step.gives] = results if step.for_each else results[0]

    def value(self, reference: str) -> Any:
        """The part of the results that `reference` names, or None if there is none."""
        try:
            return self._value(reference, None)
        except (Skipped, Absent):
            return None

    def why_absent(self, reference: str) -> str:
        """Why `value` finds nothing at `reference`."""
        try:
            self._value(reference, None)
        except Skipped:
            return "its step was skipped"
        except Absent as error:
            return str(error)
        return "it is null"

    def _attempt(self, step: LiveStep, arguments: dict[str, Any] | None, perform: Perform) -> Any:
        if arguments is None:
            return NO_RESULT
        try:
            return all_pages(step, arguments, perform)
        except ToolError as error:
            self._note(step, error)
            return NO_RESULT

    def _note(self, step: LiveStep, error: Exception) -> None:
        if not isinstance(error, Skipped):
            self.problems.append(f"{step.gives} ({step.tool}): {error}")

    def _value(self, reference: str, position: int | None) -> Any:
        name, path = split_reference(reference, self.results)
        if name not in self.results:
            raise Absent(f"no step before it gives {name}")
        return follow(self.results[name], path, name, position)


def all_pages(step: LiveStep, arguments: dict[str, Any], perform: Perform) -> Any:
    """Make a step's call, and follow its `pages` if it has any."""
    result = page = perform(step, arguments)
    for _ in range(_MOST_PAGES):
        if not step.pages or (onward := next_page(step.pages, page)) is None:
            return result
        page = perform(step, arguments | onward)
        result = join_pages(result, page)
    raise ToolError("crashed", f"its results are over the limit of {_MOST_PAGES} pages")
