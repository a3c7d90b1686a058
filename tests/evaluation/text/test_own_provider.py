import pytest

from tests.evaluation.text import players
from tests.evaluation.text.outside_provider import Outside
from workflowbench import run_suite
from workflowbench.cli import main
from workflowbench.errors import WorkflowBenchError
from workflowbench.llm import Provider, ProviderError, load_model, register_provider
from workflowbench.llm.ledger import paid_in
from workflowbench.runs.manifest import read_manifest


@pytest.fixture(autouse=True)
def _no_registered_providers(monkeypatch):
    monkeypatch.setattr("workflowbench.llm.provider._registered", {})


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """A package with a working provider and a broken one, as pip leaves it."""
    folder = tmp_path / "site" / "outside-1.0.dist-info"
    folder.mkdir(parents=True)
    (folder / "METADATA").write_text("Name: outside\nVersion: 1.0\n")
    (folder / "entry_points.txt").write_text(
        f"[workflowbench.providers]\noutside = {Outside.__module__}:Outside\nbroken = absent:Gone\n"
    )
    monkeypatch.syspath_prepend(folder.parent)


@pytest.mark.slow
def test_bench_plays_an_installed_provider(installed, suite_file, four, tmp_path):
    options = ["--suite", str(suite_file), "--out", "cli", "--yes"]
    assert main(["bench", "--agent", "outside:player", *options]) == 0
    run_suite(four, [players.run], "direct")
    assert players.outcomes(tmp_path / "cli") == players.outcomes(tmp_path / "direct") != {}
    paid = paid_in(read_manifest(tmp_path / "cli"))["outside:player"]
    assert paid.input_tokens == 10 * paid.calls > 0


def test_a_registered_provider_has_its_key_masked(monkeypatch):
    monkeypatch.setenv("OUTSIDE_KEY", "a-long-secret")
    register_provider("outside", Outside)
    with pytest.raises(ProviderError, match=r"no model is called \[masked\]"):
        load_model("outside:a-long-secret").probe()


def test_a_broken_plug_in_fails_alone(installed):
    with pytest.raises(WorkflowBenchError, match="cannot load the provider 'broken' from absent"):
        load_model("broken:any")
    with pytest.raises(WorkflowBenchError, match=r"unknown model.*outside:NAME"):
        load_model("outsid:player")


@pytest.mark.parametrize(
    ("name", "provider", "cause"),
    [
        ("hf", Outside, "is built in"),
        ("a:b", Outside, "letters, digits"),
        ("mine", dict, "subclass of Provider"),
        ("mine", Provider, "async def answer"),
    ],
)
def test_a_bad_registration_is_refused(name, provider, cause):
    with pytest.raises(WorkflowBenchError, match=cause):
        register_provider(name, provider)
