import json

import pytest

from tests.llm.conftest import serve  # noqa: F401
from workflowbench.evaluation.suite import load_suite


@pytest.fixture(autouse=True)
def _no_provider(monkeypatch, tmp_path):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "WORKFLOWBENCH_MODELS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def suite_file(tmp_path_factory):
    """Four tasks, with the clean plan and with a flawed one."""
    path = tmp_path_factory.mktemp("suite") / "four.json"
    plans = {"conditions": ["clean", "parameter_error"], "severities": ["light"]}
    path.write_text(json.dumps({"counts": {"data_pipeline": 4}, "trials": 1, **plans}))
    return path


@pytest.fixture(scope="session")
def four(suite_file):
    return load_suite(suite_file)


@pytest.fixture
def models(tmp_path):
    """Writes a models file whose model `m` has an endpoint at each server, named a, b and c."""

    def write(*servers, endpoint=None, model=None, **file):
        endpoints = [
            {"model": "openai:m", "base_url": s.url, "name": name, "retries": 0, **(endpoint or {})}
            for name, s in zip("abc", servers, strict=False)
        ]
        document = {"models": {"m": {"endpoints": endpoints, **(model or {})}}, "cache": False}
        (tmp_path / "models.json").write_text(json.dumps(document | file))
        return tmp_path / "models.json"

    return write
