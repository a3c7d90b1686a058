import os
import statistics
import subprocess
import sys
from collections import Counter

import pytest

from workflowbench.errors import WorkflowBenchError
from workflowbench.tools.catalog import Catalog
from workflowbench.tools.formats.loading import builtin_catalog
from workflowbench.workflows.generator import UNSEEN_DOMAINS, TaskGenerator
from workflowbench.workflows.source import TaskSource, builtin_generator, load_tasks
from workflowbench.workflows.task import DIFFICULTIES, TASK_TYPES

# Building the three splits takes up to half a minute.
pytestmark = pytest.mark.slow

FEW = dict.fromkeys(TASK_TYPES, 5)


@pytest.fixture(scope="module")
def splits():
    return {split: load_tasks(TaskSource(split)) for split in ("train", "validation", "test")}


@pytest.fixture(scope="module")
def tasks(splits):
    return [task for split in splits.values() for task in split]


def planned(task):
    return [task.tool(step.tool) for step in task.plan.steps]


def plans(tasks):
    """Plans that differ only in order, values or the choice of alternatives count as one."""
    return {frozenset(tool.capability for tool in planned(task)) for task in tasks}


def look_alikes(task):
    made = {tool.gives for tool in planned(task)}
    return [t for t in task.toolbox if t.gives in made and t.capability not in task.stages]


def test_training_has_two_thousand_plans_and_no_split_shares_one(splits):
    train, validation, test = (plans(splits[name]) for name in ("train", "validation", "test"))
    assert len(train) >= 2000
    assert not train & test
    assert not validation & (train | test)


def test_the_test_split_is_large_and_mostly_long(splits):
    assert len(splits["test"]) >= 500
    assert statistics.median(len(task.plan.steps) for task in splits["test"]) >= 5


def test_two_domains_appear_only_in_the_test_split(splits):
    used = {
        name: {tool.domain for task in split for tool in planned(task)}
        for name, split in splits.items()
    }
    assert used["test"] == set(builtin_catalog().domains)
    assert used["test"] - used["train"] - used["validation"] == set(UNSEEN_DOMAINS)
    assert len(UNSEEN_DOMAINS) == 2
    for task in splits["test"]:
        assert task.unseen_domain == (task.domain in UNSEEN_DOMAINS)


def test_in_training_a_tool_of_an_unseen_domain_is_at_most_a_distractor(splits):
    for task in splits["train"]:
        useful = [tool for tool in task.toolbox if tool.capability in task.stages]
        assert not {tool.domain for tool in useful + look_alikes(task)} & set(UNSEEN_DOMAINS)


def test_every_split_has_every_type_at_every_difficulty(splits):
    everything = {(kind, level) for kind in TASK_TYPES for level in DIFFICULTIES}
    for split in splits.values():
        assert {(task.task_type, task.difficulty) for task in split} == everything
        assert len({task.id for task in split}) == len(split)


@pytest.mark.parametrize(
    ("task_type", "lengths"),
    [
        ("basic_task", {1}),
        ("simple_task", {2, 3}),
        ("data_pipeline", {4, 5, 6}),
        ("api_integration", {4, 5, 6}),
        ("multi_stage_pipeline", {6, 7, 8}),
    ],
)
def test_each_type_has_its_lengths(tasks, task_type, lengths):
    assert {len(task.plan.steps) for task in tasks if task.task_type == task_type} == lengths


def test_each_type_has_its_shape(tasks):
    shapes = Counter()
    for task in tasks:
        changes_things = any(tool.side_effect for tool in planned(task))
        if task.task_type in ("data_pipeline", "api_integration"):
            assert changes_things == (task.task_type == "api_integration")
        if task.task_type == "multi_stage_pipeline":
            feeds = task.plan.dependencies()
            sources = [source for fed_by in feeds for source in fed_by]
            shapes[len(sources) > len(set(sources)), max(map(len, feeds)) > 1] += 1
    assert set(shapes) == {(True, False), (False, True), (True, True)}  # (branches, joins)


@pytest.mark.parametrize(
    "measure",
    [
        lambda task: len(task.plan.steps),
        lambda task: len(look_alikes(task)),
        lambda task: task.fault_rate,
        lambda task: -task.budget / len(task.plan.steps),
    ],
    ids=["depth", "look-alikes", "faults", "tightness"],
)
def test_harder_tasks_differ_in_structure(tasks, measure):
    easy, medium, hard = (
        statistics.fmean(measure(task) for task in tasks if task.difficulty == level)
        for level in DIFFICULTIES
    )
    assert easy < medium < hard


def test_every_clean_plan_reaches_its_goals_with_no_step_to_spare(tasks):
    for task in tasks:
        held, needed = set(task.given), set(task.goals)
        for step, tool in zip(task.plan.steps, planned(task), strict=True):
            assert held >= set(tool.needs)
            assert step.arguments.keys() >= {p.name for p in tool.parameters if p.required}
            held.add(tool.gives)
            needed.update(tool.needs)
        assert held == needed
        assert len(task.toolbox) == len(task.slots) == 19
        assert task.budget > len(task.plan.steps)
    assert {len(task.goals) for task in tasks} >= {1, 2}


def test_at_any_difficulty_a_request_tells_a_tool_from_its_look_alikes(tasks):
    for task in tasks:
        mistakable = {*task.goals, *(tool.gives for tool in look_alikes(task))}
        for tool in planned(task):
            if tool.gives in mistakable:
                assert any(asked[1:] in task.request for asked in tool.requests)
        assert all(name in task.request for name in task.values)


def test_a_slot_says_nothing_of_the_plan(tasks):
    firsts = Counter(task.slots[task.plan.steps[0].tool] for task in tasks)
    assert len(firsts) == 19
    assert max(firsts.values()) < 1.5 * min(firsts.values())


def test_a_task_follows_from_its_id(splits):
    for task in splits["test"][::60]:
        assert builtin_generator().task(task.id) == task


def test_fewer_tasks_are_the_first_of_more(splits):
    firsts = [[t for t in splits["test"] if t.task_type == kind][:5] for kind in TASK_TYPES]
    assert load_tasks(TaskSource("test", FEW)) == [task for five in firsts for task in five]


def test_tasks_need_no_model_and_do_not_depend_on_the_hash_seed(tmp_path):
    program = (
        "import sys; from workflowbench.workflows.source import TaskSource, load_tasks;"
        f"print(ascii(load_tasks(TaskSource('test', {FEW})))); assert 'torch' not in sys.modules"
    )
    for seed in "12":
        variables = {**os.environ, "PYTHONHASHSEED": seed, "WORKFLOWBENCH_CACHE": str(tmp_path)}
        printed = subprocess.check_output([sys.executable, "-c", program], env=variables, text=True)
        assert printed.strip() == ascii(load_tasks(TaskSource("test", FEW)))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"split": "tst"}, "choose from test"),
        ({"counts": {"basic": 1}}, "basic_task"),
        ({"counts": {"basic_task": 0}}, "from 1 to 100,000"),
        ({"counts": {"basic_task": -1, "simple_task": 5}}, "basic_task"),
        ({"toolbox_size": 0}, "from 1 to 512"),
        ({"toolbox_size": 3, "counts": {"data_pipeline": 1}}, "cannot hold a plan of 5"),
    ],
)
def test_a_bad_source_is_refused_with_its_cause(options, cause):
    with pytest.raises(WorkflowBenchError, match=cause):
        load_tasks(TaskSource(**options))


def test_a_graph_too_small_for_a_type_says_so():
    generator = TaskGenerator(Catalog([builtin_catalog()["download_files"]]))
    with pytest.raises(WorkflowBenchError, match="holds no easy data_pipeline"):
        generator.task("test-data_pipeline-easy-0")
