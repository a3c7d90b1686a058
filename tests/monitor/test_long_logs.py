"""A long log is read by column and screened, and must get the verdict of its rows one by one."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.monitor.random_logs import random_log, random_run
from workflowbench.errors import WorkflowBenchError
from workflowbench.monitor import MonitorSettings, diagnose, log_columns, logs, metrics, reviews
from workflowbench.monitor.anomalies import rank
from workflowbench.monitor.curves import CHECKED_ROWS, Checks, Curves
from workflowbench.monitor.detectors import DETECTORS
from workflowbench.monitor.diagnosis import MetricHistory, read_rows
from workflowbench.monitor.screening import Screen
from workflowbench.monitor.tracks import REVIEW_ROWS

SEEDS = st.integers(0, 2**32)
UNSCREENED = (reviews.FEWEST_SCREENED - 2) * REVIEW_ROWS


def streamed(rows, given):
    history = MetricHistory()
    for start in range(0, len(rows), UNSCREENED):
        history = history.extended(rows[start : start + UNSCREENED], given)
    return history


def assert_same(first, second, given):
    # As text, since a finding may hold NaN.
    found = [
        json.dumps([got.reviewed, got.harms], default=vars, sort_keys=True)
        for got in (first, second)
    ]
    assert found[0] == found[1]
    assert first.health("a", "running", given) == second.health("a", "running", given)


@pytest.mark.slow
@settings(max_examples=25, deadline=None, derandomize=True)
@given(SEEDS, st.integers(0, 1500))
def test_a_whole_log_leaves_the_history_that_its_stream_does(seed, cut):
    rows, given = random_run(seed, 3000)
    stored = MetricHistory().extended(rows[:cut], given).to_bytes()
    screened = MetricHistory.from_bytes(stored).extended(rows[cut:], given)
    assert_same(screened, streamed(rows, given), given)


@pytest.mark.slow
@settings(max_examples=15, deadline=None, derandomize=True)
@given(SEEDS)
def test_no_detector_finds_more_than_its_bounds_allow(seed):
    rows, given = random_run(seed, 1000)
    curves = Curves(MetricHistory(), metrics.to_points(rows), given)
    if not curves.reviews:
        return
    with np.errstate(all="ignore"):
        screen = Screen(Checks(curves, curves.reviews), given)
        for kind, detector in DETECTORS.items():
            bounds = screen.bounds(kind)
            for index, end in list(enumerate(curves.reviews))[1:]:
                window = curves.window(end, {}, {})
                for column, back in enumerate(CHECKED_ROWS):
                    found = detector(window.before(back), given)
                    assert not found or rank(found.severity) <= bounds.worst[index, column], kind
                assert found or not bounds.continues[index], kind


def test_a_noisy_plateau_that_is_often_missed_keeps_its_date():
    loss = np.linspace(3, 1, 6000) + np.random.default_rng(0).normal(0, 0.1, 6000)
    rows = [metrics.Row(step, {metrics.POLICY_LOSS: got}) for step, got in enumerate(loss.tolist())]
    given = MonitorSettings()
    history = MetricHistory().extended(rows, given)
    assert history.reviewed["loss_plateau"].severity == "high"
    assert_same(history, streamed(rows, given), given)


def test_a_long_anomaly_takes_few_calls_of_its_detector(monkeypatch):
    calls, detector = [], DETECTORS["kl_explosion"]
    monkeypatch.setitem(DETECTORS, "kl_explosion", lambda *got: calls.append(0) or detector(*got))
    rows = [metrics.Row(step, {metrics.KL: 0.01 if step < 7000 else 1.7}) for step in range(20_000)]
    found = MetricHistory().extended(rows, MonitorSettings()).reviewed["kl_explosion"]
    assert (found.step, found.severity) == (7000, "high")
    assert len(calls) < 200


def spelled(points):
    # As text, for NaN's sake. Adding zero makes -0.0 the 0.0 that it equals.
    return {
        name: repr([got.steps.tolist(), (got.values + 0.0).tolist()])
        for name, got in points.items()
    }


@pytest.mark.parametrize("chunk_bytes", [150, 2**20])
def test_columns_hold_what_rows_do_and_a_bad_log_is_left_to_them(
    tmp_path, monkeypatch, chunk_bytes
):
    monkeypatch.setattr(logs, "CHUNK_BYTES", chunk_bytes)
    monkeypatch.setattr(log_columns, "_CSV_CHUNK_BYTES", chunk_bytes)
    plain = 0
    for seed in range(150):
        path = random_log(seed, tmp_path)
        if read := log_columns.read_plain(path):
            assert spelled(read[0]) == spelled(metrics.to_points(read_rows(path))), seed
            plain += 1
    assert plain > 50


def test_only_a_plain_csv_log_may_be_over_the_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(log_columns, "MAX_BYTES", 10)
    path = tmp_path / "progress.csv"
    path.write_text("step,approx_kl\n1,0.01\n2,3\n")
    assert diagnose(path).anomalies[0].step == 2
    path.write_text("step,approx_kl\n1,0.01\n2,high\n")
    with pytest.raises(WorkflowBenchError, match=r"over the limit .* plain numbers .*approx_kl"):
        diagnose(path)
