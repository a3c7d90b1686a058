"""Installing as a stranger would."""

import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout"),
]


def test_an_install_from_git_holds_one_package_and_runs_outside_the_checkout(tmp_path):
    home = tmp_path / "environment"
    venv.create(home, symlinks=True)
    python = home / "bin" / "python"
    (packages,) = home.glob("lib/*/site-packages")
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-deps"]
    subprocess.run([*pip, f"git+{ROOT.as_uri()}"], check=True, cwd=tmp_path)

    installed = {path.name for path in packages.iterdir() if path.suffix != ".dist-info"}
    assert installed == {"workflowbench"}
    tracked = subprocess.check_output(
        [
            "git",
            "ls-tree",
            "-r",
            "--name-only",
            "HEAD",
            "workflowbench",
            "envs",
            "agents",
            "configs",
        ],
        cwd=ROOT,
        text=True,
    )
    for name in tracked.splitlines():
        assert (packages / "workflowbench" / name.removeprefix("workflowbench/")).exists(), name
    assert not any(path.is_symlink() for path in packages.rglob("*"))

    # The dependencies are borrowed; the .pth files among them, and so the checkout, are not read.
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    code = """
import gymnasium, workflowbench
gymnasium.make("WorkflowBench-v0", split="test").reset()
print(workflowbench.__file__)
"""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    run = {"cwd": tmp_path, "env": environment, "text": True}
    assert str(packages) in subprocess.check_output([python, "-c", code], **run)
    command = [home / "bin" / "workflowbench", "bench", "--suite", "smoke", "--agent", "ppo"]
    assert "report.html" in subprocess.check_output(command, **run)
