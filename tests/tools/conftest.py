import json
import zlib

import numpy as np
import pytest
import yaml

from tests.public_data import DATA, MISSING
from workflowbench.tools.retrieval import embeddings


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WORKFLOWBENCH_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def encoded(monkeypatch):
    """Stands a bag of words in for the model, and lists the texts that reach it."""
    seen = []

    def encode(texts, model):
        seen.extend(texts)
        vectors = np.zeros((len(texts), 384), np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            for word in text.lower().split():
                vector[zlib.crc32(word.strip(":.").encode(errors="replace")) % 384] += 1
        return vectors

    monkeypatch.setattr(embeddings, "encode", encode)
    return seen


@pytest.fixture
def write(tmp_path):
    """Saves text, bytes or a document under a name, and gives its path."""

    def save(name, content):
        if not isinstance(content, str | bytes):
            is_yaml = name.endswith(".yaml")
            content = yaml.safe_dump(content) if is_yaml else json.dumps(content, indent=1)
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def data():
    if not DATA.is_dir():
        pytest.skip(MISSING)
    return DATA
