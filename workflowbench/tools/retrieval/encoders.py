"""The models behind embeddings. Each library is imported only when a text has to be encoded."""

import functools
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workflowbench.errors import WorkflowBenchError
from workflowbench.storage import folder_digest

_OPENAI = "openai:"
_OPENAI_TIMEOUT_SECONDS = 60
_OPENAI_BATCH = 128
# OpenAI's models refuse a text of more than 8,192 tokens, where local ones cut it short.
_OPENAI_MAX_CHARACTERS = 8000


def identity(model: str) -> str:
    """What a model's vectors are cached under. A folder is known by its content."""
    if model.startswith(_OPENAI):
        return f"{model} {os.environ.get('OPENAI_BASE_URL', '')}".strip()
    return f"folder {folder_digest(Path(model), '**/*')}" if Path(model).is_dir() else model


def is_served(model: str) -> bool:
    """Whether the model is on the user's own server, where any weights may stand behind a name."""
    return model.startswith(_OPENAI) and bool(os.environ.get("OPENAI_BASE_URL"))


def encode(texts: Sequence[str], model: str) -> NDArray[np.float32]:
    """The model's own vectors, with no cache."""
    # Half of a surrogate pair, which JSON can spell, is refused by tokenizers and servers.
    texts = [text.encode(errors="replace").decode() for text in texts]
    if model.startswith(_OPENAI):
        return _encode_remotely(texts, model)
    encoder = _local_model(model, identity(model))
    return np.asarray(encoder.encode(texts, show_progress_bar=False), np.float32)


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
