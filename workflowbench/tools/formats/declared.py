"""What a file says about its tools, and what had to be assumed or left out."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from workflowbench.printable import one_line
from workflowbench.tools.catalog import Catalog
from workflowbench.tools.tool import Parameter, ResultSchema


class Unusable(Exception):
    """One entry of a file cannot be used. It is skipped with this reason, and the rest are read."""


@dataclass(frozen=True)
class SkippedTool:
    name: str
    reason: str


@dataclass(frozen=True)
class Assumption:
    """A `field` of a tool or task that its file does not state, and the `basis` of its value."""

    name: str
    field: str
    kind: Literal["inferred", "defaulted"]
    basis: str


@dataclass(frozen=True)
class Declared:
    """A tool in another format's terms. None means that the file does not say.

    `outputs` are the fields of its result, `route` is as in "GET /movie/{id}", and `notes` are the
    liberties taken in reading it, as (field, basis).
    """

    name: str
    description: str = ""
    inputs: tuple[Parameter, ...] = ()
    outputs: tuple[str, ...] | None = None
    needs: tuple[str, ...] | None = None
    gives: str | None = None
    side_effect: bool | None = None
    route: str = ""
    notes: tuple[tuple[str, str], ...] = ()
    result: ResultSchema | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Accounted:
    """The account of how tools or tasks were read."""

    format: str
    skipped: tuple[SkippedTool, ...]
    assumptions: tuple[Assumption, ...]


@dataclass(frozen=True)
class LoadedCatalog(Accounted):
    """A catalog with the account of how it was read."""

    catalog: Catalog
    declared: Mapping[str, Declared]

    def inputs(self, name: str) -> tuple[Parameter, ...]:
        """A tool's parameters as its file has them, before any was taken for a need."""
        declared = self.declared.get(name)
        return declared.inputs if declared else self.catalog[name].parameters


def account(noun: str, count: int, read: Accounted) -> list[str]:
    """A heading, then a line for each skipped entry and each kind of assumption."""
    heading = f"{count} {noun}{'s' * (count != 1)} ({read.format}), {len(read.skipped)} skipped"
    lines = [f"skipped {entry.name}: {entry.reason}" for entry in read.skipped]
    subjects = defaultdict(list)
    for found in read.assumptions:
        subjects[found.field, found.kind, found.basis].append(found.name)
    for (key, kind, basis), names in sorted(subjects.items()):
        subject = f"{len(names)} {noun}s" if len(names) > 1 else names[0]
        lines.append(f"{key} {kind} for {subject}: {basis}")
    return [heading, *(f"  {one_line(line)}" for line in lines)]


def text_of(entry: Mapping[str, Any], *keys: str) -> str:
    """The first of `keys` that holds text, on one line."""
    texts = (" ".join(entry[key].split()) for key in keys if isinstance(entry.get(key), str))
    return next(filter(None, texts), "")


def mapping_of(value: Any) -> dict[Any, Any]:
    return value if isinstance(value, dict) else {}


def list_of(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
