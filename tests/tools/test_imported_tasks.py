import os
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from workflowbench.errors import WorkflowBenchError
from workflowbench.tools.catalog import Catalog
from workflowbench.tools.formats.loading import builtin_catalog
from workflowbench.tools.tool import Parameter, Tool
from workflowbench.workflows.flaw_registry import BUILTIN_FLAWS, inject_flaw
from workflowbench.workflows.imported import growth
from workflowbench.workflows.routes import signature
from workflowbench.workflows.source import TaskSource, load_tasks, source_notes, survey_source
from workflowbench.workflows.task import TASK_TYPES

pytestmark = pytest.mark.usefixtures("encoded")

CITY = Parameter("city")
TRAVEL = Catalog(
    [
        Tool("find_airport", "Finds an airport.", "airport", (), (CITY,), capability="find"),
        Tool("ask_iata", "Asks IATA for an airport.", "airport", capability="find"),
        Tool("find_heliport", "Finds a heliport.", "airport", parameters=(CITY,)),
        Tool("find_flight", "Finds a flight.", "flight", ("airport", "airport")),
        Tool("book", "Books a flight.", "ticket", ("flight", "card"), side_effect=True),
    ]
)


def source(write, tasks, catalog=TRAVEL, **options):
    return TaskSource(catalog=catalog, tasks=write("tasks.json", tasks), **options)


def ours(*steps, **more):
    return {"request": "Get me there.", "steps": steps, **more}


def nestful(*calls):
    keys = ("name", "label", "arguments")
    return {"input": "Fly.", "output": [dict(zip(keys, call, strict=True)) for call in calls]}


def test_a_tool_can_appear_twice_and_edges_follow_the_catalog(write):
    airports = [{"tool": "find_airport", "arguments": {"city": city}} for city in ("Oslo", "東京")]
    (task,) = load_tasks(source(write, {"tasks": [ours(*airports, "find_flight", "book")]}))
    assert task.plan.dependencies() == ((), (), (0, 1), (2,))
    assert [step.arguments for step in task.plan.steps[:2]] == [{"city": "Oslo"}, {"city": "東京"}]
    assert (task.given, task.goals, task.task_type) == (("card",), ("ticket",), "api_integration")
    assert task.request == 'Get me there. Use city "Oslo", city "東京".'
    stages = {tool.name: task.stages.get(tool.capability) for tool in task.toolbox}
    assert stages == {
        **{"find_airport": 0, "ask_iata": 0, "find_airport__2": 1, "ask_iata__2": 1},
        **{"find_flight": 2, "book": 3, "find_heliport": None},
    }
    assert task.tool("find_heliport").gives == task.tool("find_airport").gives


def test_a_named_step_overrules_the_latest_and_may_come_later(write):
    steps = [
        {"tool": "book", "arguments": {"flight": "$cheap.id$"}},
        {"tool": "find_flight", "id": "cheap"},
        {"tool": "find_flight", "id": "fast"},
    ]
    (task,) = load_tasks(source(write, [ours(*steps, goals=["cheap"], id=7, difficulty="hard")]))
    assert [step.tool for step in task.plan.steps] == ["find_flight", "book", "find_flight__2"]
    assert task.plan.dependencies() == ((), (0,), ())
    assert (task.id, task.difficulty, len(task.goals)) == ("7", "hard", 3)


def test_nestful_data_flow_overrules_the_catalog_and_says_so(write):
    entry = nestful(
        ("find_airport", "var1", {"city": 7}),
        ("find_heliport", "var2", {}),
        ("book", "var3", {"flight": "2 * $var1.Exchange Rate$", "price": "$5 to $9"}),
        ("var_result", "", {"a": "$var3$", "b": ["$var1.name$"]}),
    )
    chosen = source(write, [entry])
    (task,) = load_tasks(chosen)
    assert task.plan.dependencies() == ((), (), (0,))
    assert [step.arguments for step in task.plan.steps] == [{"city": 7}, {}, {"price": "$5 to $9"}]
    assert task.goals == tuple(step.gives for step in task.plan.steps)
    notes = "\n".join(source_notes(chosen))
    for liberty in ("type overruled", "spec lacks", "omits is optional", "no later call uses"):
        assert liberty in notes


@pytest.mark.parametrize(
    ("solution", "edges"),
    [
        (["/search/tv", "/search/movie", "/tvs/{id}/cast"], ((), (), (0,))),
        (["/search/tv", "/tvs/{id}/cast", "/people/{person_id} "], ((), (0,), (1,))),
        (["/search/tv", "/tvs/{id}/cast", "/tvs/{tv_id}/similar"], ((), (0,), (0,))),
        (["/search/tv", "/tvs/{id}/similar", "/tvs/{id}/cast"], ((), (0,), (1,))),
        (["/tvs/{id}/cast", "/search/tv"], ((), ())),
    ],
)
def test_restbench_edges_come_from_path_parameters(write, solution, edges):
    def returning(field):
        body = {"application/json": {"schema": {"properties": {field: {}}}}}
        return {"get": {"responses": {"200": {"content": body}}}}

    fields = {"/search/tv": "shows", "/search/movie": "films", "/tvs/{id}/similar": "shows"}
    fields |= {"/tvs/{id}/cast": "cast", "/people/{person_id}": "born"}
    api = {"openapi": "3.0.0", "paths": {path: returning(name) for path, name in fields.items()}}
    entry = {"query": "Who?", "solution": [f"GET {path}" for path in solution]}
    (task,) = load_tasks(source(write, [entry], write("api.json", api)))
    assert task.plan.dependencies() == edges


def fed(tool, label, argument, by):
    return {"tool": tool, "id": label, "arguments": {argument: f"${by}$"}}


@pytest.mark.parametrize(
    ("task", "cause"),
    [
        (ours("boo"), "unknown tool 'boo'; choose from book"),
        (ours("book", id="first"), "duplicate name: an earlier task"),
        (ours(), "it has 0 calls"),
        (ours(*["book"] * 20), "overfill a toolbox of 19"),
        (ours("book", goals=["bok"]), "unknown call 'bok'"),
        (ours(*[{"tool": "book", "id": "a"}] * 2), "2 of its calls are labelled 'a'"),
        (ours(fed("book", "a", "flight", "b"), fed("book", "b", "flight", "a")), "a -> b -> a"),
        (ours({"tool": "find_airport", "arguments": {"cty": "x"}}), "choose from city"),
        (ours({"tool": "find_airport", "arguments": {"city": 1}}), "must be of type string"),
    ],
)
def test_an_unsound_task_is_skipped_with_its_cause(write, task, cause, caplog):
    chosen = source(write, [ours("book", id="first"), task])
    assert [loaded.id for loaded in load_tasks(chosen)] == ["first"]
    assert "skipped: 1," in caplog.text
    assert cause in survey_source(chosen)[1].skipped[0].reason


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({"tools": []}, "no tasks in a known format"),
        ({"tasks": []}, "no usable tasks"),
        ([ours("other")], "is --catalog the file of its tools"),
        ({"format_version": 2, "tasks": []}, "upgrade WorkflowBench"),
        ({"tasks": [ours("book", dificulty="hard")]}, "task 1: unknown key 'dificulty'"),
    ],
)
def test_an_unusable_file_of_tasks_is_refused(write, document, cause):
    with pytest.raises(WorkflowBenchError, match=cause):
        load_tasks(source(write, document))


def test_tools_and_tasks_can_share_a_folder(write):
    write("both/tools.json", [{"name": "ping", "inputSchema": {}}])
    write("both/tasks.yaml", [ours("ping")])
    folder = write("both/torn.json", "[{").parent
    for read in survey_source(TaskSource(catalog=folder, tasks=folder)):
        assert [entry.name for entry in read.skipped] == ["torn.json"]


def test_a_tool_with_too_many_needs_is_reported():
    catalog = Catalog([*TRAVEL, Tool("greedy", "", "all", tuple("abcdefghi"))])
    notes = source_notes(TaskSource(catalog=catalog, counts={"basic_task": 1}))
    assert "  skipped greedy: it has over 8 needs, which is the limit" in notes


def test_a_small_catalog_gives_each_plan_once_a_difficulty_and_says_it_is_not_split():
    chosen = TaskSource("test", {"basic_task": 100}, catalog=TRAVEL)
    tasks = load_tasks(chosen)
    assert len({(*task.stages, task.difficulty) for task in tasks}) == len(tasks) == 4 * 3
    notes = "\n".join(source_notes(chosen))
    assert "none is held out" in notes
    assert "plan defaulted for 8 tasks: another task's, at a new difficulty" in notes


def test_a_large_catalog_keeps_its_splits_apart():
    grower = growth.Grower(builtin_catalog(), 19)
    train, test = (
        {signature([c.tool for c in s.calls]) for s in grower.sketches(split, "simple_task", 100)}
        for split in ("train", "test")
    )
    assert len(train) == len(test) == 100
    assert not train & test


def test_an_overlay_on_the_built_in_catalog_keeps_the_built_in_tasks(write):
    counts = {"simple_task": 3}
    before = load_tasks(TaskSource("test", counts))
    name = before[0].plan.steps[0].tool
    overlay = write("overlay.yaml", {"overlay": [{"name": name, "reliability": 0.5}]})
    after = load_tasks(TaskSource("test", counts, overlay=overlay))
    assert [task.request for task in after] == [task.request for task in before]
    assert after[0].tool(name).reliability == 0.5


KINDS = st.sampled_from(["text", "text_2", "image", "audio", "url"])
GRAPHS = st.lists(st.tuples(KINDS, st.lists(KINDS, max_size=3), KINDS), min_size=1, max_size=12)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(GRAPHS)
def test_any_typed_catalog_gives_sound_tasks(monkeypatch, graph):
    monkeypatch.setattr(growth, "_DRAWS_BEFORE_GIVING_UP", 10)
    tools = [
        Tool(f"t{'_' * at}2", gives, gives, tuple(needs), (Parameter(literal),) * (at % 2))
        for at, (gives, needs, literal) in enumerate(graph)
    ]
    tasks = load_tasks(TaskSource(catalog=Catalog(tools), counts=dict.fromkeys(TASK_TYPES, 2)))
    originals = {tool.name: tool for tool in tools}
    for task in tasks:
        kinds = {step.gives: originals[step.tool].gives for step in task.plan.steps}
        for step in task.plan.steps:
            for artifact, kind in zip(step.inputs, originals[step.tool].needs, strict=True):
                assert kinds.get(artifact, kind) == kind
        for tool in task.toolbox:
            assert tool.gives not in (*tool.needs, *task.given)
        for flaw in BUILTIN_FLAWS:
            inject_flaw(task, flaw, "light")


@pytest.mark.slow
def test_grown_plans_do_not_depend_on_the_hash_seed(write):
    kinds = ["text", "image", "audio"]
    nodes = [
        {"id": f"{a} to {b}", "input-type": [a, "text"], "output-type": [b]}
        for a in kinds
        for b in kinds
    ]
    program = (
        "import sys; from workflowbench.workflows.source import *;"
        "from workflowbench.workflows.imported import growth; growth.FEWEST_PLANS_TO_SPLIT = 50;"
        "print(survey_source(TaskSource(counts={'data_pipeline': 9}, catalog=sys.argv[1]))[1])"
    )
    command = [sys.executable, "-c", program, write("nodes.json", {"nodes": nodes})]
    first, second = (
        subprocess.check_output(command, env={**os.environ, "PYTHONHASHSEED": seed})
        for seed in "12"
    )
    assert first == second


@pytest.mark.parametrize(
    ("catalog", "tasks", "count"),
    [("nestful", "nestful", 129), ("restbench/tmdb_oas.json", "restbench/tmdb.json", 100)],
)
def test_real_tasks_load(data, catalog, tasks, count):
    assert len(load_tasks(TaskSource(catalog=data / catalog, tasks=data / tasks))) == count
