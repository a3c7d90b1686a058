"""Resuming after the files and folders that steps were given have changed."""

import json
import os
from pathlib import Path

import pytest

from tests.executor.doubles import Script, run, step
from workflowbench import WorkflowBenchError
from workflowbench.executor import tool
from workflowbench.executor.runtime import files

NUMBERS = Path("data/numbers.txt")
READ = step("total", arguments={"path": str(NUMBERS)})
PAY = step("pay", inputs={"n": "total"})


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    NUMBERS.parent.mkdir()
    NUMBERS.write_text("1 2")


@tool(side_effect=False)
def total(path=None):
    return sum(
        int(word) for each in Path("data").glob("*.txt") for word in each.read_text().split()
    )


def resume(steps, tools, **options):
    return run(steps, tools, out="run", resume=True, **options)


def edit_keeping_size_and_time():
    before = NUMBERS.stat()
    NUMBERS.write_text("4 5")
    os.utime(NUMBERS, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    "path", [str(NUMBERS), NUMBERS, "data/", ".", "~/data", [{"in": "./data/numbers.txt"}]], ids=str
)
def test_a_changed_file_is_read_again_and_so_is_what_follows(path, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    steps = [step("total", inputs={"path": "where"}), step("double", inputs={"n": "total"})]
    tools = [total, tool(name="double", side_effect=False)(lambda n: 2 * n)]
    given = {"where": path}
    run(steps, tools, out="run", given=given)
    NUMBERS.write_text("1 2")
    assert resume(steps, tools, given=given).steps["total"].resumed
    edit_keeping_size_and_time()
    report = resume(steps, tools, given=given)
    assert report.outputs == {"double": 18}
    assert "which total was given, has changed, so the step runs again" in report.notes[0]
    assert resume(steps, tools, given=given).steps["double"].resumed


@pytest.mark.parametrize("path", ["data", "data/more.txt"])
@pytest.mark.parametrize("kind", [str, Path])
def test_a_file_that_comes_and_goes_under_a_path_from_another_step(path, kind, agent):
    steps = [step("find"), step("total", inputs={"path": "find"})]
    tools = [total, {"find": Script(kind(path)).tool()}]
    more = Path("data/more.txt")
    more.write_text("7")
    assert run(steps, tools, out="run", agent=agent).outputs == {"total": 10}
    more.unlink()
    assert resume(steps, tools, agent=agent).outputs == {"total": 3}
    more.write_text("1")
    assert resume(steps, tools, agent=agent).outputs == {"total": 4}


@pytest.mark.parametrize(
    ("decision", "paid"), [({"redo": ["pay"]}, [3, 9]), ({"assume_done": {"pay": ...}}, [3])]
)
def test_a_side_effect_made_from_the_old_file_waits_for_the_user(decision, paid):
    pay = Script("receipt")
    tools = [total, {"pay": pay.tool(side_effect=True)}]
    run([READ, PAY], tools, out="run")
    NUMBERS.write_text("4 5")
    with pytest.raises(WorkflowBenchError, match=r"numbers.txt, .* --redo pay .*--assume-done pay"):
        resume([READ, PAY], tools)
    assert resume([READ, PAY], tools, **decision).outputs == {"pay": "receipt"}
    assert resume([READ, PAY], tools).notes == ()
    assert [call["n"] for call in pay.calls] == paid


def test_a_tool_that_does_not_say_is_neither_repeated_nor_believed():
    tools = {"total": lambda path: total()}
    run([READ], tools, out="run")
    NUMBERS.write_text("4 5")
    with pytest.raises(WorkflowBenchError, match="--redo total"):
        resume([READ], tools)
    assert resume([READ], tools, redo=["total"]).outputs == {"total": 9}


@pytest.mark.parametrize(
    ("read", "written"),
    [("data", "data/new.txt"), (NUMBERS, "data"), (NUMBERS, NUMBERS), (".", "new.txt")],
    ids=str,
)
def test_what_the_run_itself_writes_is_no_change(read, written):
    def write(path):
        (NUMBERS if path == "data" else Path(path)).write_text("50")

    steps = [
        step("total", arguments={"path": read}),
        step("write", arguments={"path": written}, after="total"),
    ]
    run(steps, [total, write], out="run")
    report = resume(steps, [total, write])
    assert (report.notes, [each.resumed for each in report.steps.values()]) == ((), [True, True])
    NUMBERS.write_text("4 5")
    with pytest.raises(WorkflowBenchError, match="has changed"):
        resume(steps, [total, write])


def test_a_side_effect_stands_when_the_file_that_it_created_is_edited():
    steps = [step("save", arguments={"path": "data/new.txt"}), {**READ, "after": "save"}]
    steps[1]["arguments"] = {"path": "data"}
    tools = [total, {"save": lambda path: Path(path).write_text("1")}]
    run(steps, tools, out="run")
    Path("data/new.txt").write_text("2")
    report = resume(steps, tools)
    assert (report.outputs, report.steps["save"].resumed) == ({"total": 5}, True)


def test_a_call_that_was_cut_off_explains_a_change_only_if_it_happened():
    steps = [READ, step("move", arguments={"path": str(NUMBERS)}, after="total")]
    tools = {"total": lambda path: total(), "move": Script(TimeoutError()).tool(side_effect=True)}
    run(steps, tools, out="run")
    NUMBERS.unlink()
    assert resume(steps, tools).status == "in_doubt"
    with pytest.raises(WorkflowBenchError, match="--redo total"):
        resume(steps, tools, redo=["move"])
    assert resume(steps, tools, assume_done={"move": "moved"}).success
    assert resume(steps, tools).notes == ()


@pytest.mark.parametrize(("age", "expected"), [(-60, 3), (60, 9)])
def test_a_journal_without_digests_goes_by_the_time(age, expected):
    run([READ], [total], out="run")
    journal = Path("run/journal.jsonl")
    rows = [json.loads(line) for line in journal.read_text().splitlines()]
    old = [{key: row[key] for key in row.keys() - {"files", "wrote"}} for row in rows]
    journal.write_text("".join(json.dumps(row) + "\n" for row in old))
    NUMBERS.write_text("4 5")
    os.utime(NUMBERS, (journal.stat().st_mtime + age,) * 2)
    assert resume([READ], [total]).outputs == {"total": expected}
    NUMBERS.write_text("6 6")
    assert resume([READ], [total]).outputs == {"total": 12}


def test_separators_pipes_and_circles_of_links_are_not_read():
    os.mkfifo("data/pipe")
    Path("data/loop").symlink_to(".")
    texts = ["", "/", ".", "\0", "~nobody/x", "x" * 300, "data/pipe", "data"]
    assert list(files.digests(files.paths_in({"rows": texts}), Path("run"))) == ["data"]


def test_what_is_too_large_to_read_is_still_compared(monkeypatch):
    def digest():
        return files.digests(["data"], Path("run"))

    monkeypatch.setattr(files, "MOST_BYTES", 1)
    before = digest()
    assert digest() == before
    os.utime(NUMBERS, (5, 5))
    assert digest() != before
    monkeypatch.setattr(files, "MOST_ENTRIES", 1)
    assert digest() != digest()


@pytest.mark.parametrize(
    "url",
    [
        "file://{}/data/n%75mbers.txt",
        "file://localhost{}/data",
        "file:data/numbers.txt?mode=ro",
        "sqlite:///data/numbers.txt",
        "sqlite+aiosqlite:///{}/data/numbers.txt?timeout=1",
    ],
)
def test_a_changed_file_is_noticed_behind_a_url(url, tmp_path):
    steps = [step("total", arguments={"path": url.format(tmp_path)})]
    run(steps, [total], out="run")
    assert resume(steps, [total]).steps["total"].resumed
    NUMBERS.write_text("4 5")
    assert resume(steps, [total]).outputs == {"total": 9}
