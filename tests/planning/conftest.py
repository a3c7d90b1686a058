import zlib

import numpy as np
import pytest

from workflowbench.planning.matcher import Calibration, write_matcher
from workflowbench.tools.retrieval import embeddings


@pytest.fixture
def bag_of_words(tmp_path, monkeypatch):
    """Stands in for the embedding model, with a cache of its own."""

    def encode(texts, model):
        vectors = np.zeros((len(texts), 384), np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            for word in text.lower().split():
                vector[zlib.crc32(word.strip(":.").encode()) % 384] += 1
        return vectors

    monkeypatch.setenv("WORKFLOWBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(embeddings, "encode", encode)


@pytest.fixture
def untrained_matcher(tmp_path):
    """The file of a matcher that leaves every vector as it is, and cannot read free text."""
    shapes = {"offsets": (1, 384), "down": (384, 1), "up": (1, 384)}
    weights = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
    weights |= {"keys": np.zeros((1, 16), np.uint8), "rows": np.zeros(1, np.int32)}
    calibration = Calibration(seed=0, plan_weights={}, confidence_weights={}, min_confidence=0)
    write_matcher(tmp_path / "matcher.safetensors", weights, calibration)
    return tmp_path / "matcher.safetensors"
