"""Texts as vectors of small integers, so that similarities are exact on every machine.

A model's library is imported only when a text has to be encoded.
"""

import contextlib
import functools
import hashlib
import logging
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workflowbench.errors import WorkflowBenchError
from workflowbench.storage import cache_folder, folder_digest
from workflowbench.tools import BUILTIN_FOLDER
from workflowbench.tools.tool import Tool, in_words

DEFAULT = "sentence-transformers/all-MiniLM-L6-v2"
SHIPPED_VECTORS = BUILTIN_FOLDER / "vectors.npz"

Vectors = NDArray[np.int8]

_TEXTS_BETWEEN_SAVES = 512
_FINGERPRINT_TEXT = "Which model is behind this name today?"

_log = logging.getLogger(__name__)

_OPENAI = "openai:"
_OPENAI_TIMEOUT_SECONDS = 60
_OPENAI_BATCH = 128
# OpenAI's models refuse a text of more than 8,192 tokens, where local ones cut it short.
_OPENAI_MAX_CHARACTERS = 8000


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
    return np.asarray(np.rint(1000 * (left @ right.T) / np.maximum(lengths, 1)), np.int32)


def quantise(vectors: NDArray[np.floating]) -> Vectors:
    """Round each row to int8, using the whole range."""
    largest = np.abs(vectors).max(axis=1, keepdims=True)
    return np.asarray(np.rint(127 * vectors / np.where(largest, largest, 1)), np.int8)


def text_key(text: str) -> bytes:
    """What vectors are stored under, so that the cache holds no one's words."""
    return hashlib.sha256(text.encode(errors="surrogatepass")).digest()[:16]


@functools.cache
def _shipped() -> dict[bytes, Vectors]:
    with np.load(SHIPPED_VECTORS, allow_pickle=False) as file:
        return dict(zip(map(bytes, file["keys"]), file["vectors"], strict=True))


def _cached_or_encoded(keys: dict[str, bytes], model: str) -> dict[str, Vectors]:
    identity = _identity(model)
    if _is_served(model):
        fingerprint = quantise(encode([_FINGERPRINT_TEXT], model))
        identity += " " + hashlib.sha256(fingerprint.tobytes()).hexdigest()[:32]
    found: dict[str, Vectors] = {}
    with contextlib.suppress(sqlite3.Error, OSError), _cache() as cache:  # saving will warn
        for text, key in keys.items():
            query = "SELECT vector FROM vectors WHERE model = ? AND text = ?"
            if row := cache.execute(query, (identity, key)).fetchone():
                found[text] = np.frombuffer(row[0], np.int8)
    # Texts of like length share a batch, which saves padding.
    missing = sorted((text for text in keys if text not in found), key=len)
    for start in range(0, len(missing), _TEXTS_BETWEEN_SAVES):
        batch = missing[start : start + _TEXTS_BETWEEN_SAVES]
        vectors = dict(zip(batch, quantise(encode(batch, model)), strict=True))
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


def _identity(model: str) -> str:
    """What a model's vectors are cached under. A folder is known by its content."""
    if model.startswith(_OPENAI):
        return f"{model} {os.environ.get('OPENAI_BASE_URL', '')}".strip()
    return f"folder {folder_digest(Path(model), '**/*')}" if Path(model).is_dir() else model


def _is_served(model: str) -> bool:
    """Whether the model is on the user's own server, where any weights may stand behind a name."""
    return model.startswith(_OPENAI) and bool(os.environ.get("OPENAI_BASE_URL"))


def encode(texts: Sequence[str], model: str) -> NDArray[np.float32]:
    """The model's own vectors, with no cache."""
    # Half of a surrogate pair, which JSON can spell, is refused by tokenizers and servers.
    texts = [text.encode(errors="replace").decode() for text in texts]
    if model.startswith(_OPENAI):
        return _encode_remotely(texts, model)
    return np.asarray(local_model(model).encode(texts, show_progress_bar=False), np.float32)


def local_model(model: str) -> Any:
    """The `SentenceTransformer` of this name or folder, which all its users share."""
    return _local_model(model, _identity(model))


@functools.lru_cache(maxsize=4)
def _local_model(model: str, identity: str) -> Any:
    """`identity` is here so that a folder that has changed is loaded again."""
    from sentence_transformers import SentenceTransformer
    from transformers.utils import logging

    bars_were_on = logging.is_progress_bar_enabled()
    try:
        logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        # A model that is already here must not wait on the network.
        return SentenceTransformer(model, device="cpu", local_files_only=True)
    except (OSError, ValueError):
        pass
    finally:
        if bars_were_on:
            logging.enable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        return SentenceTransformer(model, device="cpu")
    except (OSError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise WorkflowBenchError(f"cannot load the embedding model {model!r}: {cause}") from error


def _encode_remotely(texts: Sequence[str], model: str) -> NDArray[np.float32]:
    import openai

    key = os.environ.get("OPENAI_API_KEY")
    if not key and not os.environ.get("OPENAI_BASE_URL"):
        raise WorkflowBenchError(f"{model} needs OPENAI_API_KEY, or OPENAI_BASE_URL for a server")
    rows: list[list[float]] = []
    try:
        with openai.OpenAI(api_key=key or "none", timeout=_OPENAI_TIMEOUT_SECONDS) as client:
            for start in range(0, len(texts), _OPENAI_BATCH):
                batch = texts[start : start + _OPENAI_BATCH]
                reply = client.embeddings.create(
                    model=model.removeprefix(_OPENAI),
                    input=[text[:_OPENAI_MAX_CHARACTERS] or " " for text in batch],
                    encoding_format="float",
                )
                by_position = {item.index: item.embedding for item in reply.data}
                rows += [by_position[position] for position in range(len(batch))]
        vectors = np.array(rows, np.float32)
    except openai.OpenAIError as error:
        raise WorkflowBenchError(f"{model}: {' '.join(str(error).split()):.300}") from error
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise WorkflowBenchError(f"{model}: the reply lacks a vector for each text") from error
    if vectors.ndim != 2 or not vectors.size or not np.isfinite(vectors).all():
        raise WorkflowBenchError(f"{model}: the reply lacks a vector for each text")
    return vectors
