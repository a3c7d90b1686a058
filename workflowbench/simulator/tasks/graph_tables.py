"""What the graph observation takes from the words of tasks and plans, packed into arrays.

Nothing here reads a task's clean plan, its capabilities or a tool's needs: only the request, the
plan that the agent is given, and what it is told of each tool.
"""

import contextlib
import functools
import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from workflowbench.simulator.kernel.graph.features import (
    EMBEDDING_SIZE,
    FIXED_TOOL_FEATURES,
    MAX_CLAUSES,
    MAX_VALUES,
    ToolFeature,
    wiring_type,
)
from workflowbench.simulator.kernel.layout import (
    ABSENT,
    FIRST_KIND,
    GIVEN,
    MAX_NEEDS,
    NONE,
    Array,
    capacity_for,
)
from workflowbench.tools.retrieval.embeddings import embed, similarity, tool_text
from workflowbench.workflows.plan import Step, Workflow
from workflowbench.workflows.task import Task

_LEAD_SCALE = 4
# A name, and then the start of a JSON value: `limit 10`, `since="2025-01-01"`, `tags: ["a"]`.
_STATEMENT = re.compile(r'([^\W\d][\w.\-]*)(?:\s*[=:]\s*|\s+)(?=["\[{\d]|-\d|true|false)')
# What is plainly a value: a quotation, or a word with a digit or an @ in it.
_LITERAL = re.compile(r'"([^"]*)"|(?<![\w.@/:+\-])(?=[\w.@/:+\-]*[\d@])([\w.@/:+\-]*\w)')


class GraphTables(NamedTuple):
    """`wirings` has an entry for each of `PackedTasks.steps`, and the rest a row for each task.

    `counts` are those of a request's clauses and of its values. The three after it hold the bits
    of half-precision numbers, which Numba can copy but not read.
    """

    profiles: Array
    counts: Array
    matches: Array
    tool_embeddings: Array
    clause_embeddings: Array
    wirings: Array


def pack_graphs(
    planned: Iterable[tuple[Task, Sequence[Workflow]]], width: int, *, embeds: bool = True
) -> GraphTables:
    """Pack tasks, each with its plans in the order of `PackedTasks.steps`.

    Without `embeds` no model is needed: the embeddings are zero, and a request is one clause.
    """
    rows, wirings = [], []
    for task, plans in planned:
        request = _Request(task)
        matches, tools, clauses = _similarities(task, embeds)
        shapes = ((width, MAX_CLAUSES), (width, EMBEDDING_SIZE), (MAX_CLAUSES, EMBEDDING_SIZE))
        parts = (matches[:, :MAX_CLAUSES], tools, clauses[:MAX_CLAUSES])
        rows.append(
            (
                _padded(_profile(task, matches), (width, FIXED_TOOL_FEATURES), np.float32),
                np.array([matches.shape[1], len(request.literals)], np.int32),
                *(
                    _padded(part, shape, np.float16).view(np.uint16)
                    for part, shape in zip(parts, shapes, strict=True)
                ),
            )
        )
        steps = [step for plan in plans for step in plan.steps]
        distinct = {id(step): step for step in steps}  # most of a flawed plan is shared
        places = {key: place for place, key in enumerate(distinct)}
        table = np.array(list(map(request.read, distinct.values())), _wiring_type(width))
        wirings.append(table[[places[id(step)] for step in steps]])
    columns = [np.stack(column) for column in zip(*rows, strict=True)]
    joined = np.frombuffer(bytearray().join(each.tobytes() for each in wirings), np.uint8)
    return GraphTables._make([*columns, as_wirings(joined, width)])


def as_wirings(raw: Array, width: int) -> Array:
    """Return the `wirings` of which these are the bytes."""
    return raw.view(_wiring_type(width))


def _wiring_type(width: int) -> np.dtype[Any]:
    return wiring_type(capacity_for(width))


def _padded(values: Array, shape: tuple[int, int], dtype: type) -> Array:
    padded: Array = np.zeros(shape, dtype)
    padded[: values.shape[0], : values.shape[1]] = values
    return padded.ravel()


def _similarities(task: Task, embeds: bool) -> tuple[Array, Array, Array]:
    """Return each tool's cosine with each clause, and the embeddings of both."""
    if not embeds:
        return np.array(task.relevance)[:, None] / 1000, np.zeros((0, 0)), np.zeros((0, 0))
    tools, clauses = embed(map(tool_text, task.toolbox)), embed(task.clauses or [task.request])
    return similarity(tools, clauses) / 1000, _projected(tools), _projected(clauses)


def _projected(vectors: Array) -> Array:
    """Sums of small integers, so that every machine finds the same directions."""
    sums = vectors.astype(np.float64) @ _projection(vectors.shape[1])
    return np.asarray(sums / np.sqrt(np.maximum((sums * sums).sum(axis=1, keepdims=True), 1)))


@functools.cache
def _projection(size: int) -> Array:
    noise = hashlib.shake_128(b"workflowbench").digest(size * EMBEDDING_SIZE)
    return np.where(np.frombuffer(noise, np.uint8) & 1, 1.0, -1.0).reshape(size, EMBEDDING_SIZE)


def _profile(task: Task, matches: Array) -> Array:
    """Return the features of each tool that no plan or step changes."""
    gives, slots = np.array([tool.gives for tool in task.toolbox]), np.arange(len(task.toolbox))
    same_kind = gives[:, None] == gives
    siblings = same_kind & (slots[:, None] != slots)
    relevance, kinship = np.array(task.relevance), np.array(task.likeness) / 1000

    def best_match(among: Array) -> Array:
        return np.asarray(np.where(among[:, :, None], matches, -1).max(axis=1))

    kind_match = best_match(same_kind)
    kind_leads = kind_match - best_match(~same_kind)
    leads = (matches - best_match(siblings))[slots, kind_match.argmax(axis=1)]
    is_favourite = same_kind & (
        relevance == np.where(same_kind, relevance, -1000).max(axis=1, keepdims=True)
    )
    features = {
        ToolFeature.UNRELIABILITY: np.sqrt([1 - tool.reliability for tool in task.toolbox]),
        ToolFeature.RANK: 1 / (1 + (same_kind & (relevance > relevance[:, None])).sum(axis=1)),
        ToolFeature.SIBLINGS: siblings.sum(axis=1) / 8,
        ToolFeature.CLAUSE_LEAD: np.where(siblings.any(axis=1), _LEAD_SCALE * leads, 1),
        ToolFeature.KIND_LEAD: _LEAD_SCALE * kind_leads.max(axis=1),
        ToolFeature.FAVOURITE_KINSHIP: np.where(is_favourite, kinship, -1).max(axis=1),
        ToolFeature.NEAREST_KINSHIP: np.where(siblings, kinship, 0).max(axis=1),
    }
    columns: Array = np.stack([features[column] for column in sorted(features)], axis=1)
    return np.asarray(columns.clip(-1, 1))


def named_values(request: str) -> dict[str, list[Any]]:
    """Return the JSON values that follow each name in a request, as `limit 10` states a limit."""
    stated: dict[str, list[Any]] = {}
    decoder, at = json.JSONDecoder(), 0
    while found := _STATEMENT.search(request, at):
        at = found.end()
        with contextlib.suppress(ValueError, RecursionError):
            value, end = decoder.raw_decode(request, at)
            # The start of a bare date, time or word is no value.
            if not re.match(r"\w|[-:/.,]\d", request[end : end + 2]):
                stated.setdefault(found[1], []).append(value)
                at = end
    return stated


class _Request:
    """Reads steps beside a task's request, which may state a value with or without its name."""

    def __init__(self, task: Task) -> None:
        self._text, self._named = task.request.casefold(), named_values(task.request)
        found = (quoted or bare for quoted, bare in _LITERAL.findall(self._text))
        self.literals = [*dict.fromkeys(filter(None, found))][:MAX_VALUES]
        slots = reversed(list(enumerate(task.toolbox)))
        self._kinds = {tool.gives: FIRST_KIND + slot for slot, tool in slots}
        self._kinds |= dict.fromkeys(task.given, GIVEN)

    def read(self, step: Step) -> tuple[Any, ...]:
        """Return the step as a row of `wiring_type`."""
        pairs = [*step.inputs.items()][:MAX_NEEDS]
        kinds = [self._kinds.get(name, ABSENT) for pair in pairs for name in pair]
        verdicts = {name: self._verdict(name, value) for name, value in step.arguments.items()}
        passed = set(_words_of(dict(step.arguments)))
        return (
            sum(1 << bit for bit, literal in enumerate(self.literals) if literal in passed),
            [*kinds, *[NONE] * (2 * MAX_NEEDS - len(kinds))],
            len(pairs),
            step.validate,
            any(asked != fed for asked, fed in step.inputs.items()),
            -1 if -1 in verdicts.values() else int(1 in verdicts.values()),
            any(verdict < 1 and name not in self._named for name, verdict in verdicts.items()),
        )

    def _verdict(self, name: str, value: Any) -> int:
        """1 if the request states the value, -1 if not, and 0 if plain words could stand for it."""
        if name in self._named and _as_json(value) in self._named[name]:
            return 1
        words = list(_words_of(value))
        if name in self._named or not all(map(self._mentions, words)):
            return -1
        return int(bool(words))

    def _mentions(self, words: str) -> bool:
        whole = rf"(?<!\w)(?<!\w[.\-]){re.escape(words)}(?![.\-]?\w)"
        return words in self._text and bool(re.search(whole, self._text))


def _words_of(value: Any) -> Iterator[str]:
    """Yield the strings and numbers in a value, as a request would write them."""
    if isinstance(value, list | tuple | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _words_of(part)
    elif not isinstance(value, bool | None) and value != "":
        yield str(value).casefold()


def _as_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _as_json(part) for name, part in value.items()}
    return list(map(_as_json, value)) if isinstance(value, list | tuple) else value
