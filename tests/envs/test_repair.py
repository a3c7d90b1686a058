import dataclasses

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from tests.tables.samples import cities
from workflowbench.agents.repair import load_selector
from workflowbench.errors import WorkflowBenchError
from workflowbench.llm import scripted_model
from workflowbench.tables.cases import RepairCase
from workflowbench.tables.cases.pool import write_cases
from workflowbench.tables.matching import Gold
from workflowbench.tables.question import Question
from workflowbench.tables.repair.strategies import ACCEPT, ACTIONS, REGENERATE, STRATEGIES
from workflowbench.tables.table import DataTable

RIGHT = "answer = df['Visitors'].sum()"
CASE = RepairCase(
    "one", DataTable(cities()), Question("Total visitors?"), RIGHT, Gold.of(["16890"])
)


def make(**options):
    return gymnasium.make("WorkflowBench-Repair-v0", **options)


@pytest.fixture
def on_case(tmp_path_factory):
    def started(code, model=None, **labels):
        path = tmp_path_factory.mktemp("cases") / "cases.jsonl"
        write_cases(path, [dataclasses.replace(CASE, code=code, **labels)], {})
        env = make(cases=path, split="all", model=model)
        return env, *env.reset(seed=0)

    return started


def paid(env, *actions):
    return sum(env.step(action)[1] for action in actions)


def test_it_passes_gymnasiums_checks():
    env = make(split="validation", render_mode="ansi")
    check_env(env.unwrapped)
    assert (env.observation_space.shape, env.action_space.n) == ((64,), 20)


@pytest.mark.parametrize(
    ("code", "reward"),
    [
        (RIGHT, 0.4 + 0.3 + 0.095 + 0.1),
        ("answer = df['Visitors'].sum() + 100", 0.4 + 0.3 + 0.095 + 0.1),
        ("answer = df['Hotels'].sum()", 0.3 + 0.095 + 0.1),
        ("answer = 0\nfor _, row in df.iterrows():\n    answer += row.Visitors", 0.7 + 0.085),
        ("answer = df['Guests'].sum()", -0.15 + 0.095 + 0.1),
    ],
)
def test_the_reward_has_its_weights(on_case, code, reward):
    assert paid(on_case(code)[0], ACCEPT) == pytest.approx(reward)


def test_a_number_within_one_percent_is_paid_and_is_no_success(on_case):
    assert not on_case(f"{RIGHT} + 100")[0].step(ACCEPT)[4]["is_success"]


def test_a_repair_really_runs_and_is_paid_for_its_progress(on_case):
    env, _, info = on_case("answer = df['visitors'].sum()")
    assert np.flatnonzero(info["action_mask"]).tolist() == [ACTIONS["column_names"]]
    assert paid(env, ACTIONS["column_names"], ACCEPT) == pytest.approx(0.895 + 0.075)


def test_breaking_and_mending_earns_nothing(on_case):
    env, _, _ = on_case(RIGHT, scripted_model(["answer = (", RIGHT]))
    assert paid(env, REGENERATE, REGENERATE, ACCEPT) == paid(on_case(RIGHT)[0], ACCEPT)


def test_masked_actions_waste_the_three_rounds(on_case):
    env, _, _ = on_case(RIGHT)
    assert [env.step(REGENERATE)[2] for _ in range(3)] == [False, False, True]
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(ACCEPT)


def test_no_action_rewrites_an_answer_on_a_guess(on_case):
    code = "answer = df['Visitors'].mean()"
    env, seen, info = on_case(code)
    assert seen[env.unwrapped.feature_names.index("cause/other_aggregate")] == 0.5
    assert np.flatnonzero(info["action_mask"]).tolist() == [ACCEPT]
    for action in range(1, 20):
        env.reset()
        assert env.step(action)[4]["code"] == code


def test_the_gold_answer_and_the_labels_do_not_show(on_case):
    code = "answer = df['Visitors'].mean()"
    _, seen, info = on_case(code)
    _, other, other_info = on_case(code, gold=Gold.of(["3378"]), kind="logic", cause="dates")
    assert seen.any()
    np.testing.assert_equal((seen, info), (other, other_info))


def test_with_a_model_each_strategy_sends_its_own_prompt(on_case):
    prompts = []
    model = scripted_model(lambda request: prompts.append(request.messages[-1]["content"]) or RIGHT)
    env, _, _ = on_case("answer = df['visitors'].sum()", model)
    for action in range(1, 20):
        env.reset()
        assert env.step(action)[4]["code"] == RIGHT
        assert STRATEGIES[action].advice in prompts[-1]
    assert "the nearest is 'Visitors'" in prompts[0]


def test_a_models_repair_of_a_built_in_case_runs_in_the_sandbox(tmp_path):
    env = make(model=scripted_model(f"open({str(tmp_path / 'leak')!r}, 'w')"), render_mode="ansi")
    env.reset(seed=0)
    env.step(REGENERATE)
    assert "PermissionError" in env.render()


def test_bad_options_are_named():
    with pytest.raises(WorkflowBenchError, match="unknown split"):
        make(split="dev")
    for case, message in ((-1, "no case -1"), ("first", "whole number")):
        with pytest.raises(WorkflowBenchError, match=message):
            make().reset(options={"case": case})


@pytest.mark.parametrize("name", ["rules", "trained"])
def test_the_shipped_selectors_repair_held_out_cases(name):
    env, select, successes = make(split="validation"), load_selector(name), 0
    for number in range(60):
        (seen, info), ended = env.reset(options={"case": number}), False
        while not ended:
            seen, _, ended, _, info = env.step(select(seen, info["action_mask"]))
        assert info["is_success"] or not info["was_right"]
        successes += info["is_success"]
    assert successes >= 36  # of which 16 were right already
