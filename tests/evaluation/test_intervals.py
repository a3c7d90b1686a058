import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from workflowbench.evaluation.intervals import Groups, difference, over_seeds, rate


def estimate(method, by_task):
    rows = pd.DataFrame(
        [(task, value) for task, values in enumerate(by_task) for value in values],
        columns=["task", "value"],
    ).assign(group=0)
    return method(Groups.of(rows, ["group"]), rows["value"]).iloc[0]


def test_a_difference_matches_students_interval_on_the_task_means():
    values = np.random.default_rng(0).integers(-1, 2, (30, 4))
    found = estimate(difference, values)
    expected = stats.ttest_1samp(values.mean(axis=1), 0).confidence_interval()
    assert (found["low"], found["high"]) == pytest.approx(tuple(expected))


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
