"""The trained matcher. It finds a request's clauses and values, and says which tools they fit.

It is small networks on top of the embedding model: an adapter of whole texts' vectors, with an
offset for each description that it was trained on, and a network of words. Only the last needs the
model itself, or torch.
"""

import functools
import json
import os
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save
from scipy.special import softmax

from workflowbench.documents import validate
from workflowbench.errors import WorkflowBenchError, check_choice, check_version
from workflowbench.storage import write_atomically
from workflowbench.tensors import read_tensors
from workflowbench.tools.retrieval.embeddings import Vectors, embed, quantise, similarity, text_key
from workflowbench.tools.tool import Parameter, in_words

if TYPE_CHECKING:
    from workflowbench.planning.encoder import WordNetwork

FORMAT_VERSION = 1
SHIPPED_MATCHER = Path(__file__).with_name("matcher.safetensors")

# It is trained so that SCALE × (cosine − EVEN) is the log-odds of a match.
SCALE, EVEN = 20, 0.4

_KEY = "workflowbench.matcher"
_WORDS = "words."
# In placing the borders between clauses, the weight of a word's meaning beside its tags, and the
# most that one word can cost a meaning.
_MEANING_WEIGHT, _MOST_DISSENT = 0.5, 3.0
# Doubtful values are kept, since the plan's parameters decide on them; doubtful clauses are not.
_OUTSIDE_BIAS = (1.5, -2.0)
_UNMARKED_COST, _LONGEST_SPAN = 2.0, 40
_CHARACTERS_AT_ONCE = 500  # they cannot make more tokens than the model takes

Floats = NDArray[np.float32]


def parameter_text(parameter: Parameter) -> str:
    """The text that stands for a parameter."""
    return f"{in_words(parameter.name)}: {parameter.description}"


def log_odds(cosines: NDArray[Any]) -> Floats:
    return np.asarray(SCALE * (cosines - EVEN), np.float32)


def cosines(a: Vectors, b: Vectors) -> Floats:
    return similarity(a, b).astype(np.float32) / np.float32(1000)


class Calibration(BaseModel):
    """What was fitted on validation: the weights of a plan's score, and of the confidence in it."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    format_version: int = FORMAT_VERSION
    seed: int
    plan_weights: dict[str, float]
    confidence_weights: dict[str, float]
    min_confidence: float


@dataclass(frozen=True, eq=False)
class Span:
    """Words of a request that are a "clause", name a "given" artifact, or state a "value".

    Two kinds of value are told apart: a switch turned "off", and one too "vague" to copy ("me").
    """

    kind: str
    start: int
    end: int
    words: Floats  # each one's vector, in its context
    chance: float = 1.0  # that any of them is of this kind

    @property
    def vector(self) -> Vectors:
        return np.asarray(quantise(self.words.sum(axis=0, keepdims=True))[0])


class Matcher:
    def __init__(self, path: Path = SHIPPED_MATCHER) -> None:
        self.path = path
        found, tensors = read_tensors(path, _KEY, "np")
        if check_version(found, FORMAT_VERSION, path) is None:
            raise WorkflowBenchError(f"{path} does not hold a matcher")
        self.calibration = validate(Calibration, found, str(path))
        if lacking := {"keys", "rows", "offsets", "down", "up"} - tensors.keys():
            raise WorkflowBenchError(f"{path} lacks the matcher's {min(lacking)}")
        self.weights = tensors
        self._rows = dict(zip(map(bytes, tensors["keys"]), tensors["rows"].tolist(), strict=True))
        self._adapter = [tensors[name].astype(np.float64) for name in ("down", "up", "offsets")]

    def __reduce__(self) -> tuple[Any, ...]:
        return load_matcher, (self.path,)

    @functools.cached_property
    def _network(self) -> "WordNetwork":
        from workflowbench.planning.encoder import WordNetwork

        own = {n.removeprefix(_WORDS): w for n, w in self.weights.items() if n.startswith(_WORDS)}
        return WordNetwork.trained(own)

    def knows(self, text: str) -> bool:
        """Whether it was trained on this description."""
        return text_key(text) in self._rows

    def embed(self, texts: Iterable[str]) -> Vectors:
        """One row for each clause, tool, parameter or artifact, as `embeddings.embed` gives."""
        texts, (down, up, offsets) = list(texts), self._adapter
        plain = embed(texts).astype(np.float64)
        plain /= np.linalg.norm(plain, axis=1, keepdims=True).clip(min=1)
        own = offsets[[self._rows.get(text_key(text), 0) for text in texts]]
        return quantise(plain + (plain @ down).clip(min=0) @ up + own)

    def apart(self, clauses: Iterable[str]) -> Vectors:
        """One row for each clause, from the word network and with no context."""
        from workflowbench.planning.encoder import word_features

        features = word_features(list(clauses))
        words = self._network(features)[1][0].split(list(map(len, features)))
        return quantise(np.stack([each.sum(dim=0).numpy() for each in words]))

    def read(
        self, text: str, tools: Vectors
    ) -> tuple[list[Span], list[tuple[tuple[int, int], float]]]:
        """Return the text's spans, and each word's place with the chance that it is in no clause.

        A clause also ends where its words turn from one of the `tools` to another.
        """
        from workflowbench.planning.encoder import SPAN_TAGS, VALUE_TAGS, WORD, word_features

        pieces = textwrap.wrap(
            text, _CHARACTERS_AT_ONCE, break_long_words=False, break_on_hyphens=False
        )
        logits, vectors = ([t.numpy() for t in own] for own in self._network(word_features(pieces)))
        chances = [softmax(layer, axis=1) for layer in logits]
        places = [word.span() for word in WORD.finditer(text)]
        odds = np.pad(log_odds(cosines(quantise(vectors[0]), tools)), [(0, 0), (0, 1)])
        dissent = (odds - odds.max(axis=1, keepdims=True)).clip(min=-_MOST_DISSENT)
        meanings = [_MEANING_WEIGHT * dissent, np.zeros((len(places), 1))]
        spans = []
        for kinds, layer, own, meant, bias in zip(
            (SPAN_TAGS, VALUE_TAGS), chances, vectors, meanings, _OUTSIDE_BIAS, strict=True
        ):
            by_kind = layer[:, 1::2] + layer[:, 2::2]
            for first, stop in _segments(layer, meant, bias):
                kind = by_kind[first:stop].sum(axis=0).argmax()
                start, end, chance = (
                    places[first][0],
                    places[stop - 1][1],
                    by_kind[first:stop, kind],
                )
                spans.append(Span(kinds[kind], start, end, own[first:stop], float(chance.max())))
        outside = 1 - (1 - chances[0][:, 0]) * chances[1][:, 0]
        return spans, list(zip(places, outside.tolist(), strict=True))


def _segments(chances: Floats, meanings: NDArray[Any], bias: float) -> Iterator[tuple[int, int]]:
    """The first word and the end of each span in one layer of tags, by Viterbi's algorithm.

    `meanings` has each word's log-likelihood for each thing that a span can mean, and `bias`
    is added to that of being in no span.
    """
    outside, begins, goes_on = (
        np.log(chances[:, part].sum(axis=1) + 1e-9)
        for part in (slice(1), slice(1, None, 2), slice(2, None, 2))
    )
    totals = np.pad(np.cumsum(meanings, axis=0), [(1, 0), (0, 0)])
    best, firsts = [0.0], list[int | None]()
    for stop in range(1, len(chances) + 1):
        starts = range(max(0, stop - _LONGEST_SPAN), stop)
        scores = (totals[stop] - totals[starts.start : stop]).max(axis=1) + [
            # A span may lack its tag of beginning, or a doubtful first word would lose it whole.
            best[at] + max(begins[at], goes_on[at] - _UNMARKED_COST) + goes_on[at + 1 : stop].sum()
            for at in starts
        ]
        alone = best[-1] + outside[stop - 1] + bias
        best.append(max(alone, scores.max()))
        firsts.append(None if alone >= scores.max() else starts[scores.argmax()])
    found, stop = [], len(chances)
    while stop:
        if (first := firsts[stop - 1]) is not None:
            found.append((first, stop))
        stop = stop - 1 if first is None else first
    return reversed(found)


@functools.lru_cache(maxsize=4)
def load_matcher(path: Path = SHIPPED_MATCHER) -> Matcher:
    return Matcher(path)


def named_matcher(name: str) -> Matcher | None:
    """The shipped matcher for "trained", and for "cosine" none: the embedding model as it comes."""
    check_choice("matcher", name, ["cosine", "trained"])
    return load_matcher() if name == "trained" else None


def is_matcher_file(path: str | os.PathLike[str]) -> bool:
    try:
        with safe_open(os.fspath(path), "np") as file:
            return _KEY in (file.metadata() or {})
    except (SafetensorError, OSError):
        return False


def write_matcher(
    path: Path, weights: Mapping[str, NDArray[Any]], calibration: Calibration
) -> None:
    write_atomically(path, save(dict(weights), {_KEY: json.dumps(calibration.model_dump())}))
