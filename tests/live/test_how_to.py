"""The how-to of docs/own-world.md, on the real server and the real SDK."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.llm.loopback import Response
from workflowbench import load_results

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "git_world"
FILES = ("make_fixture.sh", "world.yaml", "tasks.yaml", "agent.py")


def test_it_takes_under_40_lines():
    assert sum(len((EXAMPLE / name).read_text().splitlines()) for name in FILES) < 40


def model(files):
    """A server of the Responses API whose model commits these files."""
    calls = [
        ("git_add", {"repo_path": ".", "files": files}),
        ("git_commit", {"repo_path": ".", "message": "Release 1.1"}),
        ("finish", {"success": True, "answer": None}),
    ]

    def respond(body):
        made = sum(item.get("type") == "function_call_output" for item in body["input"])
        text = {"type": "output_text", "text": "Done.", "annotations": []}
        item = {"type": "message", "role": "assistant", "content": [text]}
        if made < len(calls):
            name, arguments = calls[made]
            item = {"type": "function_call", "name": name, "arguments": json.dumps(arguments)}
            item["call_id"] = f"call{made}"
        output = [item | {"id": f"item{made}", "status": "completed"}]
        return Response({"id": "1", "object": "response", "model": "m", "output": output})

    return respond


@pytest.mark.slow
def test_from_a_git_server_and_an_sdk_agent_to_a_failing_gate(serve, tmp_path):
    venv = tmp_path / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    pip = [sys.executable, "-m", "pip", "--python", venv / "bin/python", "install", "-q"]
    if subprocess.run([*pip, "--no-compile", "mcp-server-git"], check=False).returncode:
        pytest.skip("mcp-server-git cannot be installed")
    subprocess.run([venv / "bin/mcp-server-git", "--help"], check=True)  # compiles what it uses
    (folder := tmp_path / "git_world").mkdir()
    for name in FILES:
        shutil.copy(EXAMPLE / name, folder)
    subprocess.run(["sh", folder / "make_fixture.sh"], check=True)
    small = {"max_tasks": 1, "conditions": ["clean"], "trials": 4, "fault_rate": 0}
    (folder / "small.json").write_text(json.dumps({"world": "world.yaml", **small}))
    env = {"PATH": f"{os.environ['PATH']}:{venv / 'bin'}", "OPENAI_API_KEY": "none"}

    def workflowbench(command, **variables):
        """Without PYTHONPATH, by which the checkout's `agents` would hide the SDK."""
        script = "import sys; sys.path.append(sys.argv.pop(1)); import runpy; "
        script += "import agents.run; sys.path.insert(1, sys.path.pop()); "
        script += "runpy.run_module('workflowbench', run_name='__main__')"
        return subprocess.run(
            [sys.executable, "-c", script, ROOT, *command.split()],
            cwd=folder,
            env=os.environ | env | {"PYTHONPATH": ""} | variables,
            capture_output=True,
            text=True,
            check=False,
        )

    for out, files in {"base": ["VERSION", "NEWS"], "new": ["."]}.items():
        server = serve(model(files))
        command = f"bench --suite small.json --agent agent:run --yes --out {out}"
        done = workflowbench(command, OPENAI_BASE_URL=server.url)
        assert done.returncode == 0, done.stderr
        assert (folder / out / "report.html").exists()
        tools = {tool["name"]: tool for tool in server.received[0].body["tools"]}
        assert tools["git_commit"]["strict"]
        assert load_results(folder / out)["success"].tolist() == [out == "base"] * 4
    gate = workflowbench("compare base new")
    assert gate.returncode == 1
    assert "lost 100.0 points" in gate.stdout
