"""Rebuild the built-in catalog's vectors: ``python -m workflowbench.tools.rebuild_vectors``."""

import io

import numpy as np

from workflowbench.storage import write_atomically
from workflowbench.tools.formats.loading import builtin_catalog
from workflowbench.tools.retrieval.embeddings import SHIPPED_VECTORS, embed, text_key, tool_text
from workflowbench.tools.tool import OPERATIONS
from workflowbench.tools.wordings import builtin_wordings


def shipped_texts() -> list[str]:
    """Every text that the built-in catalog can be asked to embed."""
    catalog = builtin_catalog()
    texts = {*catalog.artifacts.values(), *OPERATIONS, *builtin_wordings().clauses()}
    texts.update(verb for verbs in OPERATIONS.values() for verb in verbs)
    for tool in catalog:
        texts.update([tool_text(tool), *tool.requests])
        texts.update(map(catalog.describe_artifact, [tool.gives, *tool.needs]))
    return sorted(texts)


def main() -> None:
    texts = shipped_texts()
    content = io.BytesIO()
    np.savez_compressed(
        content,
        keys=np.array([list(text_key(text)) for text in texts], np.uint8),
        # Texts that are shipped keep their vectors: another machine or batch could round a
        # component the other way, and so change the suites.
        vectors=embed(texts),
    )
    write_atomically(SHIPPED_VECTORS, content.getvalue())
    print(f"wrote {len(texts)} vectors to {SHIPPED_VECTORS}")  # noqa: T201


if __name__ == "__main__":
    main()
