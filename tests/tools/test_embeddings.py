import json
import math
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays

from workflowbench.errors import WorkflowBenchError
from workflowbench.tools.rebuild_vectors import shipped_texts
from workflowbench.tools.retrieval import embeddings
from workflowbench.tools.retrieval.embeddings import DEFAULT, embed, quantise, similarity


def test_the_built_in_catalog_needs_no_model(encoded):
    assert embed(shipped_texts()).shape == (len(shipped_texts()), 384)
    assert encoded == []


@pytest.mark.slow
def test_the_shipped_vectors_are_the_real_models():
    texts = shipped_texts()
    fresh = quantise(embeddings.encode(texts, DEFAULT))
    assert np.abs(fresh.astype(int) - embed(texts)).max() <= 1


def test_the_cache_is_keyed_by_model_and_text(encoded):
    first = embed(["one two", "three", "one two"])
    assert np.array_equal(embed(["three", "four", "one two"])[[2, 0]], first[:2])
    embed(["three"], "another-model")
    assert encoded == ["three", "one two", "four", "three"]


def test_a_cache_that_cannot_be_used_costs_only_a_warning(encoded, tmp_path, caplog, monkeypatch):
    first = embed(["one two"])
    file = next(tmp_path.rglob("*.sqlite"))
    file.write_bytes(b"no database" * 100)
    assert np.array_equal(embed(["one two"]), first)
    monkeypatch.setenv("WORKFLOWBENCH_CACHE", str(file))
    assert np.array_equal(embed(["one two"]), first)
    assert caplog.text.count("Going on without saving vectors") == 2


def test_a_folder_is_known_by_its_content(encoded, tmp_path):
    pooling = tmp_path / "model/1_Pooling/config.json"
    pooling.parent.mkdir(parents=True)
    pooling.write_text("mean")
    embed(["one"], str(tmp_path / "model"))
    embed(["one"], str(shutil.copytree(tmp_path / "model", tmp_path / "copy")))
    assert encoded == ["one"]
    pooling.write_text("max")
    embed(["one"], str(tmp_path / "model"))
    assert encoded == ["one"] * 2


@given(arrays(np.int8, (2, 24)))
def test_similarity_is_the_cosine_in_exact_arithmetic(vectors):
    a, b = vectors.tolist()
    lengths = math.sqrt(sum(x * x for x in a) * sum(y * y for y in b))
    dot = sum(x * y for x, y in zip(a, b, strict=True))
    assert similarity(vectors[:1], vectors[1:])[0, 0] == round(1000 * dot / max(lengths, 1))


@pytest.fixture
def serve(monkeypatch):
    """An embeddings endpoint on the loopback, which answers with `reply(texts)`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
            body = json.dumps(self.server.reply(texts)).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.delenv("OPENAI_API_KEY", raising=False)
        yield lambda reply: setattr(server, "reply", reply)
        server.shutdown()


def test_openai_vectors_are_matched_to_their_texts(serve):
    def backwards(texts):
        rows = [{"index": at, "embedding": [len(text), 4]} for at, text in enumerate(texts)]
        return {"data": rows[::-1]}

    serve(backwards)
    assert embed(["12345678", "1"], "openai:small").tolist() == [[127, 64], [32, 127]]


def test_another_model_served_under_the_same_name_gives_its_own_vectors(serve):
    asked = []

    def always(vector):
        def reply(texts):
            asked.extend(texts)
            return {"data": [{"index": at, "embedding": vector} for at in range(len(texts))]}

        return reply

    for vector in ([127, 0], [0, 127], [127, 0]):
        serve(always(vector))
        assert embed(["one"], "openai:small").tolist() == [vector]
    assert asked.count("one") == 2


def test_a_reply_without_vectors_is_an_error(serve):
    serve(lambda texts: {"data": []})
    with pytest.raises(WorkflowBenchError, match="lacks a vector"):
        embed(["one"], "openai:small")


def test_openai_needs_a_key_or_a_server(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    with pytest.raises(WorkflowBenchError, match="OPENAI_API_KEY"):
        embed(["one"], "openai:small")
