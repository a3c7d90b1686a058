"""Copies of the stored help desk, with changes."""

import shutil
from pathlib import Path

import yaml

from workflowbench.live.own import FileWorld

SAMPLE = Path(__file__).parents[1] / "stored" / "own_world"


def help_desk(folder, code="", **keys):
    """`code` is added to the tools, and `keys` replace those of the world file; None removes."""
    shutil.copytree(SAMPLE, folder, dirs_exist_ok=True)
    with (folder / "tools.py").open("a") as tools:
        tools.write(f"\nimport os, pathlib, subprocess, sys\n{code}\n")
    keys = yaml.safe_load((SAMPLE / "world.yaml").read_text()) | keys
    (folder / "world.yaml").write_text(yaml.dump({k: v for k, v in keys.items() if v is not None}))
    return FileWorld(folder / "world.yaml")


def one_task(*steps, **keys):
    named = [{"gives": f"s{n}"} | step for n, step in enumerate(steps)]
    return [{"id": "t", "request": "Do it.", "steps": named, **keys}]


def opened(world):
    return world.open(world.task_at("test", 0))
