import json
import re
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.evaluation.synthetic import episode, noisy, write_run
from workflowbench.cli import main
from workflowbench.errors import WorkflowBenchError
from workflowbench.evaluation.analysis.gate import compare_runs, judge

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


@pytest.mark.parametrize(
    ("is_terminal", "agent", "flaw"),
    [(True, "package.module:" + "agent" * 10, "missing_validation"), (False, "a", "flaw" * 20)],
    ids=["terminal", "log"],
)
def test_the_mark_of_a_regression_is_on_the_line_of_its_figures(
    folders, capsys, monkeypatch, is_terminal, agent, flaw
):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: is_terminal)
    base = list(noisy({agent: 0.9}, tasks=40, flaws=[flaw], trials=1))
    assert main(["compare", *folders([replace(row, success=False) for row in base], base)]) == 1
    printed = re.sub("\x1b.*?m", "", capsys.readouterr().out)
    assert f"Success of {agent}" in printed
    rows = [line.split() for line in printed.splitlines()]
    assert [row[-2:] for row in rows if row[:1] == [flaw]] == [["40", "WORSE"]]


def test_an_improvement_passes(folders):
    assert compare_runs(*folders(with_outcome(True, lambda row: True))).verdict == "pass"


def test_a_drop_that_chance_explains_passes_and_the_suite_is_called_too_small(folders):
    base, new = (
        [episode(f"t{task}", success=task >= lost) for task in range(10)] for lost in (0, 1)
    )
    found = compare_runs(*folders(new, base))
    assert (found.verdict, found.too_small) == ("pass", True)
    assert "too small to see a drop of 3 points" in found.notes[0]


def trials_of(tasks, trials, wins):
    return [
        episode(f"t{task}", trial=trial, success=wins(task, trial))
        for task in range(tasks)
        for trial in range(trials)
    ]


@pytest.mark.parametrize(("tasks", "trials"), [(1, 40), (1, 8), (2, 4), (40, 1), (40, 4)])
def test_a_fall_to_zero_is_a_regression(folders, tasks, trials):
    base = trials_of(tasks, trials, lambda task, trial: task + trial > 0)
    runs = folders(trials_of(tasks, trials, lambda *_: False), base)
    found = compare_runs(*runs)
    assert (found.verdict, found.changes[0].tasks) == ("regression", tasks)
    assert found.changes[0].drop_low > 0
    assert main(["compare", *runs]) == 1
    assert main(["compare", runs[0], runs[0]]) == 0


def test_one_task_that_dies_is_not_put_down_to_the_choice_of_tasks(folders):
    base, new = (trials_of(5, 20, lambda task, _, n=dead: task >= n) for dead in (0, 1))
    assert compare_runs(*folders(new, base)).verdict == "regression"


@pytest.mark.slow
@pytest.mark.parametrize("base_wins", [True, False])
@pytest.mark.parametrize("new_wins", [True, False])
@pytest.mark.parametrize(("tasks", "trials"), [(1, 1), (2, 1), (1, 2)])
def test_a_suite_too_small_to_show_total_failure_never_passes(
    folders, capsys, tasks, trials, base_wins, new_wins
):
    base, new = (trials_of(tasks, trials, lambda *_, won=won: won) for won in (base_wins, new_wins))
    runs = folders(new, base)
    assert compare_runs(*runs).verdict == "incomplete"
    assert main(["compare", *runs]) == main(["compare", *runs, "--json"]) == 1
    assert "too small to show even the total failure of a" in capsys.readouterr().out


def test_an_agent_with_nothing_to_lose_does_not_fail_a_large_suite(folders):
    hopeless = trials_of(40, 1, lambda *_: False)
    assert compare_runs(*folders(hopeless, hopeless)).verdict == "pass"


@pytest.mark.slow
@pytest.mark.parametrize(("tasks", "trials"), [(1, 4), (2, 20)])
def test_plans_that_share_a_trials_faults_raise_no_false_alarm(tasks, trials):
    rng = np.random.default_rng(0)
    task, trial, flaw = np.indices((tasks, trials, 5)).reshape(3, -1)
    rows = pd.DataFrame({"agent": "a", "id": "", "task": task, "trial": trial, "condition": flaw})
    fired = 0
    for _ in range(200):
        base, new = (rng.random((2, tasks, trials))[:, task, trial] < 0.4 + flaw / 20) * 1.0
        fired += any(change.regressed for change in judge(rows.assign(base=base, new=new), 0))
    assert fired <= 10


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


@pytest.mark.parametrize("trials", [1, 4])
def test_what_is_said_of_a_tiny_suite_agrees_with_the_verdict(folders, trials):
    lost, won = trials_of(1, trials, lambda *_: False), trials_of(1, trials, lambda *_: True)
    found = compare_runs(*folders(lost, won))
    overall = found.changes[0]
    assert overall.regressed == (overall.drop_low >= 0) == (trials == 4)
    assert ("may pass as noise" in found.notes[0]) == overall.regressed
