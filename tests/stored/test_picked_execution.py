"""A workflow of version 2, and a run of it that was stored with --set, --pick and --choose."""

import json
import shutil
from pathlib import Path

from workflowbench.cli import main


def test_it_resumes_with_what_was_supplied_and_repeats_no_side_effect(
    tmp_path, monkeypatch, capsys
):
    shutil.copytree(Path(__file__).with_name("v2") / "picked_execution", tmp_path / "copy")
    monkeypatch.chdir(tmp_path / "copy")
    Path("mail_is_up").touch()
    assert main(["execute", "workflow.json", "--out", "run", "--resume", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert [step["resumed"] for step in report["steps"]] == [True, True, False]
    assert report["outputs"] == {"archived": "archived b2", "sent": "bo: Archived"}
