"""A request as a planner reads it: what is asked for, what is at hand, and the stated values."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from workflowbench.errors import WorkflowBenchError
from workflowbench.tools.catalog import Catalog
from workflowbench.tools.retrieval.operations import OPERATIONS
from workflowbench.workflows.task import Task

MAX_CHARACTERS = 4000
MAX_CLAUSES = 12

_HAVING = re.compile(r"\b(?:(?:you|i|we) (?:already )?have|given)\b([^.;]*)[.;]?", re.IGNORECASE)
_FULL_STOP = re.compile(r"[.!?;](?:\s+|$)|\n+")
_JOINT = re.compile(r"(,? (?:and then|and|then) |, )", re.IGNORECASE)
_OPENING = re.compile(r"^(?:(?:please|then|first|finally|also|and)\b,? *)+", re.IGNORECASE)


@dataclass(frozen=True)
class PlanRequest:
    """All of it is said in `text`, but for the `assumed` among the artifacts that are `given`."""

    text: str
    clauses: tuple[str, ...]
    given: tuple[str, ...] = ()
    values: Mapping[str, Any] = field(default_factory=dict)
    assumed: tuple[str, ...] = ()

    @classmethod
    def of(cls, task: Task) -> Self:
        return cls(task.request, task.clauses or (task.request,), task.given, task.values)


def parse_request(text: str, catalog: Catalog) -> PlanRequest:
    """Read free text. "You have ..." names artifacts, and `name "value"` states a parameter."""
    if len(text) > MAX_CHARACTERS:
        raise WorkflowBenchError(f"the request is longer than {MAX_CHARACTERS:,} characters")
    rest, values = _take_values(text, catalog)
    rest, given = _take_given(rest, catalog)
    verbs = {verb.split()[0] for names in OPERATIONS.values() for verb in names}
    verbs |= {phrase.split()[0].lower() for tool in catalog for phrase in tool.requests if phrase}
    clauses = [clause for part in _FULL_STOP.split(rest) for clause in _clauses(part, verbs)]
    if not clauses:
        raise WorkflowBenchError("the request asks for nothing")
    if len(clauses) > MAX_CLAUSES:
        raise WorkflowBenchError(f"the request asks for more than {MAX_CLAUSES} things; split it")
    return PlanRequest(text, tuple(clauses), given, values)


def _take_values(text: str, catalog: Catalog) -> tuple[str, dict[str, Any]]:
    names = {parameter.name for tool in catalog for parameter in tool.parameters}
    values, kept, end = {}, [], 0
    for found in re.finditer(r'(\w+)(?:\s*[=:]\s*|\s+)(?=["\[{\d-]|true\b|false\b)', text):
        if found[1] in names and found.start() >= end:
            try:
                value, stop = json.JSONDecoder().raw_decode(text, found.end())
            except (ValueError, RecursionError):
                continue
            if not re.match(r"[\w/:-]", text[stop : stop + 1]):  # not the start of a bare date
                kept.append(text[end : found.start()])
                values[found[1]], end = value, stop
    rest = "\0".join([*kept, text[end:]])
    lists = r"(?:\b(?:use|using|with) )?\0(?:(?:,|,? and) \0)*"
    return re.sub(lists, "", rest, flags=re.IGNORECASE), values


def _take_given(text: str, catalog: Catalog) -> tuple[str, tuple[str, ...]]:
    artifacts = {name for tool in catalog for name in (tool.gives, *tool.needs)}
    spoken = [(_bare(catalog.describe_artifact(name)), name) for name in artifacts]
    spoken += [(name.replace("_", " ").lower(), name) for name in artifacts]
    spoken += [(name.lower(), name) for name in artifacts]
    given: set[str] = set()

    def take(found: re.Match[str]) -> str:
        listed, last, before = found[1].lower(), 0, len(given)
        for phrase, name in sorted(spoken, key=lambda pair: (-len(pair[0]), pair)):
            if said := re.search(rf"\b{re.escape(phrase)}\b", listed):
                given.add(name)
                listed = listed[: said.start()] + "#" * len(phrase) + listed[said.end() :]
                last = max(last, said.end())
        return f". {found[1][last:].lstrip(', ')}. " if len(given) > before else found[0]

    return _HAVING.sub(take, text), tuple(sorted(given))


def _bare(phrase: str) -> str:
    return re.sub(r"^(?:an?|the) ", "", phrase.lower())


def _clauses(sentence: str, verbs: set[str]) -> list[str]:
    """A comma or an "and" starts a new clause only before a verb."""
    first, *others = _JOINT.split(" ".join(sentence.split()))
    clauses = [first]
    for joint, part in zip(others[::2], others[1::2], strict=True):
        if "then" in joint.lower() or part.partition(" ")[0].lower() in verbs:
            clauses.append(part)
        else:
            clauses[-1] += joint + part
    trimmed = [_OPENING.sub("", clause.strip(" ,")) for clause in clauses]
    return [clause[0].lower() + clause[1:] for clause in trimmed if re.search(r"\w", clause)]
