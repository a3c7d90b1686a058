import pytest

from workflowbench.cli import main
from workflowbench.evaluation.report import style
from workflowbench.evaluation.run.schedule import Schedule
from workflowbench.evaluation.suite import load_suite


@pytest.fixture(scope="session")
def tiny():
    conditions = ["clean", "no_plan", "missing_middle", "semantic_mismatch"]
    return load_suite("smoke", conditions=conditions)


@pytest.fixture
def small_shards(monkeypatch):
    monkeypatch.setattr(Schedule, "shard_size", 50)


@pytest.fixture
def undrawn(monkeypatch):
    """Drawing takes most of a report's time, and the tests that use this do not look."""
    monkeypatch.setattr(style, "render", lambda figure: {"svg": b""})


@pytest.fixture
def refusal(capsys, tmp_path, monkeypatch):
    """Runs a command in an empty folder, and gives the one line that it is refused with."""
    monkeypatch.chdir(tmp_path)

    def refused(*arguments):
        assert main(list(map(str, arguments))) == 2
        (line,) = capsys.readouterr().err.splitlines()
        assert line.startswith("error: ")
        return line

    return refused
