import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from workflowbench.evaluation.analysis.intervals import Groups, difference, over_seeds, rate
from workflowbench.workflows.imported.sketch import grown_id
from workflowbench.workflows.task import DIFFICULTIES


def estimate(method, by_task):
    rows = pd.DataFrame(
        [(task, value) for task, values in enumerate(by_task) for value in values],
        columns=["task", "value"],
    ).assign(group=0)
    return method(Groups.of(rows, ["group"]), rows["value"]).iloc[0]


def test_a_difference_on_many_tasks_is_just_wider_than_students_interval_on_their_means():
    values = np.random.default_rng(0).integers(-1, 2, (3000, 4))
    found = estimate(difference, values)
    low, high = stats.ttest_1samp(values.mean(axis=1), 0).confidence_interval()
    assert found["low"] < low < high < found["high"]
    assert found["high"] - found["low"] == pytest.approx(high - low, rel=0.005)


@pytest.mark.parametrize("method", [rate, difference])
@pytest.mark.parametrize("trials", [1, 9, 100])
@pytest.mark.parametrize("share", [0.02, 0.05, 0.08, 0.1, 0.15, 0.3])
def test_forty_tasks_cover_the_truth_when_a_few_fail_outright(method, trials, share):
    rng, runs = np.random.default_rng(0), 3000
    sound, patchy = rng.binomial(trials, 0.85, (2, runs * 40)) / trials
    patchy *= rng.random(runs * 40) >= share
    rows = pd.DataFrame({"run": np.arange(runs).repeat(40), "task": np.tile(range(40), runs)})
    values, truth = (patchy, 1 - share) if method is rate else (sound - patchy, share)
    found = method(Groups.of(rows, ["run"]), pd.Series(values))
    assert ((found["low"] <= 0.85 * truth) & (found["high"] >= 0.85 * truth)).mean() >= 0.93


def test_tasks_grown_from_one_plan_count_as_one():
    scores = np.random.default_rng(0).random((3, 20))
    names = [grown_id("test", "basic_task", level, n) for n in range(20) for level in DIFFICULTIES]
    grown = pd.DataFrame(scores.repeat(3, axis=1), columns=names)
    assert over_seeds(grown) == pytest.approx(over_seeds(pd.DataFrame(scores)))
    groups = Groups.of(pd.DataFrame({"task": names, "group": 0}), ["group"])
    for method in (rate, difference):
        found, once = method(groups, grown.iloc[0]).iloc[0], estimate(method, scores[0][:, None])
        assert (found["low"], found["high"]) == pytest.approx((once["low"], once["high"]))
        assert found["tasks"] == 60


def test_repeating_a_tasks_episodes_adds_no_certainty():
    once, often = (
        estimate(rate, [[task % 2] * copies for task in range(20)]) for copies in (1, 50)
    )
    assert (often["low"], often["high"]) == pytest.approx((once["low"], once["high"]))


def test_a_perfect_score_on_few_tasks_is_not_certain():
    assert estimate(rate, [[1] * 100] * 10)["low"] < 0.75
    assert estimate(difference, [[0] * 100] * 10)["high"] > 0.25


@given(st.lists(st.lists(st.floats(0, 1), min_size=1, max_size=4), min_size=1, max_size=6))
def test_an_interval_holds_its_mean_and_stays_in_range(by_task):
    found = estimate(rate, by_task)
    assert 0 <= found["low"] <= found["mean"] <= found["high"] <= 1


def test_rates_cover_the_truth_when_tasks_differ():
    rng = np.random.default_rng(0)
    runs, tasks, trials = 2000, 60, 4
    won = rng.random((runs, tasks, trials)) < rng.beta(0.7, 0.3, (runs, tasks, 1))
    run, task, _ = np.indices(won.shape).reshape(3, -1)
    rows = pd.DataFrame({"run": run, "task": task, "won": won.ravel()})
    found = rate(Groups.of(rows, ["run"]), rows["won"])
    assert 0.93 <= ((found["low"] <= 0.7) & (found["high"] >= 0.7)).mean() <= 0.97


def test_one_seed_says_nothing_about_another():
    assert over_seeds(pd.DataFrame([[0.4, 0.6]])) == (0.5, 0, 1)
