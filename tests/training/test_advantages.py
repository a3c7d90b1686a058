import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from workflowbench.errors import WorkflowBenchError
from workflowbench.training.advantages import (
    group_advantages,
    tied_groups,
    workflow_aware_advantages,
)

LOST = np.nan
LEVELS = st.sampled_from([0.0, 0.2, 0.4, 0.7, 1.0, LOST])


@st.composite
def batches(draw):
    shape = (draw(st.integers(1, 5)), draw(st.integers(2, 5)))
    rewards = draw(arrays(float, shape, elements=LEVELS))
    return rewards, draw(arrays(float, shape, elements=st.floats(0, 1)))


def test_advantages_are_standard_scores_within_each_group():
    advantages = group_advantages([[0, 1, 1, 0], [10, 10, 10, 14]])
    assert advantages[0].tolist() == [-1, 1, 1, -1]
    assert advantages[1] == pytest.approx(np.array([-1, -1, -1, 3]) / np.sqrt(3))
    assert group_advantages([[10, 10, 10, 14]], scale=False).tolist() == [[-1, -1, -1, 3]]


def test_a_lost_sample_stays_out_of_the_baseline():
    advantages = group_advantages([[1, LOST, 1], [0, LOST, 1], [LOST, LOST, 1], [LOST] * 3])
    assert advantages.tolist() == [[0, 0, 0], [-1, 0, 1], [0, 0, 0], [0, 0, 0]]


def test_rounding_is_not_a_difference():
    rewards = [[0.1 + 0.2, 0.3, 0.3], [0.1, 0.1, 0.1], [4.9, np.float32(4.9), 4.9]]
    assert tied_groups(rewards).all()
    assert not group_advantages(rewards).any()


@pytest.mark.parametrize(("rewards", "cause"), [([1, 2], "shape"), ([[1, np.inf]], "infinite")])
def test_bad_rewards_are_refused(rewards, cause):
    with pytest.raises(WorkflowBenchError, match=cause):
        group_advantages(rewards)


@given(batches(), st.floats(0, 10), st.floats(0, 2))
def test_a_real_ordering_is_never_reversed(batch, alpha, min_spread):
    rewards, scores = batch
    advantages = workflow_aware_advantages(rewards, scores, alpha=alpha, min_spread=min_spread)
    better = rewards[:, :, None] > rewards[:, None, :]
    assert (advantages[:, :, None] > advantages[:, None, :])[better].all()
    assert not advantages[np.isnan(rewards)].any()
    assert advantages.sum(axis=1) == pytest.approx(0, abs=1e-6)


@given(batches(), st.floats(0.01, 1))
def test_before_calibration_a_tie_break_scales_with_alpha(batch, alpha):
    rewards, scores = batch
    unit = workflow_aware_advantages(rewards, scores, alpha=1, min_spread=0)
    scaled = workflow_aware_advantages(rewards, scores, alpha=alpha, min_spread=0)
    tied = tied_groups(rewards)
    assert scaled[tied] == pytest.approx(alpha * unit[tied])
    assert scaled[~tied].tolist() == group_advantages(rewards)[~tied].tolist()


def test_alpha_matters_in_groups_of_two():
    advantages = workflow_aware_advantages([[1, 1]], [[0.2, 0.7]], min_spread=0)
    assert advantages[0] == pytest.approx([-0.03, 0.03])


@given(batches())
def test_calibration_lifts_a_spread_but_never_makes_one(batch):
    rewards, scores = batch
    before = workflow_aware_advantages(rewards, scores, min_spread=0)
    after = workflow_aware_advantages(rewards, scores)
    kept = ~np.isnan(rewards)
    if before.any():
        assert after[kept].std() == pytest.approx(max(0.10, before[kept].std()))
    else:
        assert not after.any()
