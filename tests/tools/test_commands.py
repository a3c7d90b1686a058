import io
import json

import pytest

from workflowbench.cli import main
from workflowbench.tools.formats.loading import builtin_catalog


@pytest.fixture
def run(capsys):
    def command(*arguments):
        status = main(["tools", *map(str, arguments)])
        return status, *capsys.readouterr()

    return command


def test_list_shows_one_domain(run):
    status, out, _ = run("list", "--domain", "files")
    assert status == 0
    assert "chosen_files -> local_copies" in out
    assert {line.split()[0] for line in out.splitlines()} == {"domain", "files"}


def test_list_as_json_has_every_tool(run):
    listed = json.loads(run("list", "--json")[1])
    assert [tool["name"] for tool in listed] == [tool.name for tool in builtin_catalog()]


def test_search_ranks_tools(run):
    found = json.loads(run("search", "pick the most recently changed files", "-k", 3, "--json")[1])
    assert len(found) == 3
    assert found[0]["name"] == "find_recent_files"


def test_search_for_an_operation(run):
    assert run("search", "merge", "--operations")[1].splitlines()[1].split()[1] == "join"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["list", "--domain", "file"], "choose from files"),
        (["search", ""], "the query is empty"),
        (["search", "read", "-k", "0"], "--top"),
        (["list", "--catalog", "absent.json"], "cannot read absent.json"),
    ],
)
def test_bad_input_gets_one_line(run, arguments, cause):
    status, out, error = run(*arguments)
    assert (status, out, error.count("\n")) == (2, "", 1)
    assert cause in error


def test_a_files_text_cannot_send_terminal_codes(run, write):
    path = write("tools.json", [{"name": "a\x1b[2Jb", "description": "x"}])
    assert "a [2Jb" in run("list", "--catalog", path)[1]


def test_a_name_that_the_terminal_cannot_spell_is_escaped(write, monkeypatch):
    terminal = io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True)
    monkeypatch.setattr("sys.stdout", terminal)
    path = write("tools.json", [{"name": "東", "description": "x"}])
    assert main(["tools", "list", "--catalog", str(path)]) == 0
    assert rb"\u6771" in terminal.buffer.getvalue()


def test_check_accounts_for_tools_and_tasks(run, write):
    dump = write(
        "dump.json", [{"name": "ping", "inputSchema": {}}, {"name": "x", "inputSchema": 1}]
    )
    tasks = [{"request": "Ping.", "steps": ["ping"]}, {"request": "Pong.", "steps": ["pong"]}]
    arguments = ["check", dump, "--tasks", write("mine.yaml", tasks)]
    found = json.loads(run(*arguments, "--json")[1])
    assert (found["tools"], found["tasks"]) == (1, 1)
    assert [entry["name"] for entry in found["skipped"] + found["task_skipped"]] == [
        "x",
        "mine-002",
    ]
    assert "skipped mine-002: unknown tool 'pong'; choose from ping" in run(*arguments)[1]


def test_scaffold_never_overwrites(run, write, tmp_path):
    arguments = ["scaffold", write("dump.json", [{"name": "ping", "inputSchema": {}}])]
    out = tmp_path / "overlay.yaml"
    assert run(*arguments, "--out", out)[0] == 0
    assert out.read_text() == run(*arguments)[1]
    out.write_text("mine")
    assert run(*arguments, "--out", out)[0] == 2
    assert out.read_text() == "mine"


def test_an_error_does_not_pass_on_a_files_control_codes(run, write):
    status, _, err = run("check", write("dump.json", [{"name": "a\x1b[2J", "inputSchema": 1}]))
    assert status == 2
    assert "no usable tools; a [2J" in err
