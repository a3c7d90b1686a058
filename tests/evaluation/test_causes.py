import dataclasses
import shutil
import sys

import numpy as np
import pytest

from benchmarks import causes as measured
from benchmarks.failing_scripts import SIMULATED, Crashing
from tests.evaluation.plugins import HERE
from tests.evaluation.synthetic import episode, write_run
from tests.simulator.players import Restless
from workflowbench import load_results, load_suite, run_suite
from workflowbench.agents.scripted import Expert
from workflowbench.evaluation.analysis.losses import PARTS, cause_shares, loss_parts
from workflowbench.evaluation.run.causes import CAUSES, FOUND_FIELDS, marked_steps
from workflowbench.evaluation.run.replay import Replayer
from workflowbench.evaluation.run.store import stored_episodes
from workflowbench.runs.lines import as_lines, read_lines
from workflowbench.workflows.flaw_registry import Condition

WRONG_OUTPUTS = ("look_alike", "plan_arguments", "corrupted_output")


def as_version_1(folder, older):
    """A copy of the folder without what the first release did not store."""
    shutil.copytree(folder, older)
    rows = read_lines(folder / "episodes.jsonl")
    new = {*FOUND_FIELDS, "arguments"}
    lines = as_lines({key: value for key, value in row.items() if key not in new} for row in rows)
    (older / "episodes.jsonl").write_text(lines)
    return older


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    agents = {"follower": "follower", "expert": "expert", "restless": Restless(Expert(), 0)}
    run_suite(load_suite("smoke", trials=1), agents, folder)
    return folder


@pytest.mark.parametrize(
    ("interface", "cause", "script", "conditions"),
    [
        pytest.param(each, *script, id=f"{each}-{script[0]}")
        for *script, interfaces in SIMULATED
        for each in interfaces
    ],
)
def test_a_script_that_fails_in_one_way_gets_that_cause(interface, cause, script, conditions):
    counts = measured.simulated_causes("smoke", interface, cause, script, conditions)
    assert counts[cause] >= max(0.95 * counts.total(), 1)


def test_a_crash_is_the_cause(tiny, tmp_path):
    run_suite(tiny, [Crashing()], tmp_path)
    assert set(load_results(tmp_path)["cause"]) == {"crashed"}


def test_every_loss_and_no_win_has_a_cause_at_one_of_its_steps(run):
    results = load_results(run)
    lost = results[~results["success"].astype(bool)]
    assert results["cause"].notna().sum() == len(lost) == lost["cause"].notna().sum()
    assert set(lost["cause"]) <= set(CAUSES) - {"other"}
    assert lost["cause_step"].between(1, lost["steps"]).all()


def test_a_wrong_output_is_blamed_at_a_step_that_the_world_shows_to_have_made_one(run):
    replayer, checked = Replayer(run, trusted=False), 0
    for lost in [each for each in stored_episodes(run) if each.cause in WRONG_OUTPUTS][::3]:
        begun = replayer.schedule(lost).begun(
            lost.task, Condition(lost.condition, lost.severity), 0
        )
        lines = [line for line in marked_steps(begun, lost) if line.number == lost.cause_step]
        assert any(line.mark or line.failed for line in lines), lost.id
        if lost.cause == "corrupted_output" and not any(line.failed for line in lines):
            assert "corrupted" in [line.mark for line in lines], lost.id
            checked += 1
    assert checked > 10


def test_an_older_folder_gets_the_same_figures_by_replay(run, tmp_path):
    older = as_version_1(run, tmp_path / "older")
    before = (older / "episodes.jsonl").read_bytes()
    columns = [*FOUND_FIELDS, "detection"]
    assert load_results(older)[columns].equals(load_results(run)[columns])
    assert (older / "episodes.jsonl").read_bytes() == before


def test_an_older_text_agent_gets_its_causes_from_its_transcript(tmp_path):
    async def careless(request, tools):
        for name in list(tools):
            await tools[name]()

    suite = load_suite("smoke", counts={"simple_task": 3}, conditions=["clean"], trials=1)
    run_suite(suite, [careless], tmp_path / "new")
    stored = load_results(tmp_path / "new", actions=True)
    assert all("m" in letters for letters in stored["arguments"])
    older = load_results(as_version_1(tmp_path / "new", tmp_path / "older"))
    assert older[list(FOUND_FIELDS)].equals(stored[list(FOUND_FIELDS)])
    (tmp_path / "older/transcripts.jsonl").unlink()
    assert load_results(tmp_path / "older")["first_calls"].isna().all()


def test_an_episode_that_does_not_replay_as_stored_is_given_no_cause(run):
    lost = next(each for each in stored_episodes(run) if each.cause)
    bare = dataclasses.replace(lost, **dict.fromkeys(FOUND_FIELDS))
    odd = [{"calls": lost.calls + 1}, {"actions": [10**6, -5]}, {"task": "gone"}, {"trial": -1}]
    for change in [*odd, {"actions": [10**30]}, {"severity": "odd"}]:
        assert (
            Replayer(run, trusted=False).with_causes([dataclasses.replace(bare, **change)])[0].cause
            is None
        )
    assert Replayer(run, trusted=False).with_causes([bare])[0].cause == lost.cause


def test_reading_a_folder_imports_no_module_that_it_names(tmp_path, monkeypatch):
    suite = load_suite("smoke", counts={"data_pipeline": 2}, conditions=[f"{HERE}:cut_short"])
    run_suite(suite, ["follower"], tmp_path / "new")
    older = as_version_1(tmp_path / "new", tmp_path / "older")
    assert load_results(older)["cause"].notna().any()
    monkeypatch.delitem(sys.modules, HERE)
    assert load_results(older)["cause"].isna().all()
    assert HERE not in sys.modules


def test_the_shares_of_causes_and_the_parts_of_a_loss_add_up_to_it(run):
    results = load_results(run)
    loss = 1 - results.groupby(["agent", "plan"], observed=True)["success"].mean().astype(float)
    shares = cause_shares(results).groupby(["agent", "plan"], observed=True)["share"].sum()
    assert np.allclose(shares, loss[shares.index])
    parts = loss_parts(results).set_index(["agent", "plan"])
    assert len(parts) == 6
    assert np.allclose(parts[list(PARTS)].sum(axis="columns", skipna=False), loss[parts.index])


def test_each_part_of_a_loss_is_what_it_is_known_to_be(tmp_path):
    """Of long tasks, which draw more faults, it fails half unaided. Any fault or flaw is fatal."""
    rows = []
    for task, trial in np.ndindex(8, 4):
        is_long = task < 4
        faults = ["timeout"] * (trial < (3 if is_long else 1))
        shared = {"trial": trial, "faults": faults, "stages": 6 if is_long else 2}
        rows.append(episode(f"t{task}", success=task >= 2 and not faults, **shared))
        rows.append(episode(f"t{task}", "missing_middle", success=False, **shared))
    parts = loss_parts(load_results(write_run(tmp_path, rows))).set_index("plan").loc["flawed"]
    assert parts[["loss", *PARTS]].tolist() == pytest.approx([1, 14 / 32, 10 / 32, 8 / 32])


def test_with_a_fault_in_every_trial_the_clean_loss_is_not_split(tmp_path):
    rows = [episode(f"t{task}", success=task > 0, faults=["timeout"]) for task in range(4)]
    (parts,) = loss_parts(load_results(write_run(tmp_path, rows))).to_dict("records")
    assert parts["loss"] == 0.25
    assert np.isnan([parts["faults"], parts["neither"], parts["neither_high"]]).all()
