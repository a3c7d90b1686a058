"""Steps with `for_each` and `pages`."""

import pytest

from tests.executor.doubles import Script, run, step
from workflowbench.errors import WorkflowBenchError
from workflowbench.executor import ToolError, tool

ROWS = [{"id": 1, "due": True}, {"id": 2, "due": False}, {"id": 3, "due": True}]
PAY = step("pay", for_each="rows", inputs={"id": "rows.*.id"})


def paying(*answers, rows=ROWS):
    script = Script(*answers)
    return script, {"rows": Script(rows).tool(), "pay": script.tool(side_effect=True)}


def paid(script):
    return [call["id"] for call in script.calls]


def test_a_loop_skips_items_and_later_steps_follow_or_gather():
    script, tools = paying({"sum": 10}, {"sum": 30})
    mail, total = Script("sent"), Script("ok")
    steps = [
        step("rows"),
        PAY | {"when": "rows.*.due"},
        step("mail", for_each="rows", inputs={"sum": "pay.*.sum"}),
        step("total", inputs={"sums": "pay.*.sum"}),
    ]
    report = run(steps, tools | {"mail": mail.tool(), "total": total.tool()})
    assert paid(script) == [1, 3]
    assert mail.calls == [{"sum": 10}, {"sum": 30}]
    assert total.calls == [{"sums": [10, 30]}]
    assert report.outputs["mail"] == ["sent", None, "sent"]


def test_an_empty_list_makes_no_call_and_another_value_fails():
    assert run([step("rows"), PAY], paying(rows=[])[1]).outputs == {"pay": []}
    assert run([step("rows"), PAY], paying(rows=3)[1]).steps["pay"].detail == "rows is not a list"


def test_each_item_has_its_own_key_and_retries():
    keys = []

    @tool(side_effect=True)
    def pay(id, idempotency_key):
        keys.append(idempotency_key)
        if len(keys) % 2:
            raise TimeoutError
        return id

    tools = {"rows": Script([{"id": 7}] * 3).tool(), "pay": pay}
    assert run([step("rows"), PAY | {"retries": 1}], tools).outputs == {"pay": [7, 7, 7]}
    assert keys[::2] == keys[1::2]
    assert len(set(keys)) == 3


@pytest.mark.parametrize(
    ("error", "decision", "calls", "output"),
    [
        (ToolError("bad_arguments"), {}, [1, 2, 2, 3], ["a", "b", "b"]),
        (TimeoutError(), {}, [1, 2], None),
        (TimeoutError(), {"redo": ["pay"]}, [1, 2, 2, 3], ["a", "b", "b"]),
        (TimeoutError(), {"assume_done": {"pay": "mine"}}, [1, 2, 3], ["a", "mine", "b"]),
    ],
)
def test_a_resume_repeats_no_finished_call(tmp_path, error, decision, calls, output):
    script, tools = paying("a", error, "b")
    assert not run([step("rows"), PAY], tools, out=tmp_path).success
    report = run([step("rows"), PAY], tools, out=tmp_path, resume=True, **decision)
    assert (paid(script), report.outputs.get("pay")) == (calls, output)
    run([step("rows"), PAY], tools, out=tmp_path, resume=True)
    assert paid(script) == calls


def test_a_list_read_again_in_another_order_repeats_nothing(tmp_path):
    script, tools = paying("a", ToolError("bad_arguments"), "b")
    run([step("rows"), PAY], tools, out=tmp_path)
    tools["rows"] = Script(ROWS[::-1]).tool()
    report = run([step("rows"), PAY], tools, out=tmp_path, resume=True, redo=["rows"])
    assert (paid(script), report.outputs) == ([1, 2, 3, 2], {"pay": ["b", "b", "a"]})


def test_a_changed_loop_that_has_had_effects_is_refused(tmp_path):
    _, tools = paying("a", ToolError("bad_arguments"))
    run([step("rows"), PAY], tools, out=tmp_path)
    with pytest.raises(WorkflowBenchError, match="since the side effect of pay"):
        run([step("rows"), PAY | {"arguments": {"x": 1}}], tools, out=tmp_path, resume=True)


def test_pages_are_joined_and_a_failed_page_alone_is_read_again():
    script = Script({"rows": [1], "next": "b"}, TimeoutError(), {"rows": [2], "next": None})
    report = run([step("read", pages={"cursor": "next"})], {"read": script.tool()})
    assert report.outputs == {"read": {"rows": [1, 2], "next": None}}
    assert script.calls == [{}, {"cursor": "b"}, {"cursor": "b"}]


def test_pages_without_end_fail(monkeypatch):
    monkeypatch.setattr("workflowbench.executor.runtime.run.MOST_PAGES", 3)
    report = run([step("read", pages={"cursor": "next"})], {"read": Script({"next": 1}).tool()})
    assert "limit of 3 pages" in report.steps["read"].detail
