import json
import runpy
from pathlib import Path

import pytest

from tests.live import desk
from workflowbench.envs.text import TextEnv
from workflowbench.errors import WorkflowBenchError
from workflowbench.live.world import WorldError
from workflowbench.simulator.text.conversation import ENDED
from workflowbench.training.adapters import ToolEnvironment, episode_rows

OPTIONS = {"split": "validation"}
DESK = {"world": desk.SPEC, "flaw": "clean", "fault_rate": 0}


@pytest.mark.parametrize("options", [OPTIONS, {"world": "office"}], ids=["text", "live"])
def test_a_row_gives_one_episode_whatever_was_played_before(options):
    first, second = episode_rows(2, first_seed=5)
    fresh, used = ToolEnvironment(**options), ToolEnvironment(**options)
    other = used.reset(**second)
    used.call("finish")
    assert fresh.reset(**first) == used.reset(**first) != other
    name = json.loads(fresh.reset(**first).split("\n")[1])["name"]
    for call in ("conditional_branch", name, "retry_tool"):
        assert fresh.call(call) == used.call(call)
    assert fresh.get_reward() == used.get_reward()


def test_rewards_are_the_environments_and_stopping_early_pays_for_the_steps_left():
    environment, env = ToolEnvironment(**OPTIONS), TextEnv(protocol="native", **OPTIONS)
    assert environment.reset(seed=1).endswith(env.reset(seed=1)[0])
    result, total, *_ = env.step({"name": "conditional_branch"})
    assert environment.call("conditional_branch") == result
    total += sum(env.step("")[1] for _ in range(4))
    assert environment.get_reward() == environment.get_reward() == pytest.approx(total)
    assert environment.call("finish") == ENDED
    environment.reset(seed=1)
    assert environment.get_reward() < env.task_state.budget * env.settings().reward.step


@pytest.mark.parametrize("error", [WorldError("it died"), KeyError("a bug")])
def test_a_broken_world_is_never_scored(error, monkeypatch):
    environment = ToolEnvironment(**DESK)
    environment.reset(seed=0)

    def broken(self, name, arguments):
        raise error

    monkeypatch.setattr(desk.Tickets, "call", broken)
    assert environment.call("close", {"id": 1}) == ENDED
    if isinstance(error, WorldError):
        assert environment.get_reward() is None
    else:
        with pytest.raises(KeyError):
            environment.get_reward()


def test_a_row_without_a_seed_is_refused():
    with pytest.raises(WorkflowBenchError, match="episode_rows"):
        ToolEnvironment(**DESK).reset(prompt=[])


@pytest.mark.slow
def test_the_example_trains_in_a_live_world(tmp_path):
    pytest.importorskip("trl")
    from safetensors.torch import load_file

    from tests.training.adapters.caller import save_tiny_caller

    policy = save_tiny_caller(tmp_path / "policy", ["finish", "show", "close"])
    example = Path(__file__).parents[3] / "examples/trl_tool_environment.py"
    runpy.run_path(str(example))["main"](str(policy), str(tmp_path), desk.SPEC, steps=2, tokens=60)
    adapter = load_file(tmp_path / "adapter_model.safetensors")
    assert any(weight.any() for name, weight in adapter.items() if "lora_B" in name)


@pytest.mark.slow
def test_a_tiny_models_reward_rises_under_the_stock_trainer():
    pytest.importorskip("trl")
    from benchmarks.trl_factory import main

    gain, margin = main()
    assert gain > margin


def test_a_world_of_none_is_the_simulator():
    given, left_out = ToolEnvironment(world=None, **OPTIONS), ToolEnvironment(**OPTIONS)
    assert given.reset(seed=0) == left_out.reset(seed=0)
