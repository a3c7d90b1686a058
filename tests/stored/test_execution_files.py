"""A run whose journal has digests of files, and whose manifest has the command's settings."""

import json
import shutil
from pathlib import Path

from workflowbench.cli import main


def test_it_resumes_with_its_settings_and_sees_a_change(tmp_path, monkeypatch, capsys):
    shutil.copytree(Path(__file__).with_name("execution_files"), tmp_path / "copy")
    monkeypatch.chdir(tmp_path / "copy")

    def resumed():
        assert main(["execute", "workflow.json", "--out", "run", "--resume", "--json"]) == 0
        report = json.loads(capsys.readouterr().out)
        return report["outputs"]["size"], report["steps"][0]["resumed"]

    assert resumed() == (3, True)
    Path("numbers.txt").write_text("1 2 3")
    assert resumed() == (5, False)
