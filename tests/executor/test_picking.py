import asyncio

import pytest

from tests.executor.doubles import Script, run, step, workflow
from workflowbench.errors import WorkflowBenchError
from workflowbench.executor import execute_workflow
from workflowbench.executor.settings import ExecuteSettings, settings_for

TWO = {"org_id": "o", "bases": [{"id": "b1", "name": "Sales"}, {"id": "b2", "name": "Staff"}]}
ID = {"base_id": {"from": "base", "type": "string"}}
IDS = {"base_ids": {"from": "base", "type": "array"}}
BOTH = ID | {"base_name": {"from": "base"}, "org_id": {"from": "base"}}


def picking(result, picks=ID, **options):
    """The calls of a side effect that picks from the result, and what became of its step."""
    effect = Script("done")
    tools = {"find": Script(result).tool(), "act": effect.tool(side_effect=True)}
    report = run([step("find", "base"), step("act", picks=picks)], tools, **options)
    return effect.calls, report.steps["act"].detail


@pytest.mark.parametrize(
    ("result", "picks", "choose", "expected"),
    [
        ([{"id": 7}], ID, {}, [("7",)]),
        ({"id": "7"}, {"base_id": {"from": "base", "type": "integer"}}, {}, [(7,)]),
        ({"id": "007"}, {"base_id": {"from": "base", "type": "integer"}}, {}, [("007",)]),
        ([{"base_id": "b", "id": 1}, {"base_id": "b", "id": 2}], ID, {}, [("b",)]),
        ("b1", ID, {}, [("b1",)]),
        (TWO, BOTH, {"base": "first"}, [("b1", "Sales", "o")]),
        (TWO, BOTH, {"base.name": "Staff"}, [("b2", "Staff", "o")]),
        (TWO, BOTH, {"base": {"id": "b2"}}, [("b2", "Staff", "o")]),
        (TWO, BOTH, {"base": "each"}, [("b1", "Sales", "o"), ("b2", "Staff", "o")]),
        ({"id": "b1"}, ID, {"base": "each"}, [("b1",)]),
        ({"bases": []}, ID, {"base": "each"}, []),
        ([], IDS, {}, [([],)]),
        (TWO, IDS, {}, [(["b1", "b2"],)]),
        (TWO, IDS, {"base.name": "Staff"}, [(["b2"],)]),
        ({"id": "b1"}, IDS, {}, [(["b1"],)]),
        (TWO, {"x": {"from": "base", "path": "bases.1.name"}}, {}, [("Staff",)]),
        ([{"key": "k"}], {"x": {"from": "base", "path": "key"}}, {}, [("k",)]),
        ({"key": "k"}, {"x": {"from": "base", "path": "*.key"}}, {}, [("k",)]),
        (TWO | {"next_cursor": "c"}, ID, {"base.name": "Sales"}, [("b1",)]),
    ],
)
def test_what_is_picked(result, picks, choose, expected):
    calls, detail = picking(result, picks, choose=choose)
    assert ([tuple(call.values()) for call in calls], detail) == (expected, "")


@pytest.mark.parametrize(
    ("result", "picks", "choose", "cause"),
    [
        (TWO, ID, {}, "has 2: 'b1' (Sales), 'b2' (Staff). Pass --choose base.name=Sales"),
        (TWO, ID, {"base.name": "Legal"}, "no item of base has name 'Legal'"),
        ({"id": "b1", "name": "Sales"}, ID, {"base.name": "Legal"}, "no item of base has"),
        ({"id": "b1", "name": "Sales"}, ID, {"base.nmae": "Legal"}, "no item of base has"),
        ([{"id": 1, "name": "a"}, {"id": 2, "name": "a"}], ID, {"base.name": "a"}, "has 2"),
        ({"bases": []}, ID, {}, "base has no items"),
        ([], ID, {"base": "first"}, "base has no items"),
        ([{"id": 1}, {"name": "a"}], ID, {"base": "each"}, "missing or null"),
        ({"id": None}, ID, {}, "missing or null"),
        ("Created the base b1", ID, {}, "base is text"),
        ({"uid": "b1"}, ID, {}, "it has base.uid. Pass --pick act.base_id=PART"),
        ({"id": 1, "data": {"id": 2}}, ID, {}, "could be base.id or base.data.id"),
        (["a"], ID | {"base_name": {"from": "base"}}, {}, "one value for base_id and base_name"),
        ([{"id": 1}], {"base_id": {"from": "base", "of": "base_member"}}, {}, "no part of base"),
        ({"bases": [{"id": 1}], "has_more": True}, ID, {}, "only the first page"),
        (TWO | {"meta": {"nextPageToken": "t"}}, ID, {"base": "each"}, "only the first page"),
        ([1, 2], {"bases": {"from": "base"}}, {"base": "first"}, "passed on whole"),
        (
            {"bases": [{"id": 1}], "users": [{"id": 2}]},
            ID | {"user_id": {"from": "base"}},
            {"base": "each"},
            "several lists",
        ),
    ],
)
def test_doubt_stops_the_step_before_its_side_effect(result, picks, choose, cause):
    calls, detail = picking(result, picks, choose=choose)
    assert calls == []
    assert cause in detail


def test_pick_and_set_replace_a_pick():
    assert picking({"uid": 5}, picks=ID, arguments={"base_id": "b"})[0] == [{"base_id": "b"}]
    effect = Script("done")
    tools = {"find": Script({"uid": 5}).tool(), "act": effect.tool()}
    run([step("find", "base"), step("act", picks=ID)], tools, picks={"act.base_id": "base.uid"})
    assert effect.calls == [{"base_id": "5"}]


def test_each_keeps_an_item_with_the_results_made_from_it(agent):
    tables, effect = Script([{"id": "t1"}], [{"id": "t2"}]), Script("done")
    tools = {"find": Script(TWO).tool(), "tables": tables.tool(), "act": effect.tool()}
    steps = [
        step("find", "base"),
        step("tables", "table", picks=ID),
        step("act", picks=ID | {"table_id": {"from": "table"}}),
    ]
    assert run(steps, tools, choose={"base": "each"}, agent=agent).success
    assert [tuple(call.values()) for call in effect.calls] == [("b1", "t1"), ("b2", "t2")]
    with pytest.raises(WorkflowBenchError, match="would loop over both base and table"):
        run(steps, tools, choose={"base": "each", "table": "each"})


def test_another_choice_does_not_pass_for_the_side_effect_that_was_made(tmp_path):
    assert picking(TWO, out=tmp_path, choose={"base": "first"})[0] == [{"base_id": "b1"}]
    assert picking(TWO, out=tmp_path, resume=True, choose={"base": "first"})[0] == []
    with pytest.raises(WorkflowBenchError, match="step act has been changed"):
        picking(TWO, out=tmp_path, resume=True, choose={"base.name": "Staff"})


def stand_ins(**options):
    called = Script("done")
    steps = [
        step("a", "one", arguments={"path": "", "text": "", "n": 1}, stand_ins=["path", "text"]),
        step("b", "two", arguments={"path": "", "n": 1}, stand_ins=["path"], after="one"),
    ]
    run(steps, {"a": called.tool(), "b": called.tool()}, **options)
    return called.calls


def test_stand_ins_are_set_by_name_step_or_tool():
    calls = stand_ins(arguments={"two.path": "q", "path": "p", "text": "t", "a.extra": 2})
    assert calls == [{"path": "p", "text": "t", "n": 1, "extra": 2}, {"path": "q", "n": 1}]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "pass --set one.path=VALUE --set text=VALUE --set two.path=VALUE"),
        ({"arguments": {"path": "p"}}, "made up text for a; pass --set text=VALUE$"),
        ({"arguments": {"n": 2}}, "several steps take n; name one, as one.n or two.n"),
        ({"arguments": {"txet": 2}}, "unknown argument 'txet'"),
        ({"picks": {"text": "three.id"}}, "unknown artifact 'three'"),
        ({"arguments": {"text": 2}, "picks": {"text": "one"}}, "both set and picked"),
    ],
)
def test_what_is_supplied_must_fit(options, cause):
    with pytest.raises(WorkflowBenchError, match=cause):
        stand_ins(**options)


@pytest.mark.parametrize(
    ("keys", "choose", "cause"),
    [
        ({}, {"bsae": "first"}, "unknown artifact to choose from 'bsae'"),
        ({}, {"base": "Sales"}, "choose one of base.FIELD=VALUE"),
        ({}, {"base": "first", "base.name": "a"}, "choose one of"),
        ({"arguments": {"base_id": 1}}, {}, "is picked, and also has a value"),
        ({"for_each": "base"}, {}, "both for_each and picks"),
        ({"picks": {"x": {"from": "base.id"}}}, {}, "unknown artifact 'base.id'"),
    ],
)
def test_a_wrong_pick_or_choice_is_refused(keys, choose, cause):
    written = workflow(step("find", "base"), step("act", **{"picks": ID, **keys}), choose=choose)
    with pytest.raises(WorkflowBenchError, match=cause):
        asyncio.run(execute_workflow(written, []))


def test_a_secret_that_is_set_is_not_stored():
    stored = ExecuteSettings(set={"login.password": "hunter22", "user": "u"}).stored()
    assert (stored["set"], stored["withheld"]) == ({"user": "u"}, ["--set login.password"])
    assert settings_for({"tools": ["t"], "set": {"a": 1}}, None)[0].set == {"a": 1}
