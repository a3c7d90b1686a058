import json

import gymnasium
import pytest

import workflowbench as wb
from workflowbench.envs.options import EnvOptions
from workflowbench.tools.catalog import Catalog
from workflowbench.tools.tool import Tool
from workflowbench.workflows.routes import signature
from workflowbench.workflows.source import survey_source

CATALOG = Catalog([Tool(f"get_{n}", f"Gets part {n}.", f"part_{n}") for n in range(10)])


@pytest.fixture
def tasks(tmp_path):
    def write(tools):
        rows = [{"request": "Get the part.", "steps": [f"get_{n}"]} for n in tools]
        (tmp_path / "tasks.json").write_text(json.dumps({"tasks": rows}))
        return tmp_path / "tasks.json"

    return write


def plans(split, tasks):
    """Each task's plan, by its id."""
    _, survey = survey_source(EnvOptions(split=split, catalog=CATALOG, tasks=tasks).source())
    return {s.id: signature([call.tool for call in s.calls]) for s in survey.sketches}


@pytest.mark.parametrize(
    ("tools", "held"), [(range(10), 2), ([*range(10)] * 3, 6), ([0, 1], 1), (None, 6)]
)
def test_validation_shares_no_plan_with_training(tasks, tools, held):
    file = tools and tasks(tools)
    train, validation, whole = (plans(split, file) for split in ("train", "validation", "test"))
    assert (len(validation), len(train)) == (held, len(tools or range(30)) - held)
    assert not {*train.values()} & {*validation.values()}
    assert {*train.values(), *validation.values()} == {*whole.values()}


def test_tasks_with_one_plan_are_divided_and_one_task_is_said_not_to_be(tasks, caplog):
    train, validation = (plans(split, tasks([0] * 5)) for split in ("train", "validation"))
    assert (len(train.keys() - validation.keys()), len(validation)) == (4, 1)
    assert plans("train", tasks([0])) == plans("validation", tasks([0]))
    assert "none is held out" in caplog.text


@pytest.mark.parametrize("suite", ["smoke", "validation"])
def test_a_benchmark_plays_the_whole_file(tasks, tmp_path, suite):
    tools = [{"name": t.name, "description": t.description, "gives": t.gives} for t in CATALOG]
    (tmp_path / "tools.json").write_text(json.dumps({"format_version": 1, "tools": tools}))
    chosen = wb.load_suite(suite, catalog=tmp_path / "tools.json", tasks=tasks(range(10)))
    assert len(survey_source(chosen.source())[1].sketches) == 10


@pytest.mark.slow
def test_an_environment_deals_only_its_splits_tasks(tasks):
    file = tasks(range(10))
    env = gymnasium.make("WorkflowBench-v0", catalog=CATALOG, tasks=file, split="validation")
    dealt = set()
    for seed in range(30):
        env.reset(seed=seed)
        dealt.add(env.unwrapped.task_state.task_id)
    assert dealt == plans("validation", file).keys()
