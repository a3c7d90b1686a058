import asyncio
import json
import os
import shutil
import sys

import pytest
from mcp import Client, StdioServerParameters
from mcp.server import MCPServer

from tests.evaluation.text.players import episodes, follow, outcomes
from tests.tools.conftest import encoded  # noqa: F401
from workflowbench import run_suite
from workflowbench.cli import main
from workflowbench.evaluation.run.mcp.server import build_server
from workflowbench.evaluation.run.mcp.session import open_session
from workflowbench.runs.manifest import read_manifest
from workflowbench.tools.retrieval.embeddings import tool_text
from workflowbench.workflows.source import builtin_generator


async def use(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


async def play_all(client):
    async def act(name, arguments):
        if name == "finish":
            return (await use(client, "finish"))["result"]
        return (await use(client, "call", name=name, arguments=arguments))["result"]

    prompts = []
    while not (opening := await use(client, "next_episode"))["done"]:
        prompts.append(opening["prompt"])
        await follow(opening["prompt"], act)
    return prompts


def connect(server, play):
    async def visit():
        async with Client(server) as client:
            return await play(client)

    return asyncio.run(visit())


@pytest.fixture
def visit(four, tmp_path):
    def run(play):
        with open_session(four, "mine", tmp_path / "run", ["optimal"]) as session:
            return connect(build_server(session), play)

    return run


@pytest.fixture
def direct(four, tmp_path):
    run_suite(four, ["tests.evaluation.text.players:run"], tmp_path / "direct")
    return outcomes(tmp_path / "direct")


def test_a_client_that_leaves_loses_the_episode_for_good(visit, tmp_path):
    visit(lambda client: use(client, "next_episode"))
    (left,) = episodes(tmp_path / "run").values()
    assert (left.success, left.crash) == (False, "left in the middle of the episode")
    assert visit(lambda client: use(client, "next_episode"))["episodes_left"] == 6


def test_killing_the_server_earns_no_second_try(four, tmp_path):
    with open_session(four, "mine", tmp_path / "run", ["optimal"]) as session:
        session.next_episode()
        shutil.copytree(tmp_path / "run", tmp_path / "killed")
    with open_session(four, "mine", tmp_path / "killed", ["optimal"]) as session:
        assert session.waiting == 7
    assert episodes(tmp_path / "killed") == episodes(tmp_path / "run")


@pytest.mark.slow
def test_an_episode_that_the_provider_failed_is_served_again(visit, direct, tmp_path, undrawn):
    async def leave(client):
        await use(client, "next_episode")
        await use(client, "call", name="create_checkpoint")
        await use(client, "provider_error", message="503")

    visit(leave)
    (left,) = episodes(tmp_path / "run").values()
    assert (left.success, read_manifest(tmp_path / "run").status) == (None, "stopped")
    prompts = visit(play_all)
    assert outcomes(tmp_path / "run") == direct
    assert not any("parameter_error" in prompt for prompt in prompts)
    assert "mine+optimal" in (tmp_path / "run" / "report.html").read_text()
    assert read_manifest(tmp_path / "run").status == "finished"


def test_skipping_an_episode_fails_it_and_misuse_is_explained(visit, tmp_path):
    async def fumble(client):
        early = await client.call_tool("finish", {})
        assert early.is_error
        assert "call next_episode" in early.content[0].text
        await use(client, "next_episode")
        assert "there is no tool" in (await use(client, "call", name="nothing"))["result"]
        assert (await use(client, "next_episode"))["episodes_left"] == 6

    visit(fumble)
    skipped, _ = episodes(tmp_path / "run").values()
    assert (skipped.success, skipped.unreadable) == (False, 1)


def test_search(visit, four):
    async def search(client):
        prompt = (await use(client, "next_episode"))["prompt"]
        tasks = map(builtin_generator().task, four.packed().labels["id"].tolist())
        tool = next(task for task in tasks if task.request in prompt).toolbox[0]
        # A tool's own text has a shipped vector, so no model is loaded.
        found = await use(client, "search", query=tool_text(tool))
        assert found["result"].startswith(f"- {tool.name}(")

    visit(search)


@pytest.mark.usefixtures("encoded")
def test_the_command_serves_your_own_tasks(tmp_path, monkeypatch):
    monkeypatch.setenv("WORKFLOWBENCH_CACHE", str(tmp_path / "cache"))
    (tmp_path / "tools.json").write_text(json.dumps([{"name": "ping", "inputSchema": {}}]))
    task = {"id": "mine", "request": "Ping it.", "steps": ["ping"]}
    (tmp_path / "tasks.json").write_text(json.dumps({"tasks": [task]}))
    (tmp_path / "clean.yaml").write_text("{conditions: [clean], trials: 1}")
    openings = []

    async def begin(client):
        openings.append(await use(client, "next_episode"))

    monkeypatch.setattr(MCPServer, "run", lambda server, _: connect(server, begin))
    files = ["--catalog", "tools.json", "--tasks", "tasks.json"]
    assert main(["mcp", "--suite", "clean.yaml", *files]) == 0
    assert "Request: Ping it." in openings[0]["prompt"]
    assert openings[0]["episodes_left"] == 0


@pytest.mark.slow
def test_the_command_serves_a_whole_suite_over_stdio(suite_file, direct, tmp_path):
    options = ["--suite", str(suite_file), "--out", str(tmp_path / "run")]
    server = StdioServerParameters(
        command=sys.executable, args=["-m", "workflowbench", "mcp", *options], env=dict(os.environ)
    )
    connect(server, play_all)
    assert outcomes(tmp_path / "run") == direct
    assert read_manifest(tmp_path / "run").status == "finished"
    assert (tmp_path / "run" / "report.html").exists()
