"""`check_world`, and `workflowbench world check`."""

import json
import re
from pathlib import Path

import pytest

from tests.live.own_worlds import SAMPLE, help_desk, one_task
from workflowbench import load_results, load_suite, run_suite
from workflowbench.cli import main
from workflowbench.live.checking import _FLAW_NEEDS, check_world
from workflowbench.live.office import Office
from workflowbench.workflows.flaw_registry import BUILTIN_FLAWS

CLOSE = {"tool": "close_ticket", "arguments": {"ticket_id": 1}}
NOTE = {"tool": "add_note", "arguments": {"ticket_id": 1, "text": "Seen."}}


@pytest.fixture(autouse=True)
def no_pause(monkeypatch):
    monkeypatch.setattr("workflowbench.live.checking._CLOCK_TICK", 0)


@pytest.mark.slow
def test_a_sound_world_passes_with_its_flaws_and_faults():
    report = check_world(SAMPLE / "world.yaml")
    assert report.problems == []
    closing, _, free = report.tasks
    assert (closing.calls, closing.changes) == (5, 3)
    assert "light" in closing.flaws["order_flaw_swap"]
    assert "missing_middle" not in closing.flaws
    assert closing.faults["lost_write"] == ("close_ticket",)
    assert "unavailable" not in closing.faults
    assert free.flaws == {}
    assert "a task with a `check` gets no flaws, whatever its plan" in report.notes
    assert free.notes == ("it has no `steps`, so nothing has shown that its check can pass",)


def test_the_office_is_sound():
    ids = [Office().task_at("test", n).id for n in range(29)]
    report = check_world("office", tasks=ids, flaws=False)
    assert report.problems == []
    assert [note for task in report.tasks for note in task.notes] == []


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"tasks": one_task(NOTE), "ignore": None}, "different states, in notes.created_at ("),
        ({"tasks": one_task({"tool": "get_ticket", "arguments": {"ticket_id": 9}})}, "no ticket 9"),
        ({"tasks": one_task({"tool": "list_tickets"})}, "doing nothing would succeed"),
        ({"tasks": one_task(check="tools:always")}, "doing nothing succeeds"),
        ({"tasks": one_task(CLOSE, check="tools:has_a_note")}, "does not pass its check"),
        ({"tasks": one_task({"tool": "close_tiket"})}, "'close_tiket'; choose from close_ticket"),
        ({"tasks": one_task(CLOSE, answer="s0.idd")}, "keys ['id']"),
        ({"tasks": one_task({"tool": "die"})}, "the tool die failed"),
        ({"tasks": one_task({"tool": "now"}, answer="s0")}, "two runs give the answers"),
        ({"tasks": one_task(NOTE), "idempotent": "add_note"}, "add_note is said to be idempotent"),
        (
            {"tasks": one_task(NOTE), "read_only": "close_ticket", "shown_by": None},
            "close_ticket is said to be read-only",
        ),
        (
            {"tasks": one_task(NOTE), "shown_by": {"add_note": "list_tickets"}},
            "list_tickets is said to show add_note",
        ),
    ],
)
def test_a_fault_of_the_world_is_named(tmp_path, keys, message):
    code = "def always(*_): return True\n@tool\ndef die(): os._exit(1)"
    code += "\n@tool\ndef now(): return time.time_ns()"
    (problem,) = check_world(help_desk(tmp_path, code, **keys), flaws=False).problems
    assert message in problem


def test_each_flaw_that_applies_to_no_task_is_explained(tmp_path):
    assert list(_FLAW_NEEDS) == list(BUILTIN_FLAWS)
    help_desk(tmp_path, tasks=one_task(CLOSE))
    report = check_world(tmp_path / "world.yaml")
    absent = {note.split()[0] for note in report.notes if "applies to no task: " in note}
    assert "missing_middle" in absent
    assert absent == set(BUILTIN_FLAWS) - set(report.tasks[0].flaws) != set(BUILTIN_FLAWS)
    assert "no task" not in " ".join(check_world(tmp_path / "world.yaml", flaws=False).notes)
    chosen = check_world(tmp_path / "world.yaml", tasks=[report.tasks[0].id] * 2)
    assert chosen.tasks == report.tasks
    assert "no task" not in " ".join(chosen.notes)


def test_the_commands_exit_status(tmp_path, capsys):
    command = ["world", "check", str(tmp_path / "world.yaml")]
    assert main(command) == 2
    help_desk(tmp_path, tasks=one_task(CLOSE))
    assert main(command) == 0
    assert "1 of 1 tasks can be scored" in capsys.readouterr().out
    help_desk(tmp_path, tasks=one_task(NOTE), ignore=None)
    assert main([*command, "--json"]) == 1
    assert json.loads(capsys.readouterr().out)["ok"] is False


def test_a_fault_is_listed_only_where_a_result_gives_it_something_to_spoil(tmp_path):
    code = "@tool(side_effect=False)\ndef workload(): return {'hours': 3}"
    reads = [{"tool": "list_tickets"}, CLOSE | {"tool": "get_ticket"}, {"tool": "workload"}]
    (task,) = check_world(
        help_desk(tmp_path, code, tasks=one_task(*reads, CLOSE)), flaws=False
    ).tasks
    assert task.faults["short_result"] == ("list_tickets",)
    assert "workload" in task.faults["wrong_value"]
    assert "get_ticket" not in task.faults["wrong_value"]


@pytest.mark.parametrize(
    ("request_", "ignore", "read_first", "is_noted"),
    [
        ("Leave a note.", "notes.txt", False, True),
        ("Leave a note.", "notes.text", False, False),
        ('Note this: Zoë said "fine".', "notes.txt", False, False),
        ("Note what the handbook says.", "notes.txt", True, False),
    ],
)
def test_a_graded_text_that_an_agent_would_have_to_guess_is_noted(
    tmp_path, capsys, request_, ignore, read_first, is_noted
):
    text = 'Zoë said "fine".'
    code = f"@tool(side_effect=False)\ndef handbook(): return {text!a}"
    write = {"tool": "add_note", "arguments": {"ticket_id": 1, "text": text}}
    steps = [*[{"tool": "handbook"}] * read_first, write, CLOSE | {"tool": "get_ticket"}]
    tasks = one_task(*steps, request=request_)
    help_desk(tmp_path, code, tasks=tasks, ignore=["created_at", ignore])
    assert main(["world", "check", str(tmp_path / "world.yaml"), "--no-flaws"]) == 0
    assert ("is graded, in notes" in capsys.readouterr().out) == is_noted


def test_tools_that_cannot_start_are_tried_once(tmp_path, monkeypatch):
    monkeypatch.setenv("STARTS", str(tmp_path / "starts"))
    code = "with open(os.environ['STARTS'], 'a') as log: log.write('x')\nimport absent_module"
    report = check_world(help_desk(tmp_path / "world", code))
    assert ["absent_module" in problem for problem in report.problems] == [True] * 3
    assert (tmp_path / "starts").read_text() == "x"


def test_the_manuals_scripted_agent_reads_a_result(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "own-agent.md").read_text()
    names = {}
    exec(re.search(r"### Tool results.*?```python\n(.*?)```", page, re.DOTALL)[1], names)
    tasks = one_task({"tool": "get_ticket", "arguments": {"ticket_id": 2}}, answer="s0.title")
    help_desk(tmp_path / "world", tasks=tasks)
    world = str(tmp_path / "world" / "world.yaml")
    suite = load_suite("live", world=world, conditions=["clean"], trials=1, fault_rate=0)
    run_suite(suite, [names["run"]], tmp_path / "run")
    assert load_results(tmp_path / "run")["success"].tolist() == [True]
