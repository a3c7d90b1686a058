"""Rebuild the built-in catalog's vectors: ``python -m workflowbench.tools.rebuild_vectors``."""

import io

import numpy as np

from workflowbench.storage import write_atomically
from workflowbench.tools.formats.loading import builtin_catalog
from workflowbench.tools.retrieval.embeddings import (
    DEFAULT,
    SHIPPED_VECTORS,
    encode,
    quantise,
    text_key,
    tool_text,
)
from workflowbench.tools.tool import OPERATIONS


def shipped_texts() -> list[str]:
    """Every text that the built-in catalog can be asked to embed."""
    catalog = builtin_catalog()
    texts = {*catalog.artifacts.values(), *OPERATIONS}
    texts.update(verb for verbs in OPERATIONS.values() for verb in verbs)
    for tool in catalog:
        texts.update([tool_text(tool), *tool.requests])
        texts.update(map(catalog.describe_artifact, [tool.gives, *tool.needs]))
    return sorted(texts)


def main() -> None:
    texts = shipped_texts()
    content = io.BytesIO()
    np.savez(
        content,
        keys=np.array([list(text_key(text)) for text in texts], np.uint8),
        vectors=quantise(encode(texts, DEFAULT)),
    )
    write_atomically(SHIPPED_VECTORS, content.getvalue())
    print(f"wrote {len(texts)} vectors to {SHIPPED_VECTORS}")  # noqa: T201


if __name__ == "__main__":
    main()
