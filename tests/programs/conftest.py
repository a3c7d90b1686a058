import pytest

from tests.programs.samples import MATH
from workflowbench.llm import scripted_model
from workflowbench.programs import ProgramLimits, ProgramRunner
from workflowbench.programs.grading.grader import Grader
from workflowbench.programs.operators.registry import OPERATORS


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch, tmp_path):
    monkeypatch.setenv("WORKFLOWBENCH_CACHE", str(tmp_path / "cache"))
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "WORKFLOWBENCH_MODELS"):
        monkeypatch.delenv(name, raising=False)
    stock = dict(OPERATORS)
    yield
    OPERATORS.clear()
    OPERATORS.update(stock)


@pytest.fixture(scope="session")
def grader():
    with Grader() as shared:
        yield shared


@pytest.fixture(scope="session")
def strict_runner():
    """With limits that are quick to reach."""
    limits = ProgramLimits(1, 1, memory_mb=64, output_bytes=10_000, model_calls=5, operator_calls=9)
    with ProgramRunner(scripted_model("42"), limits=limits) as runner:
        yield runner


@pytest.fixture
def runner_with(grader):
    """A runner for a scripted model. They all share the warm processes, which are slow to start."""

    def make(script="42", **options):
        runner = ProgramRunner(scripted_model(script, price=(1e6, 1e6)), **options)
        runner.grader.execution = grader.execution
        return runner

    return make


@pytest.fixture
def play(runner_with):
    def run(program, script="42", problem=MATH, **options):
        return runner_with(script, **options).run(program, problem)

    return run
