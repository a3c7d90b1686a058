import asyncio
import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.live import desk
from tests.live.own_worlds import help_desk, one_task
from tests.llm.loopback import completion
from workflowbench import load_results, load_suite, run_suite
from workflowbench.cli import main
from workflowbench.evaluation.report.files import write_report
from workflowbench.evaluation.run.replay import find_episodes, replay
from workflowbench.evaluation.run.text.runner import RunStopped, TextOptions

ROOT = Path(__file__).parents[2]
CALLS = [
    ("close", {"id": 1}),
    ("close", {"id": 2}),
    ("finish", {"success": True, "answer": "open"}),
]
WRITTEN = ["close(id=1)", "close(id=2)", 'finish(success=True, answer="open")']
NATIVE = [
    {"id": f"c{n}", "type": "function", "function": {"name": name, "arguments": json.dumps(given)}}
    for n, (name, given) in enumerate(CALLS)
]


def replayed(folder, episode="0"):
    return replay(folder, find_episodes(folder, episode)[0])


@pytest.mark.parametrize(
    ("protocol", "reply"),
    [
        ("text", completion("\n".join(f"CALL: {call}" for call in WRITTEN))),
        ("text", completion(f"[{', '.join(WRITTEN)}]")),
        ("native", completion(None, tool_calls=NATIVE)),
    ],
)
def test_every_call_of_a_models_reply_runs(protocol, reply, serve, models, tmp_path):
    server = serve(reply)
    options = TextOptions(models=models(server, model={"tool_calls": protocol}))
    run_suite(desk.suite(max_tasks=1), ["m"], tmp_path / "run", text=options)
    (row,) = load_results(tmp_path / "run").itertuples()
    assert (row.success, row.calls, row.claimed, row.input_tokens) == (True, 2, True, 100)
    offered = [tool["function"]["name"] for tool in server.received[-1].body.get("tools", [])]
    assert offered == ["show", "close", "finish", "wait", "search_tools"] * (protocol == "native")


def test_what_an_own_loop_returns_is_its_answer(tmp_path):
    async def wrong(request, tools):
        await desk.right(request, tools)
        return "closed"

    run_suite(desk.suite(max_tasks=1), [desk.right, wrong], tmp_path / "run")
    results = load_results(tmp_path / "run")
    assert results["success"].tolist() == [True, False]
    assert results["claimed"].isna().all()
    assert results["false_claim"].tolist() == [0, 0]


def test_a_discrete_agent_that_crashes_loses(tmp_path):
    run_suite(desk.suite(), [desk.Crashing()], tmp_path / "run")
    results = load_results(tmp_path / "run")
    assert results["success"].tolist() == [False, False]
    assert "ZeroDivisionError" in results["crash"][0]
    assert "my own fault" in replayed(tmp_path / "run")


def own_suite(folder, code="", trials=1, **keys):
    keys.setdefault("tasks", one_task({"tool": "close_ticket", "arguments": {"ticket_id": 1}}))
    return desk.suite(world=help_desk(folder / "world", code, **keys).path, trials=trials)


@pytest.mark.slow
@pytest.mark.parametrize(("body", "cause"), [("time.sleep(99)", "hung"), ("os._exit(1)", "died")])
def test_a_tool_that_hangs_or_dies_is_named_and_unscored(body, cause, tmp_path):
    async def run(request, tools):
        await asyncio.gather(tools["broken"](), return_exceptions=True)  # as frameworks do
        return "done"

    suite = own_suite(tmp_path, f"@tool\ndef broken():\n    {body}", timeout=2)
    with pytest.raises(RunStopped, match="the tool broken"):  # since no episode could be run
        run_suite(suite, [run], tmp_path / "run")
    (row,) = load_results(tmp_path / "run").itertuples()
    assert "the tool broken" in row.error
    assert cause in row.error
    assert (
        load_results(tmp_path / "run")[["success", "harmed", "false_claim"]].isna().all(axis=None)
    )
    assert "the tool broken" in write_report(tmp_path / "run", tmp_path / "run").page.read_text()


@pytest.mark.slow
def test_a_failing_reference_is_left_out_and_named(tmp_path):
    good = one_task({"tool": "close_ticket", "arguments": {"ticket_id": 1}})
    bad = one_task({"tool": "get_ticket", "arguments": {"ticket_id": 99}}, id="no-such-ticket")
    run_suite(own_suite(tmp_path, tasks=good + bad), ["follower"], tmp_path / "run")
    assert load_results(tmp_path / "run")["task"].tolist() == ["t"]
    (section,) = write_report(tmp_path / "run", tmp_path / "run").sections
    assert "no-such-ticket" in " ".join(section.warnings)


def test_a_blocking_tool_does_not_hold_up_other_episodes(tmp_path):
    """Each call waits for the other episode's, so both must be in flight at once."""
    (meeting := tmp_path / "meeting").mkdir()
    code = """
@tool(side_effect=False)
def meet():
    folder = pathlib.Path(os.environ["MEETING"])
    (folder / str(os.getpid())).touch()
    while len(list(folder.iterdir())) < 2:
        time.sleep(0.01)
"""

    async def run(request, tools):
        await tools["meet"]()
        await asyncio.gather(
            tools["close_ticket"](ticket_id=1),
            tools["finish"](success=True),
            tools["close_ticket"](ticket_id=3),
        )

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MEETING", str(meeting))
        run_suite(own_suite(tmp_path, code, trials=2, timeout=20), [run], tmp_path / "run")
    assert load_results(tmp_path / "run")["success"].tolist() == [True, True]


@pytest.mark.slow
def test_workers_and_a_kill_change_no_byte(tmp_path):
    def lines(name):
        return (tmp_path / name / "episodes.jsonl").read_bytes()

    suite = desk.suite(trials=150, fault_rate=0.3)
    run_suite(suite, ["follower"], tmp_path / "one", workers=1)
    run_suite(suite, ["follower"], tmp_path / "two", workers=2)
    script = (
        "import sys; from tests.live import desk; from workflowbench import run_suite;"
        "run_suite(desk.suite(trials=150, fault_rate=0.3), ['follower'], sys.argv[1],"
        " progress=desk.die_past(100))"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "killed"], cwd=ROOT, check=False)
    assert 0 < run_suite(suite, ["follower"], tmp_path / "killed") < 300
    assert lines("one") == lines("two") == lines("killed")
    assert 0 < load_results(tmp_path / "one")["success"].mean() < 1


@pytest.mark.parametrize("agent", ["follower", "expert", desk.failing])
def test_a_replay_shows_how_the_end_state_differs(agent, tmp_path):
    suite = load_suite(
        "live", max_tasks=2, trials=1, conditions=["missing_middle"], severities=["light"]
    )
    run_suite(suite, [agent], tmp_path / "run")
    row = next(load_results(tmp_path / "run").dropna(subset="differences").itertuples())
    before, _, after = replayed(tmp_path / "run", row.id).partition("against the right one:")
    assert "Request: " in before
    assert "finish(" in before
    assert all(line in after for line in row.differences.split("\n"))


@pytest.mark.slow
def test_a_sweep_of_a_live_fault(tmp_path, capsys):
    document = desk.suite(trials=10).model_dump(mode="json", exclude_defaults=True)
    (tmp_path / "suite.json").write_text(json.dumps(document))
    command = "bench --suite suite.json --agent follower --sweep lost_write_rate=0,0.8 --out run"
    assert main(command.split()) == 0
    results = load_results("run")
    success = results.groupby("lost_write_rate")["success"].mean()
    assert success[0] == 1
    assert success[0.8] < 0.5
    assert "redrawn" not in capsys.readouterr().out + Path("run/report.html").read_text()
    assert "against the right one" in replayed(
        Path("run"), results["id"][~results["success"]].iloc[0]
    )


@pytest.mark.slow
def test_the_simulators_commands_import_nothing_of_live_worlds():
    script = """
import contextlib, sys
from workflowbench.cli import main
with contextlib.suppress(SystemExit):
    main(["--help"])
import workflowbench.evaluation.report.files, workflowbench.evaluation.run.runner
from workflowbench import load_suite
load_suite("smoke", sweep={"timeout_rate": [0.1]}).schedule(0)
heavy = ("workflowbench.live", "workflowbench.executor")
assert not (found := [name for name in sys.modules if name.startswith(heavy)]), found
"""
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
