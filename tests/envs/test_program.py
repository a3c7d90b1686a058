import subprocess
import sys
from collections import Counter

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

from tests.programs.samples import CODE, MATH, QA, workflow
from workflowbench import WorkflowBenchError
from workflowbench.llm import ProviderError, scripted_model
from workflowbench.programs import example_program

ID = "WorkflowBench-Program-v0"
DIRECT = example_program("direct").source


def make(script="42", problems=(MATH, QA, CODE), **options):
    return gymnasium.make(ID, problems=problems, model=scripted_model(script), **options)


def test_it_passes_gymnasiums_checker():
    with make(problems=None) as env:
        check_env(env.unwrapped, skip_render_check=True)


def test_an_episode_is_one_program():
    with make(render_mode="ansi") as env:
        observation, info = env.reset(options={"problem": "m"})
        assert observation == MATH.text
        assert info == {"problem_id": "m", "problem_type": "math", "entry_point": ""}
        _, reward, terminated, truncated, info = env.step(f"```python\n{DIRECT}```")
        assert (reward, terminated, truncated) == (1.0, True, False)
        assert (info["outcome"], info["correct"], info["model_calls"]) == ("graded", True, 1)
        assert info["operators"] == ["Custom"]
        assert env.render().endswith("graded, reward 1.0: 42")
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step(DIRECT)


def test_the_four_outcomes():
    actions = [DIRECT, "?", workflow("return 1 / 0"), DIRECT]
    seen = []
    with make(["7", ProviderError("down")]) as env:
        for action in actions:
            env.reset(options={"problem": 0})
            _, reward, terminated, _, info = env.step(action)
            seen.append((info["outcome"], reward, info["scored"], terminated))
    assert seen == [
        ("graded", 0.2, True, True),
        ("invalid", 0.0, True, True),
        ("crashed", 0.0, True, True),
        ("provider_error", 0.0, False, True),
    ]


def test_what_to_change_is_the_next_observation_while_attempts_remain():
    with make(problems=[MATH], max_attempts=2, fallback=True) as env:
        env.reset()
        observation, reward, terminated, _, info = env.step("import os\n" + DIRECT)
        assert observation.startswith(MATH.text)
        assert "line 1: remove the import of os" in observation
        assert (reward, terminated, info["fallback_answer"]) == (0.0, False, None)
        assert env.step(DIRECT)[1:3] == (1.0, True)

        env.reset()
        env.step("?")
        _, reward, terminated, _, info = env.step("?")
        assert (reward, terminated, info["attempt"], info["fallback_answer"]) == (0, True, 2, "42")


def test_problems_are_drawn_by_ratio_and_by_seed():
    env = make(ratios={"math": 3, "qa": 1})
    drawn = [env.reset(seed=seed)[1]["problem_type"] for seed in range(400)]
    assert Counter(drawn) == {"math": pytest.approx(300, abs=30), "qa": pytest.approx(100, abs=30)}
    assert drawn[:20] == [env.reset(seed=seed)[1]["problem_type"] for seed in range(20)]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("kind", [gymnasium.vector.SyncVectorEnv, gymnasium.vector.AsyncVectorEnv])
def test_it_runs_in_a_vector(kind):
    envs = kind([lambda: make(problems=[MATH])] * 2)
    try:
        assert tuple(envs.reset(seed=0)[0]) == (MATH.text, MATH.text)
        _, rewards, _, _, info = envs.step(("?", DIRECT))
    finally:
        envs.close()
    assert (list(rewards), list(info["outcome"])) == ([0, 1], ["invalid", "graded"])


def test_with_no_arguments_it_loads_no_model_until_one_is_called():
    script = (
        f"import sys, gymnasium; env = gymnasium.make('workflowbench:{ID}'); env.reset(seed=0)\n"
        f"print(env.step({workflow('return 1')!r})[-1]['outcome'], 'torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "graded False\n"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_attempts": 0}, "max_attempts must be 1 or more"),
        ({"limits": {"second": 1}}, "unknown limit 'second'"),
        ({"ratios": {"maths": 1}}, "unknown domain"),
        ({"problems": "missing.jsonl"}, "cannot read missing.jsonl"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(WorkflowBenchError, match=message):
        make(**options)


@pytest.mark.parametrize("problem", [3, -1, "unknown"])
def test_a_problem_that_is_not_there_is_named(problem):
    with pytest.raises(WorkflowBenchError, match="problem"):
        make().reset(options={"problem": problem})


@pytest.mark.slow
def test_a_real_model_answers_through_a_program(monkeypatch, tmp_path):
    monkeypatch.setenv("WORKFLOWBENCH_CACHE", str(tmp_path))
    model = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"
    with gymnasium.make(ID, problems=[MATH], model=model) as env:
        env.reset(seed=0)
        info = env.step(workflow("return await self.llm('What is the capital of France?')"))[-1]
    assert (info["outcome"], info["model_calls"], info["cost"]) == ("graded", 1, 0.0)
    assert "Paris" in info["answer"]
