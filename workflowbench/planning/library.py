"""What a planner starts from: a parsed request, a prepared catalog, and how well the two fit."""

import functools
import itertools
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from workflowbench.errors import WorkflowBenchError
from workflowbench.tools.catalog import Catalog
from workflowbench.tools.formats.loading import builtin_catalog
from workflowbench.tools.retrieval.embeddings import embed, similarity, tool_text
from workflowbench.tools.retrieval.index import ToolIndex
from workflowbench.tools.tool import OPERATIONS
from workflowbench.workflows.task import Task

MAX_CHARACTERS = 4000
MAX_CLAUSES = 12

_HAVING = re.compile(r"\b(?:(?:you|i|we) (?:already )?have|given)\b([^.;]*)[.;]?", re.IGNORECASE)
_FULL_STOP = re.compile(r"[.!?;](?:\s+|$)|\n+")
_JOINT = re.compile(r"(,? (?:and then|and|then) |, )", re.IGNORECASE)
_OPENING = re.compile(r"^(?:(?:please|then|first|finally|also|and)\b,? *)+", re.IGNORECASE)

CANDIDATES = 24
PAGES = 4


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


class Library:
    """Tools are known by their place in `tools`."""

    def __init__(self, catalog: Catalog) -> None:
        if not len(catalog):
            raise WorkflowBenchError("the catalog holds no tool")
        self.catalog, self.tools = catalog, list(catalog)
        self.rows = {tool.name: row for row, tool in enumerate(self.tools)}
        self.vectors = embed(map(tool_text, self.tools))
        self._index = ToolIndex()
        self._index.add(self.tools, self.vectors)
        self._found: dict[str, list[int]] = {}

    def __deepcopy__(self, memo: object) -> "Library":
        return self  # it never changes

    def __reduce__(self) -> tuple[type["Library"], tuple[Catalog]]:
        return Library, (self.catalog,)

    def search(self, query: str, page: int = 0) -> list[int]:
        """What FAISS finds for the words, best first. One tool stands for its alternatives."""
        if query not in self._found:
            best: dict[str, int] = {}
            for match in self._index.search_vectors(embed([query]), 3 * PAGES * CANDIDATES)[0]:
                best.setdefault(match.tool.capability, self.rows[match.tool.name])
            self._found[query] = list(best.values())[: PAGES * CANDIDATES]
        found = self._found[query]
        return found[page * CANDIDATES : (page + 1) * CANDIDATES] or found[:CANDIDATES]

    def search_each(self, queries: Iterable[str], count: int = CANDIDATES) -> list[int]:
        """Every query's best, then every query's second best, and so on."""
        best: dict[str, int] = {}
        for rank in itertools.zip_longest(*map(self.search, queries)):
            for row in rank:
                if row is not None:
                    best.setdefault(self.tools[row].capability, row)
        return list(best.values())[:count]

    def runnable_from(self, given: Iterable[str]) -> NDArray[np.bool_]:
        """For each tool, whether some chain of tools can feed it from these artifacts."""
        held, waiting = set(given), list(given)
        runnable = np.zeros(len(self.tools), bool)
        ready = [tool for tool in self.tools if not tool.needs]
        while ready or waiting:
            for tool in ready:
                runnable[self.rows[tool.name]] = True
                if tool.gives not in held:
                    held.add(tool.gives)
                    waiting.append(tool.gives)
            users = self.catalog.consumers(waiting.pop()) if waiting else ()
            ready = [tool for tool in users if held.issuperset(tool.needs)]
        return runnable


class ScoredRequest:
    """`fit[tool, clause]` is the cosine of the clause with the tool or its best alternative."""

    def __init__(self, library: Library, request: PlanRequest) -> None:
        self.library, self.request = library, request
        own = similarity(library.vectors, embed(request.clauses)).astype(np.float32) / 1000
        _, groups = np.unique([tool.capability for tool in library.tools], return_inverse=True)
        shared = np.full_like(own, -1)
        np.maximum.at(shared, groups, own)
        self.fit = shared[groups]
        self.runnable = library.runnable_from(request.given)
        self.first_found = library.search_each(request.clauses)

    def __deepcopy__(self, memo: object) -> "ScoredRequest":
        return self


@functools.cache
def builtin_library() -> Library:
    return Library(builtin_catalog())
