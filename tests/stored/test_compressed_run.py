"""The first benchmark folder with compressed episodes, and the first with stored traces."""

import shutil
from pathlib import Path

from workflowbench import load_results
from workflowbench.cli import main

V2 = Path(__file__).with_name("v2")


def test_a_compressed_run_opens_and_replays(tmp_path, capsys):
    folder = shutil.copytree(V2 / "compressed_run", tmp_path / "run")
    results = load_results(folder)
    assert len(results) == 4
    assert results["cause"].notna().tolist() == (~results["success"]).tolist()
    assert main(["replay", str(folder), "--cause", "look_alike"]) == 0
    assert "[wrong: a look-alike made it]" in capsys.readouterr().out


def test_a_stored_trace_is_shown(capsys):
    assert main(["replay", str(V2 / "traced_run"), "--cause", "lost_write"]) == 0
    assert "[wrong: acknowledged, but lost" in capsys.readouterr().out
