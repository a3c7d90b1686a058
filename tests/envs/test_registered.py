"""What holds for every registered id."""

import warnings

import gymnasium as gym
import pytest
from gymnasium.utils.env_checker import check_env
from stable_baselines3.common.env_checker import check_env as check_for_baselines

from workflowbench.llm import scripted_model

IDS = sorted(name for name in gym.registry if name.startswith("WorkflowBench"))


@pytest.fixture(params=IDS)
def env(request):
    options = {"model": scripted_model("4")} if "Program" in request.param else {}
    with gym.make(request.param, **options) as made:
        yield made.unwrapped


def test_there_are_five():
    assert len(IDS) == 5


def test_the_checkers_pass_without_a_warning(env):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env)
        if isinstance(env.observation_space, gym.spaces.Box):
            check_for_baselines(env, skip_render_check=False)


def test_the_docstring_is_a_specification(env):
    for part in ("action", "observation", "start", "reward", "ending", "info", "arguments"):
        assert part in type(env).__doc__.lower()
