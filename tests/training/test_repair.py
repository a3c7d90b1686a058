"""Both kinds of training on WorkflowBench-Repair-v0."""

import numpy as np
import pytest

from tests.tables.samples import attempt, cities
from workflowbench import train
from workflowbench.agents.repair import load_selector
from workflowbench.llm import run_sync
from workflowbench.runs.lines import read_lines
from workflowbench.tables.cases import RepairCase
from workflowbench.tables.cases.pool import write_cases
from workflowbench.tables.matching import Gold
from workflowbench.tables.question import Question
from workflowbench.tables.repair.selection import features_of
from workflowbench.tables.repair.session import RepairSession
from workflowbench.tables.repair.strategies import ACCEPT, ACTIONS, REGENERATE
from workflowbench.tables.table import DataTable
from workflowbench.training.configuration import load_config
from workflowbench.training.language.grading import Sample, rates
from workflowbench.training.tasks.repair import RepairTask

RIGHT = "answer = df['Visitors'].sum()"
DOUBTED = "What is the total of visitors?", "answer = df['Visitors'].mean()", "16890"
# The same repair is needed for one and spoils the other, so that no fixed habit wins.
TRUE_SIGN = "Which city has most rooms?", "answer = df.loc[df['Rooms'].idxmax(), 'City']", "Lyon"
FALSE_ALARM = "How many cities pass?", "answer = sum(df['Rooms'] > '50')", "3"
ROOMS = ["9", "80", "100", "7", "20"]


def case_file(folder, *programs):
    table = DataTable(cities(Rooms=ROOMS))
    cases = [
        RepairCase(question, table, Question(question), code, Gold.of([gold]), "semantic")
        for question, code, gold in programs
    ]
    write_cases(folder / "cases.jsonl", cases, {})
    return str(folder / "cases.jsonl")


def choice(selector, question, code, _):
    first = attempt(cities(Rooms=ROOMS), question, code)
    session = RepairSession(DataTable(cities(Rooms=ROOMS)), Question(question), (first,))
    assert session.mask().sum() == 2
    return selector(features_of(session), session.mask())


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        {"algorithm": "grpo", "group_size": 4},
        {"algorithm": "ppo"},
        {"algorithm": "dqn", "learning_starts": 100, "target_interval": 100, "replay_ratio": 8},
    ],
    ids=lambda settings: settings["algorithm"],
)
def test_a_selector_learns_which_signs_to_trust(tmp_path, settings):
    config = settings | {
        "env": "WorkflowBench-Repair-v0",
        "env_options": {"cases": case_file(tmp_path, TRUE_SIGN, FALSE_ALARM)},
        "hidden": [32],
        "steps": 1000,
        "num_envs": 16,
        "batch_size": 32,
        "learning_rate": 0.01,
        "evaluation": {"episodes": 8, "every": 250},
    }
    selector = load_selector(train(config, tmp_path / "run"))
    assert choice(selector, *TRUE_SIGN) == ACTIONS["type_conversion"]
    assert choice(selector, *FALSE_ALARM) == ACCEPT


def test_the_shipped_selector_regenerates_only_as_a_last_resort():
    select, mask = load_selector("trained"), np.arange(20) == REGENERATE
    for features in np.eye(64, dtype=np.float32):
        assert select(features, mask) == REGENERATE
        assert select(features, mask | (np.arange(20) == ACCEPT)) == ACCEPT


def test_a_selector_that_never_met_a_model_leaves_doubts_to_the_rules():
    first = attempt(cities(), *DOUBTED[:2])
    session = RepairSession(DataTable(cities()), Question(DOUBTED[0]), (first,), has_model=True)
    assert session.mask()[ACTIONS["aggregation"]]
    assert load_selector("trained")(features_of(session), session.mask()) == ACCEPT


def test_the_presets_hold_their_recipes():
    selector, language = load_config("repair-grpo"), load_config("repair-language")
    assert (selector.algorithm, tuple(selector.hidden)) == ("grpo", (128, 128))
    assert language.policy == "Qwen/Qwen2.5-14B-Instruct"
    assert (language.group_size, language.batch_size, language.epochs) == (4, 16, 5)
    assert (language.learning_rate, language.kl_coefficient) == (1e-6, 0.01)


def test_a_completion_gets_the_environments_reward(tmp_path):
    task = RepairTask({"cases": case_file(tmp_path, DOUBTED)}, None)
    (case,) = task.training
    assert "ask for sum, not mean" in task.prompt(case, [])[-1]["content"]
    right, broken = (run_sync(task.grade(case, text)) for text in (f"```\n{RIGHT}\n```", "(("))
    assert (right.success, right.reward) == (True, pytest.approx(0.895))
    assert (broken.success, broken.valid, broken.reward < 0) == (False, False, True)
    samples = [Sample(case, "", graded) for graded in (right, broken)]
    assert rates(samples, "eval")["eval/executed"] == 0.5


@pytest.mark.slow
def test_the_language_preset_trains_a_tiny_model(tmp_path):
    pytest.importorskip("trl", reason="needs the train extra")
    from tests.training.language.folders import weights
    from tests.training.language.tiny import save_tiny_model

    small = {
        "policy": str(save_tiny_model(tmp_path / "policy", (f"{RIGHT}\n", "(((\n"))),
        "env_options.cases": case_file(tmp_path, *[DOUBTED] * 16),
        "dtype": "float32",
        "mixed_precision": "none",
        "max_completion_tokens": 1,
        "evaluation.cases": 2,
    }
    run = train("repair-language", tmp_path / "run", small)
    samples = [row for row in read_lines(run / "samples.jsonl") if row["stage"] == "rollout"]
    assert len(samples) == 5 * 16 * 4
    assert {row["reward"] > 0.8 for row in samples} == {True, False}
    assert not weights(run).equal(weights(run, "start"))
