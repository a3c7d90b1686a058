"""With empty caches, the default tasks come from the package and only entry points are compiled."""

import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import workflowbench
from workflowbench.simulator.tasks import cache, shipped
from workflowbench.storage import announce
from workflowbench.workflows.source import TaskSource
from workflowbench.workflows.task import TASK_TYPES

REBUILD = "run `python -m workflowbench.simulator.tasks.rebuild`"
FEW = TaskSource("test", dict.fromkeys(TASK_TYPES, 2))


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Loads tasks as a new process on a terminal would, and returns them with what it said."""
    monkeypatch.setenv("WORKFLOWBENCH_CACHE", str(tmp_path))
    monkeypatch.setattr("multiprocessing.parent_process", lambda: None)

    def load(source):
        cache._builtin_tasks.cache_clear()
        announce.cache_clear()
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stderr", terminal := Terminal())
            return cache.load_packed_tasks(source, cache.BUILTIN_CONDITIONS), terminal.getvalue()

    yield load
    cache._builtin_tasks.cache_clear()


def assert_identical(packed, other):
    for name in ("labels", "worlds", "agent_states", "shares", "plans", "steps"):
        ours, theirs = getattr(packed, name), getattr(other, name)
        assert ours.dtype == theirs.dtype
        assert np.array_equal(ours, theirs), name


def test_the_shipped_tasks_were_made_from_this_source():
    assert json.loads(shipped.STAMP.read_bytes()) == shipped.current_stamp(), REBUILD


@pytest.mark.slow
@pytest.mark.parametrize("split", shipped.SPLITS)
def test_a_shipped_split_is_what_the_generator_gives(split):
    stored = cache._read(shipped.path_of(split), TaskSource.toolbox_size)
    assert_identical(stored, cache.generate(TaskSource(split)))


@pytest.mark.parametrize("split", shipped.SPLITS)
def test_a_default_split_is_neither_generated_nor_cached(split, load, tmp_path):
    packed, said = load(TaskSource(split))
    assert (len(packed), said) == (sum(TaskSource(split).sizes().values()), ""), REBUILD
    assert not any(tmp_path.iterdir())
    # The words of a task are generated when they are read, and must be those that were packed.
    rows = np.linspace(0, len(packed) - 1, 12).astype(int)
    again = cache.pack_tasks([packed.task_at(row) for row in rows], packed.conditions)
    assert np.array_equal(again.worlds, packed.worlds[rows])
    assert np.array_equal(again.agent_states, packed.agent_states[rows])
    plans = packed.plans[rows][packed.applies()[rows]]
    steps = [packed.steps[start : start + length] for start, length, *_ in plans]
    assert np.array_equal(again.steps, np.concatenate(steps))


@pytest.mark.parametrize(
    "source", [FEW, TaskSource("test", toolbox_size=20), TaskSource("reworded")], ids=repr
)
def test_other_tasks_never_come_from_a_shipped_file(source):
    assert shipped.file_for(source) is None


def test_other_tasks_are_generated_once_and_announced(load):
    generated, said = load(FEW)
    assert said == "workflowbench: generating tasks...\n"
    cached, said = load(FEW)
    assert said == ""
    assert_identical(cached, generated)


def test_a_damaged_cache_is_replaced(load, tmp_path):
    generated, _ = load(FEW)
    (path,) = (tmp_path / "banks").iterdir()
    path.write_bytes(path.read_bytes()[:-500])
    assert_identical(load(FEW)[0], generated)
    assert load(FEW)[1] == ""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "is_used"),
    [
        ("workflows/flaws.py", False),
        ("tools/builtin/files.yaml", False),
        ("simulator/tasks/packed_tasks.py", False),
        ("simulator/render.py", True),
        ("tools/.DS_Store", True),
    ],
)
def test_an_edit_that_could_change_a_task_retires_the_shipped_files(name, is_used, tmp_path):
    package = tmp_path / "workflowbench"
    skipped = shutil.ignore_patterns("__pycache__", "*.safetensors")
    shutil.copytree(Path(workflowbench.__file__).parent, package, ignore=skipped)
    with (package / name).open("a") as file:
        file.write("# edited\n")
    code = """
from workflowbench.simulator.tasks.shipped import TaskSource, file_for
print(file_for(TaskSource("test")))
"""
    found = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).strip()
    assert found == str(package / "simulator/tasks/shipped/test.npz" if is_used else None)


@pytest.mark.slow
def test_only_what_python_calls_is_compiled_and_only_once(tmp_path):
    code = """
import sys
sys.stderr.isatty = lambda: True
from workflowbench.simulator.kernel.draws import combine, uniform
print(combine(1, 2), uniform(3, 4))
"""

    def run(**variables):
        variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), **variables}
        command = [sys.executable, "-c", code]
        done = subprocess.run(command, env=variables, capture_output=True, text=True, check=True)
        return done.stdout, done.stderr

    numbers, said = run(NUMBA_DISABLE_JIT="1")
    assert said == ""
    assert run(NUMBA_DISABLE_JIT="0") == (numbers, "workflowbench: compiling the simulator...\n")
    assert run(NUMBA_DISABLE_JIT="0") == (numbers, "")
    compiled = sorted(path.name.partition("_")[0] for path in tmp_path.rglob("*.nbc"))
    assert compiled == ["draws.combine", "draws.uniform"]  # and not their callee, `_mix`


@pytest.mark.parametrize("is_closed", [False, True])
def test_nothing_is_announced_without_a_terminal(is_closed, monkeypatch):
    announce.cache_clear()
    monkeypatch.setattr(sys, "stderr", stream := io.StringIO())
    if is_closed:
        stream.close()
    announce("working")
    assert stream.closed or stream.getvalue() == ""


def test_workers_announce_nothing(monkeypatch):
    announce.cache_clear()
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setattr("multiprocessing.parent_process", object)
    announce("working")
    assert terminal.getvalue() == ""
