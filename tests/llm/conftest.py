import contextlib
import json

import pytest

from tests.llm.loopback import Server
from workflowbench.llm import load_model

VENDORS_VARIABLES = (
    *("OPENAI_API_KEY", "OPENAI_BASE_URL", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"),
    *("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL"),
)


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch, tmp_path):
    monkeypatch.setenv("WORKFLOWBENCH_CACHE", str(tmp_path / "cache"))
    for name in (*VENDORS_VARIABLES, "WORKFLOWBENCH_MODELS"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def serve():
    with contextlib.ExitStack() as servers:
        yield lambda *script: servers.enter_context(Server(*script))


@pytest.fixture
def model_at(tmp_path):
    """Load a model from a models file with an endpoint at each server, named a, b and so on."""
    made = []

    def load(*servers, endpoint=None, model=None, file=None, **options):
        endpoints = [
            {"model": "openai:m", "base_url": server.url, "name": name, **(endpoint or {})}
            for name, server in zip("abc", servers, strict=False)
        ]
        document = {"models": {"mine": {"endpoints": endpoints, **(model or {})}}, **(file or {})}
        (tmp_path / "models.json").write_text(json.dumps(document))
        made.append(load_model("mine", tmp_path / "models.json", **options))
        return made[-1]

    yield load
    for model in made:
        model.close()
