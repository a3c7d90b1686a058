"""What macOS and Windows need, as far as Linux can show it."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.llm.loopback import Server, completion
from workflowbench.command_lines import command_line, split_command
from workflowbench.executor.toolset.loading import resolve_spec

ROOT = Path(__file__).parents[1]
MAPPED = ("envs", "agents", "configs")

# An editable install would find the mapped packages in its own checkout.
_PRELUDE = """
import as_on_windows, sys
sys.meta_path[:] = [each for each in sys.meta_path if "__editable__" not in each.__module__]
"""
_COMMAND = "from workflowbench.cli import main; sys.exit(main(sys.argv[1:]))"


@pytest.fixture(scope="module")
def on_windows(tmp_path_factory):
    """Runs code in a checkout that has files in place of links, as git makes it on Windows."""
    checkout = tmp_path_factory.mktemp("checkout")
    for name in ("workflowbench", *MAPPED, "examples"):
        skipped = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / name, checkout / name, symlinks=True, ignore=skipped)
    for name in MAPPED:
        (checkout / "workflowbench" / name).unlink()
        (checkout / "workflowbench" / name).write_text(f"../{name}")
    shutil.copy(ROOT / "tests/as_on_windows.py", checkout)

    def run(code, *arguments, status=0):
        # Windows' default encoding is not UTF-8, so no file may be opened with the default.
        options = ["-X", "warn_default_encoding"]
        strict = (
            'import warnings; warnings.filterwarnings("error", "", EncodingWarning, "workflowb")'
        )
        command = [sys.executable, *options, "-c", f"{_PRELUDE}{strict}\n{code}", *arguments]
        done = subprocess.run(command, cwd=checkout, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done

    return run


def test_a_checkout_without_links_finds_its_suites_weights_and_packages(on_windows):
    code = """
import os, workflowbench.envs
from workflowbench.agents.folders import weights_file
from workflowbench.plugins import is_users_file
from workflowbench.presets import read_preset
suite, preset = read_preset("suites", "suite", "smoke"), read_preset("training", "preset", "ppo")
for path in (workflowbench.envs.__file__, weights_file("ppo"), suite[0], preset[0]):
    print(os.path.relpath(path))
print(is_users_file(workflowbench.envs.__file__), is_users_file("examples/own_flaw.py"))
"""
    assert on_windows(code).stdout.splitlines() == [
        "envs/__init__.py",
        "agents/weights/ppo.safetensors",
        "configs/suites/smoke.yaml",
        "configs/training/ppo.yaml",
        "False True",
    ]


@pytest.mark.slow
def test_every_module_imports_on_windows_but_those_of_refused_processes(on_windows):
    code = """
import importlib, pathlib
for top in ("workflowbench", "envs", "agents"):
    for path in sorted(pathlib.Path(top).rglob("*.py")):
        name = ".".join(path.with_suffix("").parts).removeprefix("workflowbench.")
        try:
            importlib.import_module(f"workflowbench.{name}".removesuffix(".__init__"))
        except Exception as error:
            if "Windows has no" in str(error):
                print("refused", name)
            elif not isinstance(error, ModuleNotFoundError):  # an extra
                raise
"""
    assert set(re.findall(r"^refused (.+)", on_windows(code).stdout, re.MULTILINE)) == {
        "live.own.host",
        "programs.sandboxed.testing",
        "programs.sandboxed.workflow",
        "sandbox.child",
        "sandbox.warm",
    }


_REWARD = """
from workflowbench.programs import example_program
from workflowbench.training.adapters import compute_score
program = example_program("self-consistency")
compute_score("gsm8k", program, "2", {"problem": "1 + 1?"}, executor="openai:m")
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "arguments", "status"),
    [
        (_REWARD, [], 1),
        (_COMMAND, ["program", "run", "self-consistency", "--limit=1", "--model=openai:m"], 2),
        (_COMMAND, ["ask", "examples/orders/orders.csv", "How many?", "--model=openai:m"], 2),
        (_COMMAND, ["world", "check", str(ROOT / "tests/stored/own_world/world.yaml")], 2),
    ],
    ids=["adapters", "program", "ask", "world"],
)
def test_what_needs_a_fork_is_refused_on_windows(on_windows, monkeypatch, code, arguments, status):
    with Server(completion("```python\nresult = len(df)\n```")) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        said = on_windows(code, *arguments, status=status).stderr
    assert "on Windows, use WSL" in said.splitlines()[-1]


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "bench --suite smoke",
        "execute examples/orders/workflow.yaml --tools examples/orders/tools.py",
    ],
)
def test_commands_run_on_windows(on_windows, command):
    assert "report." in on_windows(_COMMAND, *command.split()).stdout


@pytest.mark.slow
def test_the_built_in_repair_cases_need_no_sandbox_and_run_on_windows(on_windows):
    code = """
import gymnasium, workflowbench
env, steps = gymnasium.make("WorkflowBench-Repair-v0"), 0
for case in range(20):
    for action in env.reset(options={"case": case})[1]["action_mask"].nonzero()[0]:
        env.reset(options={"case": case})
        env.step(action)
        steps += 1
print(steps)
"""
    assert int(on_windows(code).stdout) > 20


def test_on_windows_a_search_loads_no_faiss(on_windows):
    code = """
from workflowbench import ToolIndex, builtin_catalog
from workflowbench.tools.retrieval.embeddings import embed, tool_text
tool = next(iter(builtin_catalog()))
found = ToolIndex(builtin_catalog()).search_vectors(embed([tool_text(tool)]), 1)[0][0]
print(found.tool == tool, "faiss" in sys.modules)
"""
    assert on_windows(code).stdout.split() == ["True", "False"]


@pytest.mark.slow
def test_bench_with_empty_caches_loads_torch_and_no_faiss(tmp_path):
    (tmp_path / "faiss.py").write_text("raise SystemExit('FAISS was loaded')")  # by workers too
    code = f"import sys; {_COMMAND.replace('sys.exit(', 'print(')}; print('torch' in sys.modules)"
    given = {"WORKFLOWBENCH_CACHE": str(tmp_path / "cache"), "PYTHONPATH": str(tmp_path)}
    command = [sys.executable, "-c", code, "bench", "--suite=smoke", f"--out={tmp_path / 'run'}"]
    said = subprocess.check_output(command, cwd=ROOT, env=os.environ | given, text=True)
    assert said.split()[-2:] == ["0", "True"]
    assert any((tmp_path / "cache/banks").iterdir())


def test_on_windows_a_command_keeps_its_backslashes(monkeypatch):
    words = [r"C:\Program Files\python.exe", r"tools\server.py", r"\\share\data", "#1"]
    line = r'"C:\Program Files\python.exe" tools\server.py \\share\data #1'
    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        assert (split_command(line), command_line(*words)) == (words, line)
        assert split_command("--header 'A: b'") == ["--header", "A: b"]


@given(st.lists(st.text(" \\'\"#a$")))
def test_elsewhere_a_command_is_the_shells(words):
    assert split_command(command_line(*words)) == shlex.split(command_line(*words)) == words


def test_a_file_of_tools_may_have_a_colon_in_its_path(tmp_path):
    (tmp_path / "C:").mkdir()
    (tmp_path / "C:/tools.py").write_text("chosen = 3")
    assert resolve_spec(f"{tmp_path}/C:/tools.py:chosen") == 3
