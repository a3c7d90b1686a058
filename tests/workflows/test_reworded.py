import json
import os
import re
import statistics
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from runpy import run_path

import gymnasium
import pytest

from workflowbench import load_agent, load_results, load_suite, run_suite
from workflowbench.errors import WorkflowBenchError
from workflowbench.evaluation.run.replay import find_episodes, replay
from workflowbench.tools.formats.loading import builtin_catalog
from workflowbench.tools.wordings import builtin_wordings
from workflowbench.workflows.flaw_registry import BUILTIN_FLAWS, inject_flaw
from workflowbench.workflows.source import TaskSource, builtin_generator, load_tasks
from workflowbench.workflows.task import TASK_TYPES

FEW = dict.fromkeys(TASK_TYPES, 8)
CATALOG, WORDINGS = builtin_catalog(), builtin_wordings()
PHRASES = {phrase for tool in CATALOG for phrase in tool.requests}


@pytest.fixture(
    scope="module", params=[FEW, pytest.param(None, marks=pytest.mark.slow)], ids=["few", "all"]
)
def pairs(request):
    """Each test task with its rewording."""
    splits = (load_tasks(TaskSource(split, request.param)) for split in ("test", "reworded"))
    return list(zip(*splits, strict=True))


def words(text):
    return re.findall(r"[\w']+", text.lower())


def runs_of(length, text):
    said = words(text)
    return {tuple(said[at : at + length]) for at in range(len(said) - length + 1)}


def test_any_task_of_the_catalog_can_be_worded():
    parameters = {parameter.name: parameter for tool in CATALOG for parameter in tool.parameters}
    switches = {name for name, parameter in parameters.items() if parameter.type == "boolean"}
    assert set(WORDINGS.goals) == {tool.capability for tool in CATALOG}
    assert set(WORDINGS.details) == {
        tool.capability
        for tool in CATALOG
        if CATALOG.look_alikes(tool.name) and CATALOG.consumers(tool.gives)
    }
    assert set(WORDINGS.switches) == switches
    assert set(WORDINGS.values) == set(parameters) - switches
    assert all(text.count("{}") == 1 for texts in WORDINGS.values.values() for text in texts)


def test_no_wording_stands_for_two_things():
    texts = [*WORDINGS.clauses(), *(text for texts in WORDINGS.values.values() for text in texts)]
    texts += [text for switch in WORDINGS.switches.values() for text in switch.values()]
    assert len({tuple(words(text)) for text in texts}) == len(texts)


def test_no_wording_holds_a_phrase_of_the_other_splits_or_five_words_of_one():
    known = {tuple(words(phrase)) for phrase in PHRASES}
    known |= {run for phrase in PHRASES for run in runs_of(5, phrase)}
    for wording in WORDINGS.clauses():
        assert not known & set().union(*(runs_of(n, wording) for n in range(1, 6))), wording


@pytest.mark.slow
@pytest.mark.parametrize("split", ["train", "validation", "test"])
def test_no_wording_occurs_in_another_split(split):
    tasks = load_tasks(TaskSource(split))
    assert {clause for task in tasks for clause in task.clauses} <= PHRASES
    everything = "\n".join(task.request.lower() for task in tasks)
    assert [text for text in WORDINGS.clauses() if text.lower() in everything] == []


def test_only_the_wording_and_the_reliabilities_change(pairs):
    for old, new in pairs:
        assert new.id == old.id.replace("test-", "reworded-")
        assert not set(new.clauses) & PHRASES
        tools = zip(new.toolbox, old.toolbox, strict=True)
        steps = zip(new.plan.steps, old.plan.steps, strict=True)
        assert old == replace(
            new,
            **{name: getattr(old, name) for name in ("id", "request", "clauses", "relevance")},
            reworded_from=None,
            toolbox=tuple(replace(tool, reliability=was.reliability) for tool, was in tools),
            plan=replace(
                new.plan, steps=tuple(replace(step, validate=was.validate) for step, was in steps)
            ),
        )


def test_a_request_names_each_goal_and_each_stage_with_a_look_alike(pairs):
    for _, task in pairs:
        expected = 0
        for step in task.plan.steps:
            is_goal = step.gives in task.goals
            if is_goal or CATALOG.look_alikes(step.tool):
                options = (WORDINGS.goals if is_goal else WORDINGS.details)[
                    task.tool(step.tool).capability
                ]
                assert set(options) & set(task.clauses)
                expected += 1
        assert len(task.clauses) == expected
        places = [task.request.lower().index(clause.lower()) for clause in task.clauses]
        assert places == sorted(places)


def test_a_request_carries_every_value_and_all_that_is_given(pairs):
    for _, task in pairs:
        assert all(CATALOG.describe_artifact(name) in task.request for name in task.given)
        for name, value in task.values.items():
            if isinstance(value, bool):
                stated = [WORDINGS.switches[name][f"when_{json.dumps(value)}"]]
            else:
                is_list = isinstance(value, list | tuple)
                shown = " and ".join(map(json.dumps, value)) if is_list else value
                stated = [text.format(shown) for text in WORDINGS.values[name]]
            assert any(text in task.request for text in stated), (name, task.request)


def test_reliabilities_keep_their_distribution_and_say_nothing_of_the_tool(pairs):
    before, after = (
        [tool.reliability for pair in pairs for tool in pair[side].toolbox] for side in (0, 1)
    )
    catalog = [tool.reliability for tool in CATALOG]
    error = len(after) ** -0.5
    assert set(after) == set(catalog)
    assert abs(statistics.mean(after) - statistics.mean(catalog)) < 4 * 0.055 * error
    assert abs(statistics.correlation(before, after)) < 4 * error


def test_a_clean_plan_validates_by_the_new_reliabilities(pairs):
    for _, task in pairs:
        for step in task.plan.steps:
            tool = task.tool(step.tool)
            assert step.validate == (not tool.side_effect and tool.reliability < 0.95)


@pytest.mark.parametrize("flaw", [name for name in BUILTIN_FLAWS if name != "missing_validation"])
def test_a_flaw_makes_the_same_edits_as_in_the_test_task(pairs, flaw):
    def calls(task):
        draft = inject_flaw(task, flaw, "medium")
        return draft and [replace(step, validate=False) for step in draft.steps]

    assert [calls(new) for _, new in pairs] == [calls(old) for old, _ in pairs]


def test_a_task_follows_from_its_id_and_keeps_its_draws_in_a_larger_toolbox(pairs):
    for _, task in pairs[:: len(pairs) // 5]:
        assert builtin_generator().task(task.id) == task
        larger = builtin_generator(40).task(task.id)
        assert larger.request == task.request
        assert set(task.toolbox) < set(larger.toolbox)


def test_the_tasks_need_no_model_and_do_not_depend_on_the_hash_seed(tmp_path):
    program = (
        "import sys; from workflowbench.workflows.source import TaskSource, load_tasks;"
        f"print(ascii(load_tasks(TaskSource('reworded', {FEW}))));"
        "assert 'torch' not in sys.modules"
    )
    variables = {**os.environ, "PYTHONHASHSEED": "7", "WORKFLOWBENCH_CACHE": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", program], env=variables, text=True)
    assert printed.strip() == ascii(load_tasks(TaskSource("reworded", FEW)))


@pytest.mark.parametrize("option", ["catalog", "tasks", "overlay"])
def test_a_users_own_tasks_cannot_be_reworded(option):
    with pytest.raises(WorkflowBenchError, match="only the built-in tasks are reworded"):
        load_suite("reworded", **{option: "mine.yaml"})


def test_discrete_and_text_agents_play_the_suite_and_are_replayed(tmp_path):
    prompts = []

    async def reader(request, tools):
        prompts.append(request)

    counts = {"data_pipeline": 2}
    suite = load_suite("reworded", counts=counts, trials=1, fault_rate=0, conditions=["clean"])
    run_suite(suite, ["follower", reader], tmp_path)
    assert load_results(tmp_path).query("agent == 'follower'")["success"].tolist() == [True] * 2
    for task in load_tasks(suite.source()):
        assert any(task.request in prompt for prompt in prompts)
        episodes = find_episodes(tmp_path, f"{task.id}/clean/0")
        assert [task.request in replay(tmp_path, episode) for episode in episodes] == [True] * 2


@pytest.mark.slow
@pytest.mark.parametrize("name", ["v0", "Text-v0", "Plan-v0"])
def test_each_environment_takes_the_split(name):
    task = load_tasks(TaskSource("reworded", {"data_pipeline": 1}))[0]
    env = gymnasium.make(f"WorkflowBench-{name}", split="reworded", render_mode="ansi")
    env.reset(seed=0, options={"task": task.id})
    assert task.request in env.render()


@pytest.mark.slow
def test_a_memorised_table_lifts_ppo_on_seen_domains_and_not_when_reworded():
    script = run_path(str(Path(__file__).parents[2] / "benchmarks" / "memorised.py"))
    tables = script["tables_from"](load_tasks(TaskSource("train")))
    standard, reworded = (
        script["lifts"](load_agent("ppo"), load_suite(name, trials=1), tables)
        for name in ("standard", "reworded")
    )
    assert (standard.query("domains == 'seen'")["low"] > 0.01).all()
    assert (reworded["mean"] < 0.01).all()


def test_a_planners_plans_are_a_condition(tmp_path):
    options = {"counts": FEW, "trials": 1, "conditions": ["generated:backward"]}
    run_suite(load_suite("reworded", **options), ["follower"], tmp_path)
    assert load_results(tmp_path)["success"].any()
