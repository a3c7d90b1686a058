"""A request, read into its clauses, the artifacts at hand and the values that it states."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from workflowbench.errors import WorkflowBenchError
from workflowbench.planning.matcher import Matcher, Span, cosines, log_odds
from workflowbench.planning.values import QUANTITY, Mention
from workflowbench.tools.catalog import Catalog
from workflowbench.tools.retrieval.embeddings import Vectors
from workflowbench.workflows.task import Task

if TYPE_CHECKING:
    from workflowbench.planning.library import Library

MAX_CHARACTERS = 4000
MAX_CLAUSES = 12

_LEAST_GIVEN = -2  # the log-odds at which words are taken to name an artifact
_HAVING = re.compile(r"\b(?:(?:you|i|we) (?:already )?have|given) ", re.IGNORECASE)
_LEAST_FORBIDDEN = -2  # the same, for "do not" and a tool
# An order, and not a description: "the ones that do not match" forbids nothing.
_PROHIBITION = re.compile(
    r"(?:(?:^|(?<=[,.;:!?] )|\b(?:and|but|please|just) )(?:do not|don['’]?t|never|no need to)"  # noqa: RUF001
    r"|\bwithout(?= \w{3,}ing\b)) (\w.*?)(?=[,.;:!?](?: |$)| but | and then |$)",
    re.IGNORECASE,
)
_QUOTATION = re.compile(r'"[^"]*"|“[^”]*”')


class RequestDeclinedError(WorkflowBenchError):
    """The planner is not sure enough that any plan does what was asked.

    Attributes:
        confidence: The probability that the planner's best plan is right.
        uncovered: The parts of the request that no step covers. If every part is covered, the
            one that the planner is least sure of.
        readings: The closest plans, best first, each as the names of its tools.
    """

    confidence: float = 0.0
    uncovered: tuple[str, ...] = ()
    readings: tuple[tuple[str, ...], ...] = ()


@dataclass(frozen=True)
class PlanRequest:
    """All of it is said in `text`, but for the `assumed` among the artifacts that are `given`.

    Attributes:
        values: Those that are stated by their parameter's name.
        mentions: Those that are stated in ordinary words.
        spans: The clauses as the matcher found them, if it read the request from free text.
        unread: Each stretch of words that is in no clause, with the chance that it asks something.
        forbidden: Each capability that is ruled out, with the words that do so.
    """

    text: str
    clauses: tuple[str, ...]
    given: tuple[str, ...] = ()
    values: Mapping[str, Any] = field(default_factory=dict)
    assumed: tuple[str, ...] = ()
    mentions: tuple[Mention, ...] = ()
    spans: tuple[Span, ...] = ()
    unread: tuple[tuple[str, float], ...] = ()
    forbidden: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, task: Task) -> Self:
        return cls(task.request, task.clauses or (task.request,), task.given, task.values)


def parse_request(text: str, library: "Library") -> PlanRequest:
    """Read free text with the library's matcher.

    What no tool gives can only come from the user, and is assumed.
    """
    catalog, matcher = library.catalog, library.matcher
    assert matcher is not None
    if len(text) > MAX_CHARACTERS:
        raise WorkflowBenchError(f"the request is longer than {MAX_CHARACTERS:,} characters")
    rest, values = _take_values(text, library)
    rest, given = _take_given(rest, catalog)
    rest = re.sub(r"^\W+ |(?<=[.!?]) \.(?!\S)", "", " ".join(rest.split()))
    if not re.search(r"\w", rest):
        raise WorkflowBenchError("the request asks for nothing")
    spans, words = matcher.read(rest, library.vectors)
    forbidden = _ruled_out(rest, library)
    spans = [span for span in spans if span.kind == "off" or not _is_within(span, forbidden)]
    clauses = [span for span in spans if span.kind == "clause"]
    for span in spans:
        if span.kind == "given":
            if named := _artifacts_in(rest[span.start : span.end], span.vector, catalog, matcher):
                given |= named
            else:  # it is still a part of the request, which some step should cover
                clauses.append(span)
    if len(clauses) > MAX_CLAUSES:
        raise WorkflowBenchError(f"the request asks for more than {MAX_CLAUSES} things; split it")
    if forbidden and not clauses:
        raise RequestDeclinedError("the request says only what is not to be done")
    clauses = clauses or [Span("clause", 0, len(rest), matcher.embed([rest]).astype(np.float32))]
    assumed = {need for tool in catalog for need in tool.needs if not catalog.givers(need)} - given
    return PlanRequest(
        text,
        tuple(rest[span.start : span.end].strip(",.;:!?") or "?" for span in clauses),
        tuple(sorted(given | assumed)),
        values,
        tuple(sorted(assumed)),
        _mentions(rest, spans, clauses),
        tuple(clauses),
        _unread(rest, words, [*spans, *clauses]),
        {capability: rest[a:b].strip() for (a, b), capability in forbidden.items()},
    )


def _mentions(text: str, spans: list[Span], clauses: list[Span]) -> tuple[Mention, ...]:
    """A quotation or a quantity is one value, however much of it was tagged."""
    found: dict[tuple[int, int], Mention] = {}
    wholes = [each.span() for pattern in (_QUOTATION, QUANTITY) for each in pattern.finditer(text)]
    for span in spans:
        if span.kind not in ("clause", "given"):
            around = [(a, b) for a, b in wholes if a < span.end and span.start < b]
            # A span ends with its word's punctuation, which is no part of what it states.
            tagged = (span.start, span.start + len(text[span.start : span.end].rstrip(".,;:!?")))
            start, end = min(a for a, _ in [tagged, *around]), max(b for _, b in [tagged, *around])
            before = "".join(text[:start].lower().split()[-1:])
            clause = int(np.argmin([max(c.start - end + 2, start - c.end, 0) for c in clauses]))
            mention = Mention(text[start:end], span.vector, span.kind, before, clause, span.chance)
            if start < end:
                found.setdefault((start, end), mention)
    return tuple(found.values())


def _is_within(span: Span, stretches: Iterable[tuple[int, int]]) -> bool:
    return any(start <= (span.start + span.end) / 2 < end for start, end in stretches)


def _ruled_out(text: str, library: "Library") -> dict[tuple[int, int], str]:
    """Each stretch that forbids what some tool does, with that tool's capability."""
    found = {}
    for stretch in _PROHIBITION.finditer(text):
        odds = log_odds(cosines(library.vectors, library.embed([stretch[1]])))[:, 0]
        if odds.max() > _LEAST_FORBIDDEN:
            found[stretch.span()] = library.tools[odds.argmax()].capability
    return found


def _unread(
    text: str, words: list[tuple[tuple[int, int], float]], spans: list[Span]
) -> tuple[tuple[str, float], ...]:
    stretches: list[list[tuple[str, float]]] = [[]]
    for (start, end), outside in words:
        if any(span.start <= start < span.end for span in spans):
            stretches.append([])
        else:
            stretches[-1].append((text[start:end], 1 - outside))
    return tuple(
        (" ".join(word for word, _ in each), max(chance for _, chance in each))
        for each in stretches
        if each
    )


def _take_values(text: str, library: "Library") -> tuple[str, dict[str, Any]]:
    """`name "value"` and `name=5` state a parameter, as JSON."""
    taken = [p for tool in library.tools for p in library.parameters_of(tool)]
    parameters = {p.name for p in taken}
    values, kept, end = {}, [], 0
    for found in re.finditer(r'(\w+)(\s*[=:]\s*|\s+)(?=["\[{\d-]|true\b|false\b)', text):
        if found[1] in parameters and found.start() >= end:
            try:
                value, stop = json.JSONDecoder().raw_decode(text, found.end())
            except (ValueError, RecursionError):
                continue
            # "Since 3 March" and "since 2025-03-03" begin like a number, and are ordinary words.
            is_whole = not re.match(r"[\w/:%-]|,\d", text[stop : stop + 2])
            if is_whole and any(
                p.name == found[1] and (not p.type or p.admits(value)) for p in taken
            ):
                kept.append(text[end : found.start()])
                values[found[1]], end = value, stop
    rest = "\0".join([*kept, text[end:]])
    lists = r"(?:\b(?:use|using|with) )?\0(?:(?:,|,? and) \0)*"
    return re.sub(lists, "", rest, flags=re.IGNORECASE), values


def _names(catalog: Catalog) -> dict[str, str]:
    """Each way to name an artifact exactly, longest first."""
    names: dict[str, str] = {}
    for name in sorted({name for tool in catalog for name in (tool.gives, *tool.needs)}):
        described = re.sub(r"^(?:an?|the) ", "", catalog.describe_artifact(name).lower())
        names |= dict.fromkeys([name.lower(), name.replace("_", " ").lower(), described], name)
    return dict(sorted(names.items(), key=lambda pair: -len(pair[0])))


def _take_given(text: str, catalog: Catalog) -> tuple[str, set[str]]:
    """Take "you have" or "given", and the artifacts that are named exactly right after it."""
    names, given = _names(catalog), set()
    one = rf"(?:(?:an?|the) )?({'|'.join(map(re.escape, names))})(?=[.,;]|$| and )"
    listed = re.compile(rf"(?:,? and |, )?{one}", re.IGNORECASE)
    for having in reversed(list(_HAVING.finditer(text))):
        end = having.end()
        while item := listed.match(text, end):
            given.add(names[item[1].lower()])
            end = item.end()
        if end > having.end():
            text = text[: having.start()] + text[end:].lstrip(".,; ")
    return text, given


def _artifacts_in(words: str, vector: Vectors, catalog: Catalog, matcher: Matcher) -> set[str]:
    rest, named = _take_given(f"given {words}", catalog)
    if named and not rest:
        return named
    artifacts = sorted(set(_names(catalog).values()))
    described = matcher.embed(map(catalog.describe_artifact, artifacts))
    odds = log_odds(cosines(described, vector[None]))[:, 0]
    return named | ({artifacts[odds.argmax()]} if odds.max() > _LEAST_GIVEN else set())
