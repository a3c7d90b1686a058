import gymnasium
import pytest
from gymnasium.vector import AsyncVectorEnv, SyncVectorEnv

from workflowbench.envs.text_space import AnyText
from workflowbench.errors import WorkflowBenchError


class Echo(gymnasium.Env):
    def __init__(self):
        self.observation_space = AnyText()
        self.action_space = AnyText(["left", "right"])

    def reset(self, *, seed=None, options=None):
        return "start", {}

    def step(self, action):
        return action, 0.0, False, False, {}


def test_admits_any_string_and_nothing_else():
    assert all(text in AnyText() for text in ["", "é\0\n😀", "x" * 10**6])
    assert not any(other in AnyText() for other in [b"x", 3, None, ["x"]])


def test_samples_its_examples_reproducibly():
    first, second = AnyText(["a", "b"], seed=1), AnyText(["a", "b"], seed=1)
    drawn = [first.sample() for _ in range(20)]
    assert drawn == [second.sample() for _ in range(20)]
    assert set(drawn) == {"a", "b"}


@pytest.mark.parametrize(
    "make",
    [SyncVectorEnv, AsyncVectorEnv, lambda makers: AsyncVectorEnv(makers, shared_memory=False)],
)
def test_vector_environments_carry_text_unchanged(make):
    envs = make([Echo, Echo])
    try:
        started, _ = envs.reset()
        assert envs.step(("a long\0 é 😀 \ud800", ""))[0] == ("a long\0 é 😀 \ud800", "")
        assert envs.step(("b", "c"))[0] == ("b", "c")
        assert started == ("start", "start")
        assert set(envs.step(envs.action_space.sample())[0]) <= {"left", "right"}
    finally:
        envs.close()


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_text_too_long_for_shared_memory_is_refused_not_cut():
    envs = AsyncVectorEnv([Echo])
    envs.reset()
    with pytest.raises(WorkflowBenchError, match="shared_memory=False"):
        envs.step(("x" * (2**20 + 1),))
    envs.close(terminate=True)
