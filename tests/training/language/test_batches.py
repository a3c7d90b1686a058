from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workflowbench.llm import Usage
from workflowbench.training.language.config import Buffer, Temperature, TieBreak
from workflowbench.training.language.policy import micro_batch_size
from workflowbench.training.language.prompts import CaseSampler, ExperienceBuffer
from workflowbench.training.language.rollouts import batch_advantages
from workflowbench.training.tasks.task import Graded, TrainingCase

PROGRAMS = st.sampled_from(["a = 1", "a = 2", "b = f(a)", "for a in b:\n  g(a.c)", "(((", ""])


def graded(programs=PROGRAMS, rewards=(0.0, 0.2, 1.0, None)):
    return st.builds(
        Graded,
        reward=st.sampled_from(rewards),
        program=programs,
        usage=st.builds(Usage, input_tokens=st.integers(0, 999), cost=st.just(0.0)),
        operators=st.lists(st.sampled_from("ABC")).map(tuple),
        revision_gain=st.floats(-1, 1),
        execution=st.floats(0, 1),
    )


def groups(size, count, **choices):
    return st.lists(graded(**choices), min_size=size * count, max_size=size * count)


def test_rewards_one_lost_one_give_three_zero_advantages():
    batch = [Graded(1.0, program="a = 1"), Graded(None, program="b"), Graded(1.0, program="a = 1")]
    for tie_break in (None, TieBreak()):
        assert batch_advantages(batch, 3, tie_break).tolist() == [0, 0, 0]


@given(groups(3, 1, programs=st.sampled_from(["a = 1", "a=1  # x"]), rewards=[0.2]), groups(3, 2))
def test_identical_programs_get_zero_whatever_their_traces(copies, others):
    assert not batch_advantages(copies + others, 3, TieBreak())[:3].any()


@given(groups(3, 3), st.floats(0, 5))
def test_a_real_ordering_is_never_reversed(batch, alpha):
    advantages = batch_advantages(batch, 3, TieBreak(alpha=alpha)).reshape(3, 3)
    rewards = np.array([each.reward for each in batch], float).reshape(3, 3)
    better = rewards[:, :, None] > rewards[:, None, :]
    assert (advantages[:, :, None] > advantages[:, None, :])[better].all()


@given(groups(2, 3, rewards=[1.0]), st.floats(0.01, 1))
def test_a_tie_break_between_two_scales_with_alpha(batch, alpha):
    unit = batch_advantages(batch, 2, TieBreak(alpha=1, min_spread=0))
    scaled = batch_advantages(batch, 2, TieBreak(alpha=alpha, min_spread=0))
    assert scaled == pytest.approx(alpha * unit)


@pytest.mark.parametrize(
    ("better", "worse", "gap"),
    [
        ({"revision_gain": 0.8}, {}, 0.25 * 0.8),
        ({"execution": 1, "usage": Usage(1, 9)}, {"usage": Usage(1, 9)}, 0.20),
        ({"execution": 1, "usage": Usage(1, 5)}, {"execution": 1, "usage": Usage(1, 10)}, 0.10 / 2),
        ({"operators": ("A", "B")}, {"operators": ("A", "A")}, 0.10 / 2),
    ],
)
def test_each_part_of_the_tie_break_has_its_weight(better, worse, gap):
    batch = [Graded(1.0, program="a = 1", **better), Graded(1.0, program="a = 2", **worse)]
    advantages = batch_advantages(batch, 2, TieBreak(min_spread=0))
    assert advantages == pytest.approx([0.12 * gap / 2, -0.12 * gap / 2])


def test_diversity_is_measured_against_the_whole_batch():
    first, second = (Graded(1.0, program=program) for program in ("a = 1", "print(b.c)"))
    assert batch_advantages([first, second, first, first], 2, TieBreak())[1] > 0
    assert batch_advantages([first, second, second, second], 2, TieBreak())[1] < 0


def test_the_sampler_keeps_ratios_shows_every_case_and_continues():
    cases = [TrainingCase(f"{domain}{n}", domain) for domain in "abc" for n in range(6)]
    sampler = CaseSampler(cases, {"a": 2, "b": 1, "c": 0}, seed=3)
    drawn = sampler.draw(18)
    assert Counter(drawn) == {case: 2 - "ab".index(case.domain) for case in cases[:12]}
    resumed = CaseSampler(cases, {"a": 2, "b": 1, "c": 0}, seed=3)
    resumed.drawn = dict(sampler.drawn)
    assert resumed.draw(9) == sampler.draw(9) != drawn[:9]


def test_the_buffer_keeps_each_domains_best_once():
    buffer, random = ExperienceBuffer(Buffer(size=2, share=1, examples=5)), np.random.default_rng(0)
    for program, reward in [
        *[("a = 1", 1.0), ("a=1 # again", 1.0)],
        *[("lucky = 1", 1.0), ("lucky = 1", 0.0)],
        *[("poor = 1", 0.2), ("lost = 1", None), ("b = 1", 0.7)],
    ]:
        buffer.add(TrainingCase("1", "math"), Graded(reward, valid=True, program=program))
    buffer.add(TrainingCase("2", "code"), Graded(1.0, valid=False, program="invalid = 1"))
    assert sorted(buffer.examples("math", random)) == ["a = 1", "b = 1"]
    assert buffer.examples("code", random) == []


def test_the_temperature_falls_over_150_steps():
    assert [Temperature().at(n) for n in (0, 75, 150, 400)] == pytest.approx(
        [0.5, 0.325, 0.15, 0.15]
    )


def test_a_micro_batch_divides_the_batch_and_fits():
    assert [micro_batch_size(10, most) for most in (1, 4, 7, 99)] == [1, 2, 5, 10]
