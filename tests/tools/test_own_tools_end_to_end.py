import json

import gymnasium as gym
import pytest

from workflowbench import load_agent
from workflowbench.cli import main

pytestmark = pytest.mark.usefixtures("encoded")


def mcp_tool(name, *required):
    schema = {"properties": {key: {"type": "string"} for key in required}, "required": required}
    return {"name": name, "description": name.replace("_", " "), "inputSchema": schema}


@pytest.fixture
def files(write):
    tools = [
        mcp_tool("list_boards"),
        mcp_tool("list_cards", "board_id"),
        mcp_tool("search_cards", "board_id", "query"),
        mcp_tool("delete_card", "card_id"),
        {"name": "broken", "inputSchema": 1},
    ]
    tidy = {"id": "tidy", "request": "Räum auf.", "steps": [t["name"] for t in tools[:2]]}
    tidy["steps"].append("delete_card")
    return {
        "catalog": write("dump.json", {"result": {"tools": tools}}),
        "overlay": write("overlay.yaml", {"overlay": [{"name": "list_cards", "reliability": 0.5}]}),
        "tasks": write("tasks.yaml", {"tasks": [tidy]}),
    }


def test_gym_make_plays_a_users_task_with_their_corrections(files, caplog):
    paths = {name: str(path) for name, path in files.items()}
    env = gym.make("WorkflowBench-v0", flaw="clean", fault_rate=0, **paths)
    assert "note: tasks: 1, tools: 4, skipped: 1" in caplog.text
    agent, ended = load_agent("expert"), False
    observation, info = env.reset(seed=0)
    state = env.unwrapped.task_state
    assert state.request == "Räum auf."
    assert {tool.name: tool.reliability for tool in state.toolbox}["list_cards"] == 0.5
    while not ended:
        observation, _, ended, _, info = env.step(agent.act(observation, info["action_mask"]))
    assert info["is_success"]


@pytest.mark.slow
def test_bench_reports_on_a_users_files_and_says_what_it_assumed(
    files, write, tmp_path, capsys, caplog
):
    suite = write("suite.yaml", {"conditions": ["clean", "semantic_mismatch"], "trials": 2})
    options = {**files, "suite": suite, "agent": "follower", "out": tmp_path / "run"}
    assert main(["bench", *(f"--{name}={value}" for name, value in options.items())]) == 0
    printed = capsys.readouterr().out
    assert "note: tasks" not in caplog.text
    stored = [
        (tmp_path / "run" / name).read_text("utf-8") for name in ("manifest.json", "report.html")
    ]
    for text in (printed, *stored):
        assert "skipped broken" in text
        assert "reliability defaulted for 3 tools" in text
    lines = (tmp_path / "run" / "episodes.jsonl").read_text("utf-8").splitlines()
    misled = [row for row in map(json.loads, lines) if row["condition"] == "semantic_mismatch"]
    assert {(row["task"], row["success"]) for row in misled} == {("tidy", False)}
    assert main(["replay", str(tmp_path / "run"), misled[0]["id"]]) == 0
    assert "search_cards" in capsys.readouterr().out
