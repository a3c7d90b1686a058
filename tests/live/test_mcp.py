import json
import os
import sys
from pathlib import Path

import pytest
from mcp import StdioServerParameters

from tests.evaluation.text.test_mcp import connect, use
from tests.live import desk
from workflowbench import load_results
from workflowbench.evaluation.run.mcp.server import build_server
from workflowbench.evaluation.run.mcp.session import open_session

NEXT = "benchmark_next_episode"  # the world has a next_episode of its own


@pytest.mark.slow
def test_a_client_plays_the_worlds_own_tools_over_stdio(tmp_path):
    async def play(client):
        listed = {tool.name: tool for tool in (await client.list_tools()).tools}
        own = {*desk.TOOLS, "next_episode"}
        assert set(listed) == {*own, NEXT, "finish", "wait", "search_tools", "provider_error"}
        assert listed["close"].input_schema == desk.TOOLS["close"].parameters
        assert (await client.call_tool("close", {"id": 1})).is_error  # no episode is in play
        narrowed = []
        while not (opening := await use(client, NEXT))["done"]:
            narrowed.append("Only these tools" in opening["prompt"])
            refused = await client.call_tool("close", {"id": 9})
            assert refused.is_error
            assert "404" in refused.content[0].text
            assert (await client.call_tool("wait", {"seconds": "long"})).is_error
            await use(client, "close", id=1)
            await use(client, "close", id=2)
            await use(client, "finish", success=True, answer="open")
        assert sorted(narrowed) == [False, True]

    document = desk.suite().model_dump(mode="json", exclude_defaults=True)
    (tmp_path / "suite.json").write_text(json.dumps(document))
    command = ["-m", "workflowbench", "mcp", "--suite", "suite.json", "--out", "run"]
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    connect(StdioServerParameters(command=sys.executable, args=command, env=env), play)
    results = load_results("run")
    assert results[["success", "claimed", "calls"]].to_numpy().tolist() == [[True, True, 3]] * 2
    assert Path("run/report.html").exists()


def test_the_office_is_listed_and_a_providers_error_is_unscored(tmp_path):
    async def play(client):
        assert len((await client.list_tools()).tools) > 45
        assert "Only these" not in (await use(client, "next_episode"))["prompt"]
        await use(client, "provider_error", message="down")

    suite = desk.suite(world="office", max_tasks=2)
    with open_session(suite, "mine", tmp_path / "run", ["optimal"]) as session:
        connect(build_server(session), play)
    assert load_results(tmp_path / "run")["success"].isna().tolist() == [True]
