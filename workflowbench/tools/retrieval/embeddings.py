"""Texts as vectors of small integers, so that similarities are exact on every machine."""

import contextlib
import functools
import hashlib
import logging
import sqlite3
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from workflowbench.errors import WorkflowBenchError
from workflowbench.storage import cache_folder
from workflowbench.tools import BUILTIN_FOLDER
from workflowbench.tools.retrieval import encoders
from workflowbench.tools.tool import Tool, in_words

DEFAULT = "sentence-transformers/all-MiniLM-L6-v2"
SHIPPED_VECTORS = BUILTIN_FOLDER / "vectors.npz"

Vectors = NDArray[np.int8]

_TEXTS_BETWEEN_SAVES = 512
_FINGERPRINT_TEXT = "Which model is behind this name today?"

_log = logging.getLogger(__name__)


def tool_text(tool: Tool) -> str:
    """The text that stands for a tool."""
    return f"{in_words(tool.name)}: {tool.description}"


def embed(texts: Iterable[str], model: str = DEFAULT) -> Vectors:
    """One row for each text: its direction, scaled so that the largest component is 127.

    `model` is a sentence-transformers name or folder, or ``openai:NAME``. It is loaded or called
    only for texts that are neither among the shipped vectors nor in the disk cache.
    """
    if isinstance(texts, str):
        raise WorkflowBenchError("embed takes a list of texts, not one text")
    texts = list(texts)
    keys = {text: text_key(text) for text in texts}
    shipped = _shipped() if model == DEFAULT else {}
    found = {text: shipped[key] for text, key in keys.items() if key in shipped}
    if missing := {text: key for text, key in keys.items() if text not in found}:
        found |= _cached_or_encoded(missing, model)
    if not texts:
        return np.zeros((0, len(next(iter(shipped.values()), ()))), np.int8)
    return np.stack([found[text] for text in texts])


def similarity(a: Vectors, b: Vectors) -> NDArray[np.int32]:
    """The cosine of each row of `a` with each row of `b`, in thousandths.

    Sums of products of small integers are exact in float64 in any order, and IEEE 754 fixes the
    result of the one root and one division that follow, so no machine or BLAS gives another answer.
    """
    left, right = np.asarray(a, np.float64), np.asarray(b, np.float64)
    if not len(left) or not len(right):
        return np.zeros((len(left), len(right)), np.int32)
    lengths = np.sqrt(np.outer((left * left).sum(axis=1), (right * right).sum(axis=1)))
    scores: NDArray[np.int32] = np.rint(1000 * (left @ right.T) / np.maximum(lengths, 1)).astype(
        np.int32
    )
    return scores


def quantise(vectors: NDArray[np.floating]) -> Vectors:
    """Round each row to int8, using the whole range."""
    largest = np.abs(vectors).max(axis=1, keepdims=True)
    rounded: Vectors = np.rint(127 * vectors / np.where(largest, largest, 1)).astype(np.int8)
    return rounded


def text_key(text: str) -> bytes:
    """What vectors are stored under, so that the cache holds no one's words."""
    return hashlib.sha256(text.encode(errors="surrogatepass")).digest()[:16]


@functools.cache
def _shipped() -> dict[bytes, Vectors]:
    with np.load(SHIPPED_VECTORS, allow_pickle=False) as file:
        return dict(zip(map(bytes, file["keys"]), file["vectors"], strict=True))


def _cached_or_encoded(keys: dict[str, bytes], model: str) -> dict[str, Vectors]:
    identity = encoders.identity(model)
    if encoders.is_served(model):
        fingerprint = quantise(encoders.encode([_FINGERPRINT_TEXT], model))
        identity += " " + hashlib.sha256(fingerprint.tobytes()).hexdigest()[:32]
    found: dict[str, Vectors] = {}
    with contextlib.suppress(sqlite3.Error, OSError), _cache() as cache:  # saving will warn
        for text, key in keys.items():
            query = "SELECT vector FROM vectors WHERE model = ? AND text = ?"
            if row := cache.execute(query, (identity, key)).fetchone():
                found[text] = np.frombuffer(row[0], np.int8)
    # Texts of like length share a batch, which saves padding.
    missing = sorted((text for text in keys if text not in found), key=len)
    for batch in _batches(missing):
        vectors = dict(zip(batch, quantise(encoders.encode(batch, model)), strict=True))
        _save([(identity, keys[text], row.tobytes()) for text, row in vectors.items()])
        found |= vectors
    return found


def _save(rows: Sequence[tuple[str, bytes, bytes]]) -> None:
    try:
        with _cache() as cache, cache:
            cache.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", rows)
    except (sqlite3.Error, OSError) as error:
        _warn_once(f"Going on without saving vectors in {cache_folder('embeddings')}: {error}")


@functools.cache
def _warn_once(message: str) -> None:
    _log.warning("%s", message)


def _batches(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    for start in range(0, len(texts), _TEXTS_BETWEEN_SAVES):
        yield texts[start : start + _TEXTS_BETWEEN_SAVES]


@contextlib.contextmanager
def _cache() -> Iterator[sqlite3.Connection]:
    path = cache_folder("embeddings") / "vectors-v1.sqlite"
    path.parent.mkdir(parents=True, exist_ok=True)
    with contextlib.closing(sqlite3.connect(path, timeout=60)) as connection:
        connection.execute(
            "CREATE TABLE IF NOT EXISTS vectors "
            "(model TEXT, text BLOB, vector BLOB, PRIMARY KEY (model, text))"
        )
        yield connection
