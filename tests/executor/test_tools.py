import sys

import pytest

from tests.executor.doubles import outcomes, run, step
from workflowbench import WorkflowBenchError
from workflowbench.executor import McpServer, Plugin, tool

MODULE = """
from workflowbench.executor import Plugin, tool

@tool(name="one", side_effect=False)
def first():
    return 1

class Base(Plugin):
    @tool
    async def two(self):
        return 2

class Counting(Base):
    pass
"""

SERVER = """
import os, pathlib
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("shop")
READS = {"readOnlyHint": True}

@server.tool(annotations=READS)
def add(a: int, b: int | str = 0) -> int:
    return a + int(b)

@server.tool(annotations=READS)
def die_once(marker: str) -> dict[str, str]:
    if not os.path.exists(marker):
        pathlib.Path(marker).touch()
        os._exit(1)
    return {"key": os.environ["SHOP_KEY"]}

@server.tool()
def pay() -> str:
    raise ToolError("the card was declined")

server.run("stdio")
"""


@pytest.fixture
def installed(tmp_path, monkeypatch):
    (tmp_path / "counting_tools.py").write_text(MODULE)
    info = tmp_path / "counting-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: counting\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[workflowbench.tools]\ncounting = counting_tools\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    yield
    sys.modules.pop("counting_tools", None)


@pytest.mark.parametrize(
    "spec",
    [
        "counting_tools",
        "counting_tools.py",
        "plugin:counting",
        ["counting_tools:first", "counting_tools.py:Counting"],
    ],
)
def test_each_way_of_naming_tools(spec, installed):
    assert run([step("one"), step("two")], spec).outputs == {"one": 1, "two": 2}


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("plugin:count", "unknown plugin 'count'"),
        ("missing.py", "there is no file"),
        ("missing", "cannot import 'missing'"),
        ("json", "no function marked with @tool"),
        ("tools/dump.json", "is not FILE.py"),
        ("mcp:", "not an MCP server's command"),
        ([lambda: 1], "has no name"),
        ({"one": lambda: (yield)}, "one is a generator"),
        (3, "is not a tool"),
        (["counting_tools", {"one": print}], "several tools are named 'one'"),
    ],
)
def test_bad_tools_are_named(spec, message, installed):
    with pytest.raises(WorkflowBenchError, match=message):
        run([step("one")], spec)


def test_methods_built_ins_and_marked_functions_can_be_registered():
    count = tool(name="count")(len)
    tools = [count, tool(name="size")(count), tool(name="work")(Logged([]).work)]
    steps = [step(name, arguments={"obj": [1, 2]}) for name in ("count", "size")]
    assert run([*steps, step("work")], tools).outputs == {"count": 2, "size": 2, "work": 1}


class Logged(Plugin):
    def __init__(self, log, failing=""):
        self.log, self.failing = log, failing

    def _note(self, event):
        if event == self.failing:
            raise OSError("broken")
        self.log.append(event)

    def initialise(self):
        self._note("initialise")

    def execute(self, tool, arguments):
        self._note("execute")
        return tool.function(**arguments)

    async def clean_up(self):
        self._note("clean_up")

    @tool
    def work(self):
        return 1


def test_a_plugin_is_cleaned_up_however_the_run_ends():
    log = []
    assert run([step("work")], Logged(log)).success
    assert log == ["initialise", "execute", "clean_up"]
    for steps, others in ([step("wrok")], []), ([step("work")], [Logged([], "initialise")]):
        log.clear()
        with pytest.raises(WorkflowBenchError):
            run(steps, [Logged(log), *others])
        assert log == ["initialise", "clean_up"]


def test_a_failed_clean_up_is_noted_and_hides_nothing():
    report = run([step("work")], Logged([], "clean_up"))
    assert report.success
    assert report.notes == ("Logged could not clean up: OSError: broken",)


@pytest.mark.slow
def test_a_live_mcp_server_that_dies_is_started_again(tmp_path, monkeypatch):
    (tmp_path / "server.py").write_text(SERVER)
    monkeypatch.setenv("SHOP_KEY", "k")
    steps = [
        step("die_once", arguments={"marker": str(tmp_path / "died")}),
        step("add", arguments={"a": 1, "b": "2"}, after="die_once"),
        step("echo", inputs={"n": "add", "key": "die_once.key"}),
        step("pay", after="add"),
    ]
    server = McpServer([sys.executable, str(tmp_path / "server.py")])
    report = run(steps, [server, {"echo": lambda n, key: [n, key]}])
    assert report.outputs == {"echo": [3, "k"]}
    assert outcomes(report, "die_once") == ["crashed", "delivered"]
    assert (report.steps["pay"].status, outcomes(report, "pay")) == ("in_doubt", ["crashed"])
    assert "the card was declined" in report.steps["pay"].detail


@pytest.mark.parametrize("command", [["no-such-program"], [sys.executable, "-c", "pass"]])
def test_a_server_that_will_not_start_is_one_line(command):
    with pytest.raises(WorkflowBenchError, match="cannot connect to the MCP server"):
        run([step("add")], McpServer(command))
