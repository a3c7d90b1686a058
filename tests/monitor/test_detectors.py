import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workflowbench.monitor import MonitorSettings, metrics
from workflowbench.monitor.anomalies import health_of
from workflowbench.monitor.diagnosis import MetricHistory
from workflowbench.monitor.findings import cleared, detect

DEFAULTS = MonitorSettings()


def rows_of(**curves):
    """Each keyword is the name of a constant in `metrics`, in lower case."""
    names = [getattr(metrics, name.upper()) for name in curves]
    table = enumerate(zip(*curves.values(), strict=True))
    return [metrics.Row(step, dict(zip(names, row, strict=True))) for step, row in table]


def anomalies(given=DEFAULTS, **curves):
    return detect(MetricHistory().extended(rows_of(**curves), given), given)


def found(given=DEFAULTS, **curves):
    return {anomaly.anomaly_type: anomaly.severity for anomaly in anomalies(given, **curves)}


def dated(**curves):
    return [(got.anomaly_type, got.step, got.severity) for got in anomalies(**curves)]


def ever_alarms(**curves):
    history = MetricHistory()
    for row in rows_of(**curves):
        history = history.extended([row], DEFAULTS)
        if any(got.severity in ("high", "critical") for got in detect(history, DEFAULTS) or ()):
            return True
    return False


@pytest.mark.parametrize("name", ["policy_loss", "value_loss", "reward", "kl"])
@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf])
def test_a_recent_non_finite_value_is_critical(name, value):
    assert found(**{name: [0.5, value, 0.5]}) == {"nan_inf": "critical"}
    assert found(**{name: [value] + [0.5] * 10}) == {}


@pytest.mark.parametrize("value", [math.nan, math.inf])
def test_a_loss_scalers_overflow_is_no_anomaly_unless_it_lasts(value):
    assert not ever_alarms(grad_norm=[value] * 12 + [1] * 5 + [value] * 4 + [1, value, 1])
    assert dated(grad_norm=[1, value, 1] + [value] * 5) == [("nan_inf", 3, "critical")]
    assert dated(grad_norm=[value] * 16) == [("nan_inf", 0, "critical")]
    wrecked = dated(grad_norm=[1, value, value], policy_loss=[1, 1, math.nan])
    assert wrecked == [("nan_inf", 1, "critical")]


# What each metric is before a fault, at its first rows, and ever after.
FAULTS = {
    "nan_inf": ("critical", {"policy_loss": (0.5, math.nan, math.nan)}),
    "kl_explosion": ("critical", {"kl": (0.01, 3, 1.2)}),
    "kl_explosion to the reference": ("critical", {"kl_reference": (0.05, 4, 4)}),
    "reward_collapse": ("critical", {"reward": (10, 1, 4)}),
    "zero_gradient": ("high", {"kl": (0.01, 0, 0)}),
    "entropy_collapse": ("high", {"entropy": (2, 0.01, 0.01), "reward": (3, 3, 3)}),
    "entropy_explosion": ("medium", {"entropy": (0.4, 6, 6)}),
    "tied_groups": ("high", {"tied_groups": (0, 1, 1), "reward": (0.1, 0.5, 0.5)}),
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("start", [49, 100, 333])
def test_an_anomaly_keeps_its_first_step_and_worst_severity(fault, start):
    severity, levels = FAULTS[fault]
    seen = []
    for age in (20, 77, 1000):
        curves = {
            name: [before] * start + [first] * 4 + [after] * age
            for name, (before, first, after) in levels.items()
        }
        (anomaly,) = (got for got in anomalies(**curves) if got.anomaly_type in fault)
        seen.append((anomaly.step, anomaly.severity, anomaly.metrics_snapshot))
    assert seen[0] == seen[1] == seen[2]
    assert (start - 1 <= anomaly.step <= start, anomaly.severity) == (True, severity)


@pytest.mark.parametrize("seed", range(5))
def test_a_noisy_collapse_lasts_until_the_reward_recovers_and_a_second_is_dated_anew(seed):
    levels = np.repeat([10, 2, 10, 2], [300, 1000, 300, 400])
    reward = levels + np.random.default_rng(seed).normal(0, 0.7, len(levels))
    assert dated(reward=reward[:1300]) == [("reward_collapse", 300, "critical")]
    assert dated(reward=reward[:1600]) == []
    assert dated(reward=reward) == [("reward_collapse", 1600, "critical")]


@pytest.mark.parametrize("seed", range(3))
def test_a_noisy_plateau_keeps_its_date_until_the_reward_rises(seed):
    loss, reward = np.random.default_rng(seed).normal(1, 0.1, (2, 1300))
    ((kind, step, severity),) = dated(policy_loss=loss, reward=reward)
    assert (kind, step < 100, severity) == ("loss_plateau", True, "high")
    assert dated(policy_loss=loss, reward=reward + (np.arange(1300) > 1250)) == []


def test_entropy_may_climb_only_with_the_reward():
    entropy = [0.4] * 60 + list(np.geomspace(0.4, 6.3, 40))
    assert found(entropy=entropy, reward=np.linspace(0.5, 0.4, 100)) == {
        "entropy_explosion": "medium"
    }
    assert found(entropy=entropy, reward=np.linspace(0.1, 0.9, 100)) == {}
    assert found(entropy=[2] * 20 + [0.3] * 20 + [2] * 20) == {}


def test_a_kl_that_rounds_to_zero_is_no_frozen_policy():
    assert found(kl=[0.001] * 20 + [0] * 30) == {}


def test_null_is_no_anomaly_and_nothing_but_null_is_unknown():
    assert found(reward=[1, None, 1]) == {}
    assert anomalies(reward=[None] * 3) is None


@pytest.mark.parametrize(
    ("kl", "severity"),
    [(1, None), (1.01, "medium"), (1.5, "medium"), (1.51, "high"), (2, "high"), (2.01, "critical")],
)
def test_kl_severities(kl, severity):
    assert found(kl=[0.01, kl]).get("kl_explosion") == severity
    assert found(MonitorSettings(kl_threshold=0.5), kl=[kl / 2]).get("kl_explosion") == severity


def test_kl_to_the_reference_may_grow_but_not_leap():
    assert not ever_alarms(kl_reference=np.linspace(0, 9, 80), reward=np.linspace(0, 5, 80))
    leap = [0.05] * 30 + [4] * 3
    assert found(kl_reference=leap, reward=[2] * 33) == {"kl_explosion": "critical"}
    assert found(MonitorSettings(kl_reference_threshold=3), kl_reference=[4]) == {
        "kl_explosion": "medium"
    }


@pytest.mark.parametrize(
    ("length", "patience", "severity"),
    [(49, 50, None), (30, 20, "low"), (50, 50, "medium"), (99, 50, "medium"), (100, 50, "high")],
)
def test_plateau_severities(length, patience, severity):
    given = MonitorSettings(loss_patience=patience)
    assert found(given, policy_loss=[0.5] * length).get("loss_plateau") == severity


def test_a_flat_loss_is_fine_while_the_reward_rises_and_long_after_it_has_converged():
    reward = np.minimum(np.arange(600), 60) + np.random.default_rng(0).normal(0, 2, 600)
    for length in (55, 150, 600):
        assert found(policy_loss=[0.5] * length, reward=reward[:length]) == {}
    assert found(policy_loss=np.linspace(1, 0.5, 120)) == {}


def test_a_collapse_is_not_also_called_a_plateau():
    reward = [0] * 10 + [5] * 75 + [0] * 15
    assert found(policy_loss=[0.5] * 100, reward=reward) == {"reward_collapse": "critical"}


@pytest.mark.parametrize(
    ("before", "after", "severity"),
    [
        (10, 6, None),
        (10, 4, "high"),
        (10, 2, "critical"),
        (-200, -100, None),
        (-200, -250, None),
        (-200, -320, "high"),
        (-200, -1200, "critical"),
        (0, -5, "critical"),
    ],
)
def test_collapse_severities_on_either_side_of_zero(before, after, severity):
    assert found(reward=[before] * 30 + [after] * 3).get("reward_collapse") == severity


def test_a_collapse_is_dated_and_one_bad_batch_is_not_one():
    (anomaly,) = anomalies(reward=[10] * 30 + [1] * 8)
    assert (anomaly.step, anomaly.metrics_snapshot) == (30, {"rollout/reward": 1})
    assert not ever_alarms(reward=[10] * 30 + [0] + [10] * 10)


@pytest.mark.parametrize("seed", range(3))
def test_noise_never_alarms(seed):
    random = np.random.default_rng(seed)
    assert not ever_alarms(reward=random.normal(0.02, 1, 200))
    assert not ever_alarms(reward=random.binomial(8, 0.15, 200) / 8)
    assert not ever_alarms(reward=np.linspace(-1400, -200, 200) + random.normal(0, 150, 200))


def test_a_dead_gradient_and_a_frozen_policy():
    assert found(grad_norm=[1] * 5 + [0] * 14) == {}
    assert found(grad_norm=[1] * 5 + [0] * 15) == {"zero_gradient": "high"}
    assert found(kl=[0.01] * 20 + [-4e-9] * 15) == {"zero_gradient": "high"}
    assert found(kl=[0] * 40) == {}
    assert not ever_alarms(kl=np.geomspace(0.01, 1e-10, 150))


def test_entropy_may_be_spent_on_reward_but_not_for_nothing():
    entropy = [2] * 20 + [0.01] * 20
    assert found(entropy=entropy, reward=[3] * 40) == {"entropy_collapse": "high"}
    assert found(entropy=entropy, reward=[3] * 20 + [9] * 20) == {}
    assert found(entropy=np.linspace(1.4, -0.2, 40), reward=[3] * 40) == {}


def test_ties_are_low_once_learnt_and_high_when_nothing_is_or_the_grader_goes_flat():
    learnt = np.minimum(np.linspace(0, 1.5, 60), 1)
    assert found(tied_groups=learnt, reward=5 * learnt) == {"tied_groups": "low"}
    assert found(tied_groups=[1] * 20, reward=[0] * 20) == {"tied_groups": "high"}
    flat = {"tied_groups": [0] * 30 + [1] * 15, "reward": [0.1] * 30 + [0.5] * 15}
    assert found(**flat) == {"tied_groups": "high"}


@pytest.mark.parametrize(
    ("severity", "least", "most", "status"),
    [
        ("low", 80, 99, "healthy"),
        ("medium", 50, 79, "warning"),
        ("high", 0, 49, "critical"),
        ("critical", 0, 49, "critical"),
    ],
)
def test_the_score_stays_in_the_band_of_the_worst(severity, least, most, status):
    anomaly = anomalies(kl=[9])[0].model_copy(update={"severity": severity})
    for count in (1, 7):
        health = health_of("a", "running", [anomaly] * count)
        assert least <= health.health_score <= most
        assert health.health_status == status


@pytest.mark.slow
@settings(max_examples=60)
@given(
    st.lists(st.tuples(st.none() | st.floats(), st.integers(1, 90)), min_size=1, max_size=8),
    st.integers(0, 400),
)
def test_any_values_in_any_batches_give_the_same_anomalies(stretches, cut):
    values = [value for value, length in stretches for _ in range(length)]
    rows = [metrics.Row(n, dict.fromkeys(metrics.WATCHED, got)) for n, got in enumerate(values)]
    stored = MetricHistory().extended(rows[:cut], DEFAULTS).to_bytes()
    in_two = MetricHistory.from_bytes(stored).extended(rows[cut:], DEFAULTS)
    at_once = MetricHistory().extended(rows, DEFAULTS)
    assert detect(in_two, DEFAULTS) == detect(at_once, DEFAULTS)
    assert cleared(in_two, DEFAULTS, []) == cleared(at_once, DEFAULTS, [])


def test_a_long_dead_gradient_is_dated_and_given_no_shorter_length():
    (got,) = anomalies(grad_norm=[1] * 600 + [0] * 1401)
    assert (got.step, got.message) == (600, "the gradient has been zero since that step")
