import json
from dataclasses import replace

import pytest

from tests.evaluation.synthetic import episode, noisy, write_run
from workflowbench.cli import main
from workflowbench.errors import WorkflowBenchError
from workflowbench.evaluation.gate import compare_runs

FLAWS = [f"flaw{number}" for number in range(5)]
BASE = list(noisy({"a": 0.9}, tasks=40, flaws=FLAWS, trials=1))


@pytest.fixture
def folders(tmp_path):
    def write(new, base=BASE, **details):
        return str(write_run(tmp_path / "base", base)), str(
            write_run(tmp_path / "new", new, **details)
        )

    return write


def with_outcome(success, chosen):
    return [replace(row, success=success) if chosen(row) else row for row in BASE]


def test_the_same_run_passes(folders, capsys):
    assert main(["compare", *folders(BASE), "--max-drop", "0.1"]) == 0
    assert capsys.readouterr().out.splitlines()[-1].startswith("PASS")


def test_a_regression_under_one_flaw_is_named_with_episodes_to_replay(folders, capsys):
    runs = folders(with_outcome(False, lambda row: row.condition == "flaw3"))
    assert main(["compare", *runs, "--max-drop", "0.3", "--json"]) == 1
    found = json.loads(capsys.readouterr().out)
    (worse,) = [change for change in found["changes"] if change["regressed"]]
    assert (found["verdict"], worse["condition"], len(worse["replay"])) == (
        "regression",
        "flaw3",
        3,
    )
    assert set(worse["replay"]) <= {row.id for row in BASE if row.success and "flaw3" in row.id}
    main(["compare", *runs])
    assert f"workflowbench replay {runs[1]} {worse['replay'][0]}" in capsys.readouterr().out


def test_an_improvement_passes(folders):
    assert compare_runs(*folders(with_outcome(True, lambda row: True))).verdict == "pass"


def test_a_drop_that_luck_explains_passes_and_the_suite_is_called_too_small(folders):
    base, new = (
        [episode(f"t{task}", success=task >= lost) for task in range(10)] for lost in (0, 1)
    )
    found = compare_runs(*folders(new, base))
    assert (found.verdict, found.too_small) == ("pass", True)
    assert "too small to see a drop of 3 points" in found.notes[0]


@pytest.mark.parametrize(
    ("down", "allowed", "problem"),
    [
        (lambda row: True, 0.02, "100.0% of the episodes"),
        (lambda row: not row.success, 0.02, "could not be run"),
        (lambda row: row.condition == "no_plan", 0.1, "under no_plan"),
    ],
)
def test_an_outage_does_not_pass(folders, down, allowed, problem):
    runs = folders(with_outcome(None, down))
    found = compare_runs(*runs, max_not_run=allowed)
    assert found.verdict == "incomplete"
    assert problem in found.problems[0]
    assert main(["compare", *runs]) == main(["compare", *runs, "--json"]) == 1


def test_a_run_that_stopped_early_does_not_pass(folders):
    found = compare_runs(*folders(BASE[:100], planned_episodes=len(BASE)))
    assert found.verdict == "incomplete"
    assert f"100 of {len(BASE)}" in found.problems[0]


def test_runs_of_different_suites_are_refused(folders, capsys):
    assert main(["compare", *folders(BASE, suite="other")]) == 2
    assert "different suites (suite.name was 'tiny', not 'other')" in capsys.readouterr().err


def test_agents_are_matched_by_name_or_as_told(folders):
    runs = folders(noisy({"c": 0.1, "d": 1}, tasks=30), noisy({"a": 0.9, "b": 0.1}, tasks=30))
    with pytest.raises(WorkflowBenchError, match="share no agent"):
        compare_runs(*runs)
    assert compare_runs(*runs, agent="a", new_agent="c").verdict == "regression"
    assert compare_runs(*runs, agent="b", new_agent="d").verdict == "pass"


def test_an_agent_that_the_new_run_lacks_does_not_pass_unseen(folders):
    runs = folders(noisy({"a": 0.9}), noisy({"a": 0.9, "b": 0.9}))
    assert compare_runs(*runs).verdict == "incomplete"
    assert compare_runs(*runs, agent="a").verdict == "pass"
    assert compare_runs(*reversed(runs)).verdict == "pass"


@pytest.mark.parametrize("share", [3, -0.1, float("nan")])
def test_a_drop_is_a_share(folders, share):
    with pytest.raises(WorkflowBenchError, match="--max-drop is a share"):
        compare_runs("base", "new", max_drop=share)
