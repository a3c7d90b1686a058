"""Worlds from a file."""

import pickle
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from tests.live.own_worlds import SAMPLE, help_desk, one_task, opened
from workflowbench.errors import WorkflowBenchError
from workflowbench.executor import ToolError
from workflowbench.live import WorldError
from workflowbench.live.checking import check_world
from workflowbench.live.episode import LiveEpisode, play_script
from workflowbench.live.faults import fault_rates
from workflowbench.live.grading import changes_between
from workflowbench.live.own import FileWorld
from workflowbench.live.reference import Reference
from workflowbench.live.scripts import Careful

ROOT = Path(__file__).parents[2]
CLOSE = {"tool": "close_ticket", "arguments": {"ticket_id": 1}}
WRITE = """
@tool
def write(path: str, text: str):
    pathlib.Path(path).write_text(text)
    return os.path.abspath(path)
"""
SPAWN = """
@tool
def spawn():
    command = [sys.executable, "-c", "import time; time.sleep(600)"]
    child = subprocess.Popen(command, start_new_session=True)
    return [os.getpid(), child.pid, os.getcwd().encode().hex()]
"""
SERVER = """
import os, pathlib, sys
from typing import Annotated
from pydantic import Field
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
server = MCPServer("notes")
@server.tool()
def save(text: Annotated[str, Field(title="Note", max_length=9)]) -> str:
    "Save a text."
    if not text:
        raise ToolError("it is empty")
    pathlib.Path(sys.argv[1]).write_text(text)
    return "saved"
@server.tool()
def die() -> str:
    os._exit(1)
server.run()
"""
BARE = dict.fromkeys(["read_only", "idempotent", "shown_by", "state"])


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def is_gone(pids, folder):
    def is_alive(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return not any(map(is_alive, pids)) and not Path(bytes.fromhex(folder).decode()).exists()


def test_instances_share_neither_files_nor_module_state(tmp_path):
    world = help_desk(
        tmp_path, "seen = []\n@tool\ndef count():\n seen.append(1)\n return len(seen)"
    )
    before = contents(tmp_path)
    with opened(world) as one, opened(pickle.loads(pickle.dumps(world))) as other:
        one.call("close_ticket", {"ticket_id": 1})
        assert other.call("get_ticket", {"ticket_id": 1})["status"] == "open"
        assert [each.call("count", {}) for each in (one, one, other)] == [1, 2, 1]
    assert contents(tmp_path) == before


def test_a_tool_is_described_by_its_signature_and_the_world_file(tmp_path):
    world = help_desk(tmp_path)
    tools = world.tools(world.task_at("test", 0))
    assert tools["close_ticket"].properties == {"ticket_id": {"type": "integer"}}
    assert (tools["close_ticket"].idempotent, tools["add_note"].idempotent) == (True, False)
    assert [name for name, tool in tools.items() if tool.side_effect] == [
        "close_ticket",
        "add_note",
    ]


def test_no_path_leads_to_the_originals(tmp_path, monkeypatch):
    fixture = tmp_path / "fixture"
    fixture.mkdir()
    (tmp_path / "outside.txt").write_text("mine")
    (tmp_path / "helper.py").write_text("import pathlib\nHERE = pathlib.Path(__file__).parent")
    (fixture / "out").symlink_to(tmp_path / "outside.txt")
    (fixture / "in").symlink_to(fixture / "real")
    (fixture / "real").write_text("mine")
    monkeypatch.setenv("DESK_FILE", str(fixture / "by_variable"))
    code = """
import helper
(helper.HERE / "fixture" / "by_file").write_text("x")
pathlib.Path(os.environ["DESK_FILE"]).write_text("x")
"""
    world = help_desk(tmp_path, WRITE + code, state=None)
    before = contents(tmp_path)
    with opened(world) as instance:
        for path in ("out", "in", str(fixture / "new"), "/world-files/other"):
            shown = instance.call("write", {"path": path, "text": "x"})
            assert shown == f"/world-files/{Path(path).name}"
        written = {path for path, text in instance.snapshot()["files"].rows if text == "x"}
    assert written == {"out", "real", "new", "other", "by_file", "by_variable"}
    assert contents(tmp_path) == before


@pytest.mark.parametrize("spec", ["tools.py", "tools", "code/tools.py"])
def test_own_modules_hide_the_users_other_folders_but_no_library(tmp_path, monkeypatch, spec):
    world, elsewhere, packages = tmp_path / "world", tmp_path / "elsewhere", tmp_path / "packages"
    beside = (world / spec).parent
    for folder, names in [
        (beside, ["neighbour", "colorsys", "installed"]),
        (elsewhere, ["neighbour", "tools", "shared"]),
        (packages, ["installed"]),
    ]:
        folder.mkdir(parents=True)
        for name in names:
            (folder / f"{name}.py").write_text(f"ORIGIN = {folder.name!r}")
    (packages / "installed-1.dist-info").mkdir()
    monkeypatch.setattr(sys, "path", [str(elsewhere), *sys.path, str(packages)])
    code = """
@tool(side_effect=False)
def origins():
    import colorsys, installed, neighbour, shared
    return [getattr(each, "ORIGIN", None) for each in (neighbour, shared, installed, colorsys)]
"""
    help_desk(world, code)
    (beside / "tools.py").write_text((world / "tools.py").read_text())
    file = world / "world.yaml"
    file.write_text(file.read_text().replace("tools: tools.py", f"tools: {spec}"))
    with opened(FileWorld(file)) as instance:
        assert instance.call("origins", {}) == [beside.name, "elsewhere", "packages", None]


def test_a_source_that_names_the_original_is_refused(tmp_path):
    with pytest.raises(WorkflowBenchError, match=r"tools\.py, line \d+: .* is the original"):
        help_desk(tmp_path, f"PATH = '{tmp_path}/fixture/tickets.db'")


def test_an_original_that_changes_stops_the_run(tmp_path):
    world = help_desk(tmp_path)
    (tmp_path / "fixture" / "tickets.db").write_text("")
    with pytest.raises(WorldError, match=r"tickets\.db has changed"):
        opened(world)


def test_records_in_files_are_graded_without_order_or_ignored_parts(tmp_path):
    world = help_desk(tmp_path, WRITE, state=["."], ignore_patterns=[r"\d\d:\d\d"])

    def changes(**files):
        with opened(world) as instance:
            start = instance.snapshot()
            for suffix, text in files.items():
                instance.call("write", {"path": f"a.{suffix}", "text": text})
            return changes_between(start, instance.snapshot(), world.ignore)

    first = {
        "csv": "n,created_at\n1,x\n2,x",
        "json": '{"n": 1, "created_at": 1}',
        "txt": "at 10:00",
    }
    same = {"csv": "n,created_at\n2,y\n1,y", "json": '{"created_at": 2,"n":1}', "txt": "at 11:30"}
    right = changes(**first)
    assert changes(**same) == right
    for other in ({"csv": "n,created_at\n1,x\n3,x"}, {"json": '{"n": 2}'}, {"txt": "by 10:00"}):
        assert changes(**first | other) != right


def test_an_exception_is_a_refusal_and_the_instance_goes_on(tmp_path):
    with opened(help_desk(tmp_path)) as instance:
        with pytest.raises(ToolError, match="no ticket 9"):
            instance.call("get_ticket", {"ticket_id": 9})
        with pytest.raises(ToolError, match="ticket_id: Field required"):
            instance.call("get_ticket", {})
        assert instance.call("get_ticket", {"ticket_id": 2})["title"] == "Lost badge"


@pytest.mark.parametrize(
    ("body", "cause", "timeout"),
    [("time.sleep(600)", "hung", 0.2), ("os._exit(1)", "died", 60), ("sys.exit(3)", "Exit", 60)],
)
def test_a_tool_that_hangs_or_dies_is_the_worlds_fault(tmp_path, body, cause, timeout):
    world = help_desk(tmp_path, f"@tool\ndef bad(): {body}", timeout=timeout)
    with opened(world) as instance, pytest.raises(WorldError, match=f"the tool bad .*{cause}"):
        instance.call("bad", {})


def test_closing_leaves_no_process_or_folder(tmp_path):
    with opened(help_desk(tmp_path, SPAWN)) as instance:
        *pids, folder = instance.call("spawn", {})
        assert not is_gone(pids, folder)
    assert is_gone(pids, folder)


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_parent_that_is_stopped_leaves_nothing(tmp_path, stop):
    help_desk(tmp_path, SPAWN)
    program = f"""
import signal, time
from workflowbench.live.own import FileWorld
signal.signal(signal.SIGINT, signal.default_int_handler)
world = FileWorld({str(tmp_path / "world.yaml")!r})
instance = world.open(world.task_at("test", 0))
print(instance.call("spawn", {{}})[-1], flush=True)
time.sleep(600)
"""
    command = [sys.executable, "-c", program]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as parent:
        folder = parent.stdout.readline().strip()
        pids = [each.pid for each in psutil.Process(parent.pid).children(recursive=True)]
        parent.send_signal(stop)
    assert len(pids) == 4  # the host, the keeper, the worker and what it started
    for _ in range(600):
        if not is_gone(pids, folder):
            time.sleep(0.1)
    assert is_gone(pids, folder)


@pytest.mark.slow
@pytest.mark.parametrize("place", [".", "fixture"])
def test_an_mcp_server_runs_on_the_copy(tmp_path, place):
    (tmp_path / "fixture").mkdir()
    (tmp_path / place / "server.py").write_text(SERVER)
    command = f"mcp:python server.py {tmp_path}/fixture/note.txt"
    world = help_desk(tmp_path, tools=command, **BARE)
    before = contents(tmp_path)
    save = world.tools(world.task_at("test", 0))["save"]
    assert save.properties == {"text": {"title": "Note", "maxLength": 9, "type": "string"}}
    with opened(world) as instance:
        assert instance.call("save", {"text": "hello"}) == "saved"
        assert ("note.txt", "hello") in instance.snapshot()["files"].rows
        with pytest.raises(ToolError, match="it is empty"):
            instance.call("save", {"text": ""})
        with pytest.raises(WorldError, match="the tool die failed: its server died"):
            instance.call("die", {})
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"files": None}, "does not say how the world is reset"),
        ({"files": "absent"}, "must be a folder"),
        ({"format_version": 2}, "upgrade WorkflowBench"),
        ({"tools": "mcp:http://127.0.0.1:0/mcp"}, "cannot be reset"),
        ({"tools": "mcp:server --root ../"}, "not in `files`"),
        ({"tools": "absent.py"}, "there is no file absent.py"),
        ({"state": ["../world.yaml"]}, "would not be reset"),
        ({"ignore_patterns": "("}, "not a regular expression"),
        ({"read_only": ["get_tickets"]}, "read_only: unknown tool 'get_tickets'"),
        ({"alternatives": {"close_ticket": "add_note"}}, "add_note needs 'text'"),
        ({"sign_in": "add_note"}, "must need no arguments"),
        ({"tasks": one_task(CLOSE | {"retries": 1})}, "a live plan has no `retries`"),
        ({"tasks": one_task(CLOSE | {"after": "s1"}, CLOSE)}, "put s1 before s0"),
        ({"tasks": one_task(CLOSE | {"for_each": "rows"})}, "task t: step s0: unknown artifact"),
        ({"tasks": one_task(CLOSE, answer="Lost badge")}, "answer names a part"),
        ({"tasks": one_task(CLOSE) * 2}, "two tasks have the id"),
        ({"tasks": one_task()}, "give `steps`"),
        ({"tasks": one_task(check="tools:absent")}, "loading the check tools:absent"),
    ],
)
def test_a_world_that_cannot_be_used_is_refused(tmp_path, keys, message):
    with pytest.raises(WorkflowBenchError, match=message):
        opened(help_desk(tmp_path, **keys)).close()


def test_a_world_in_memory_is_graded_by_its_reads(tmp_path):
    code = "items = []\n@tool\ndef add(n: int): items.append(n)\n@tool\ndef show(): return items"
    (tmp_path / "memory.py").write_text(f"from workflowbench.executor import tool\n{code}")
    keys = BARE | {"files": None, "reset": "restart", "state": [{"tool": "show"}]}
    tasks = one_task({"tool": "add", "arguments": {"n": 4}})
    world = help_desk(tmp_path, tools="memory", tasks=tasks, **keys)
    assert "[4]" in str(*Reference(world, world.task_at("test", 0)).changes)


def test_the_fingerprint_follows_content_and_not_place(tmp_path):
    def fingerprint(name, file=None, old="", new=""):
        folder = shutil.copytree(SAMPLE, tmp_path / name)
        if file:
            (folder / file).write_bytes((folder / file).read_bytes().replace(old, new))
        return FileWorld(folder / "world.yaml").fingerprint()

    assert fingerprint("a") == fingerprint("b")
    edits = [
        ("world.yaml", b"created_at", b"made_at"),
        ("tasks.yaml", b"Close every", b"Shut every"),
        ("tools.py", b"LIMIT 3", b"LIMIT 4"),
        ("fixture/tickets.db", b"Printer", b"Plotter"),
    ]
    found = {fingerprint(str(n), *edit) for n, edit in enumerate(edits)}
    assert len(found | {fingerprint("c")}) == 5


def test_validation_tasks_are_held_out_of_training_in_any_order(tmp_path):
    def ids(tasks):
        world = help_desk(tmp_path, tasks=tasks)
        return [
            {world.task_at(split, n).id for n in range(world.task_count(split))}
            for split in ("train", "validation", "test")
        ]

    tasks = [one_task(CLOSE)[0] | {"id": n} for n in range(10)]
    train, validation, test = ids(tasks)
    assert (len(train), len(validation), train | validation) == (8, 2, test)
    assert ids(tasks[::-1]) == [train, validation, test]


def careful_wins(world, index):
    reference = Reference(world, world.task_at("test", index))
    with LiveEpisode(reference, reference.task.reference, fault_rates(0.2), "0") as episode:
        play_script(Careful, episode)
    return episode


def test_careful_wins_under_faults(tmp_path):
    episode = careful_wins(help_desk(tmp_path), 0)
    assert episode.struck
    assert episode.success


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("mcp-server-git"), reason="mcp-server-git is not installed")
def test_the_git_example_is_sound(tmp_path):
    skipped = shutil.ignore_patterns("fixture")
    folder = shutil.copytree(ROOT / "examples" / "git_world", tmp_path / "git", ignore=skipped)
    subprocess.run(["sh", folder / "make_fixture.sh"], check=True)
    world = FileWorld(folder / "world.yaml")
    assert check_world(world, flaws=False).problems == []
    assert careful_wins(world, 0).success
