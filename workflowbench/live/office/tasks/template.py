"""Declaring task templates. Each adds a situation to a company, and says how it is dealt with."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from workflowbench.executor.definition.spec import ValueCondition
from workflowbench.live.office.company import Company
from workflowbench.live.plan import LiveStep


@dataclass(frozen=True)
class Situation:
    """Wordings of a request, its reference plan, and the steps to a neighbouring goal."""

    requests: Sequence[str]
    plan: Sequence[LiveStep]
    detour: Sequence[LiveStep]
    answer: str | None = None


Build = Callable[[Company], Situation]


@dataclass(frozen=True)
class Template:
    """A kind of task. One that is `held_out` appears in the test split alone."""

    build: Build
    department: str
    held_out: bool


TEMPLATES: dict[str, Template] = {}


def template(*, held_out: bool = False) -> Callable[[Build], Build]:
    """Register a template under its function's name, in its module's department."""

    def register(build: Build) -> Build:
        department = build.__module__.rpartition(".")[2]
        TEMPLATES[build.__name__] = Template(build, department, held_out)
        return build

    return register


def step(
    tool: str,
    gives: str,
    *,
    each: str | None = None,
    when: Mapping[str, Any] | None = None,
    pages: bool = False,
    check: bool = False,
    **arguments: Any,
) -> LiveStep:
    """A step. An argument that begins with ``$`` is a reference, and in a loop ``@`` is the item.

    `when` maps a reference to the value that it must equal, or to a condition's comparisons.
    """

    def expanded(reference: str) -> str:
        return reference.removeprefix("$").replace("@", f"{each}.*")

    wired = {n: v for n, v in arguments.items() if isinstance(v, str) and v.startswith(("$", "@"))}
    tests = {r: t if isinstance(t, dict) else {"equals": t} for r, t in (when or {}).items()}
    return LiveStep(
        tool=tool,
        gives=gives,
        inputs={name: expanded(reference) for name, reference in wired.items()},
        arguments={name: value for name, value in arguments.items() if name not in wired},
        validate=check,
        for_each=each,
        when=tuple(ValueCondition(value=expanded(r), **test) for r, test in tests.items()),
        pages={"cursor": "next_cursor"} if pages else {},
    )
