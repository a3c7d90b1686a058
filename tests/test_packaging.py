"""Installing as a stranger would, and the versions that an install gets."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from itertools import chain
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]
REQUIRED = list(map(Requirement, chain(PROJECT["dependencies"], *EXTRAS.values())))

# The everyday tests never run these. `make lint`, `make docs` and benchmarks/speed.py do, at the
# versions of constraints.txt.
TOOLS = {"mypy", "ruff", "import-linter", "types-python-dateutil", "types-pyyaml"}
TOOLS |= {Requirement(line).name for line in EXTRAS["docs"] + EXTRAS["speed"]}


def declared():
    """Return the name and the allowed versions of each requirement that limits them."""
    return [(canonicalize_name(each.name), each.specifier) for each in REQUIRED if each.specifier]


def pins(file, platform="linux"):
    lines = (line.partition("#")[0].strip() for line in (ROOT / file).read_text().splitlines())
    found = [
        (canonicalize_name(each.name), Version(str(each.specifier).removeprefix("==")))
        for each in map(Requirement, filter(None, lines))
        if not each.marker or each.marker.evaluate({"sys_platform": platform})
    ]
    assert len(dict(found)) == len(found), f"{file} pins a package twice"
    return dict(found)


def test_each_lower_bound_is_the_version_that_ci_runs():
    lowest, usual, untested = pins("constraints-lowest.txt"), pins("constraints.txt"), {}
    for name, versions in declared():
        (bound,) = (each.version for each in versions if each.operator in (">=", "=="))
        tested = (usual if name in TOOLS else lowest).get(name)
        if tested != Version(bound.removesuffix(".*")):
            untested[name] = f"declared {versions}, tested {tested}"
    assert not untested, "run `make pin-lowest`, and raise any bound that it cannot reach"


def test_every_dependency_has_a_lower_bound_and_is_installed_for_the_tests():
    own = [each for each in map(Requirement, EXTRAS["dev"]) if each.name == PROJECT["name"]]
    names = {canonicalize_name(each.name) for each in REQUIRED}
    assert names - dict(declared()).keys() == {PROJECT["name"]}
    assert EXTRAS.keys() - {extra for each in own for extra in each.extras} == {"dev", "speed"}


@pytest.mark.parametrize("platform", ["linux", "darwin", "win32"])
def test_on_each_platform_every_dependency_has_one_pin_within_its_bounds(platform):
    pinned = pins("constraints.txt", platform)
    for name, versions in declared():
        assert pinned[name] in versions, name


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("make"), reason="needs Linux, make")
@pytest.mark.parametrize(
    ("target", "folder", "constraints"),
    [
        ("bench", ".venv", "constraints.txt"),
        ("test", ".venv", "constraints.txt"),
        ("test-lowest", ".venv-lowest", "constraints-lowest.txt"),
    ],
)
def test_make_warns_before_it_downloads_cuda(tmp_path, target, folder, constraints):
    for name in ("Makefile", "pyproject.toml", constraints):
        shutil.copy(ROOT / name, tmp_path)

    def commands(*variables):
        command = ["make", "--dry-run", target, *variables]
        path = {"PATH": os.environ["PATH"]}  # without the variables of a make that runs this test
        return subprocess.check_output(command, cwd=tmp_path, env=path, text=True)

    before, install = commands().split(f"{folder}/bin/python -m pip install")
    assert "CUDA" in before
    assert f"make {target} TORCH=cpu" in before
    assert f"-c {constraints} -e" in install

    before, torch, install = commands("TORCH=cpu").split(f"{folder}/bin/python -m pip install")
    assert "CUDA" not in before
    assert f"-c {constraints} --no-deps" in torch
    assert "/whl/cpu torch" in torch
    assert "--index-url" not in install

    (tmp_path / folder / "lib/python3.11/site-packages/torch").mkdir(parents=True)
    assert "CUDA" not in commands()


@pytest.mark.slow
@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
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
