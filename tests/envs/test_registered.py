"""What holds for every registered id."""

import re
import warnings
from pathlib import Path

import gymnasium as gym
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from stable_baselines3.common.env_checker import check_env as check_for_baselines

from workflowbench import WorkflowBenchError
from workflowbench.llm import scripted_model

IDS = sorted(name for name in gym.registry if name.startswith("WorkflowBench"))


@pytest.fixture(params=IDS)
def env(request):
    options = {"model": scripted_model("4")} if "Program" in request.param else {}
    with gym.make(request.param, **options) as made:
        yield made.unwrapped


def test_the_registered_ids_are_those_that_the_manual_promises():
    page = Path(__file__).parents[2] / "docs" / "api.md"
    assert set(re.findall(r"WorkflowBench-[\w-]*v\d+", page.read_text())) == set(IDS)


def test_the_checkers_pass_without_a_warning(env):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env)
        if isinstance(env.observation_space, gym.spaces.Box):
            check_for_baselines(env, skip_render_check=False)


def test_a_seed_gives_the_same_episode_whatever_came_before(env):
    def episode(seed):
        env.action_space.seed(seed)
        steps = [env.reset(seed=seed)]
        while len(steps) < 5 and not any(steps[-1][2:4]):
            steps.append(env.step(env.action_space.sample()))
        return steps

    first, other, again = episode(1), episode(2), episode(1)
    assert data_equivalence(first, again)
    assert not data_equivalence(first, other)


@pytest.mark.parametrize("name", IDS)
def test_a_misspelt_argument_is_refused_by_name(name):
    with pytest.raises((TypeError, WorkflowBenchError), match="splitt"):
        gym.make(name, splitt="test")
