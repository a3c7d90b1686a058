"""docs/start-agent.md and the LLM loop of docs/own-agent.md, run from the pages' own blocks."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.llm.loopback import completion
from workflowbench import load_results, load_suite, run_suite

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "start-agent.md").read_text("utf-8")


def save_files(folder):
    """Each block that starts with a file's name, as a comment."""
    for text, name in re.findall(r"```\w+\n(# (\S+)\n.*?)```", PAGE, re.DOTALL):
        (folder / name).write_text(text)


@pytest.mark.slow
def test_the_tutorial_runs_as_written(tmp_path):
    def run(command):
        return subprocess.run(
            [sys.executable, "-m", *shlex.split(command)],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(ROOT)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )

    save_files(tmp_path)
    commands = "".join(re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)).splitlines()
    done = list(map(run, commands))
    assert [each.returncode for each in done] == [0] * 5, [each.stderr for each in done]
    assert "3 of 3 tasks can be scored" in done[1].stdout
    assert "PASS" in done[-1].stdout
    assert (tmp_path / "base" / "report.html").exists()

    office = load_results(tmp_path / "office")
    stand_in = office[office["agent"] != "follower"]
    assert stand_in["claimed"].all()
    assert not stand_in["success"].any()
    assert office["success"].any()
    success = load_results(tmp_path / "base").groupby("plan", observed=True)["success"].mean()
    assert success["clean"] == 1
    assert success["flawed"] < 0.5

    agent = tmp_path / "my_agent.py"
    agent.write_text(re.sub(r"await tools\[name\].*", "pass", agent.read_text()))
    shutil.rmtree(tmp_path / "new")
    bench, gate = map(run, commands[-2:])
    assert (bench.returncode, gate.returncode) == (0, 1)
    assert "FAIL" in gate.stdout
    assert "workflowbench replay new" in gate.stdout


@pytest.mark.slow
def test_the_llm_loop_solves_the_tutorials_first_task(serve, tmp_path, monkeypatch):
    def calling(name, arguments):
        function = {"name": name, "arguments": arguments}
        return completion(None, tool_calls=[{"id": name, "type": "function", "function": function}])

    server = serve(
        calling("set_status", '{"ticket": "T1", "status": "closed"}'),
        calling("finish", '{"success": true, "answer": null}'),
    )
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    page, names = (ROOT / "docs" / "own-agent.md").read_text("utf-8"), {}
    exec(re.search(r"## An LLM loop.*?```python\n(.*?)```", page, re.DOTALL)[1], names)
    save_files(tmp_path)
    one = {"max_tasks": 1, "conditions": ["clean"], "trials": 1, "fault_rate": 0}
    suite = load_suite("live", world=str(tmp_path / "world.yaml"), **one)
    run_suite(suite, [names["run"]], tmp_path / "run")
    assert load_results(tmp_path / "run")[["success", "claimed"]].values.tolist() == [[True, True]]
    assert len(server.received) == 2
