"""Starting and stopping the warm process, and choosing what its children may read."""

import contextlib
import json
import os
import shutil
import site
import socket
import subprocess
import sys
import sysconfig
import tempfile
import warnings
import weakref
from collections.abc import Sequence
from pathlib import Path

import workflowbench
from workflowbench.errors import WorkflowBenchError

OPT_OUT_VARIABLE = "WORKFLOWBENCH_ALLOW_UNCONFINED"

_PACKAGE = Path(workflowbench.__path__[0]).resolve()
_SYSTEM_PATHS = (
    "/lib",
    "/lib64",
    "/usr/lib",
    "/usr/lib64",
    "/usr/local/lib",
    "/etc/ld.so.cache",
    "/usr/share/zoneinfo",
    "/dev/urandom",
)
_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "LD_BIND_NOW": "1",  # or each child would look up the same symbols again
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "1",
    "ARROW_DEFAULT_MEMORY_POOL": "system",  # its other pools reserve a gigabyte at first use
}
_INHERITED_VARIABLES = ("LD_LIBRARY_PATH", "PYTHONHOME")

# These packages are made by hand: each __init__ imports much, which every fork would carry.
_BOOTSTRAP = """
import json, sys, types
settings = json.loads(sys.argv.pop())
sys.path[:] = settings["path"]
for name in ("workflowbench", "workflowbench.programs", "workflowbench.tables"):
    package = sys.modules[name] = types.ModuleType(name)
    package.__path__ = [settings["package"] + name.removeprefix("workflowbench").replace(".", "/")]
sys.modules["workflowbench"].__version__ = settings["version"]
from workflowbench.sandbox.warm import main
main(settings)
"""


class WarmProcess:
    """A running warm process. It ends when this is stopped or dropped, or the host dies."""

    def __init__(self, preload: Sequence[str], allow_unconfined: bool) -> None:
        if not hasattr(os, "fork"):
            raise WorkflowBenchError("the sandbox needs Linux; on Windows, use WSL 2")
        self.scratch_root = Path(tempfile.mkdtemp(prefix="workflowbench-")).resolve()
        self.socket, theirs = socket.socketpair()
        settings = {
            "socket": theirs.fileno(),
            "path": [str(Path(entry).absolute()) for entry in sys.path],
            "package": str(_PACKAGE),
            "version": workflowbench.__version__,
            "preload": list(preload),
            "readable": _readable_paths(),
            "hidden": [str(_PACKAGE)],  # it holds the built-in problems and their answers
            "scratch_root": str(self.scratch_root),
        }
        inherited = {name: os.environ[name] for name in _INHERITED_VARIABLES if name in os.environ}
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", _BOOTSTRAP, json.dumps(settings)],
                env=_ENVIRONMENT | inherited,
                cwd=self.scratch_root,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                process_group=0,  # Ctrl-C is the host's to handle
            )
        self.stop = weakref.finalize(
            self, _stop, os.getpid(), self.socket, self.process, self.scratch_root
        )
        try:
            self._check_greeting(allow_unconfined or os.environ.get(OPT_OUT_VARIABLE) == "1")
        except BaseException:
            self.process.kill()
            self.stop()
            raise

    def _check_greeting(self, allow_unconfined: bool) -> None:
        with self.socket.makefile("rb") as lines:
            line = lines.readline()
        if not line:
            raise WorkflowBenchError("the sandbox's warm process ended as it started")
        greeting = json.loads(line)
        if "import_error" in greeting:
            raise WorkflowBenchError(f"the sandbox cannot preload: {greeting['import_error']}")
        if "unconfined" not in greeting:
            return
        cause = f"this system cannot confine model-written code ({greeting['unconfined']})"
        if not allow_unconfined:
            raise WorkflowBenchError(
                f"{cause}: it needs Linux 5.13 or later with Landlock and seccomp. To run such "
                f"code with all your own access to files and network, set {OPT_OUT_VARIABLE}=1"
            )
        warnings.warn(f"{cause}; it runs unconfined", RuntimeWarning, stacklevel=2)


def _stop(owner: int, link: socket.socket, process: subprocess.Popen[bytes], root: Path) -> None:
    if os.getpid() == owner:  # a fork of the host must not end what the host still uses
        with contextlib.suppress(OSError):
            link.shutdown(socket.SHUT_RDWR)
        process.wait()
        shutil.rmtree(root, ignore_errors=True)
    link.close()


def _readable_paths() -> list[str]:
    """Python's libraries and the system's. Not all of the prefix: a project may live in it."""
    candidates = [
        sysconfig.get_path("stdlib"),
        *site.getsitepackages(),
        *([site.getusersitepackages()] if site.ENABLE_USER_SITE else []),
        f"{sys.base_prefix}/lib",
        *_SYSTEM_PATHS,
    ]
    found = {Path(path).resolve() for path in candidates if Path(path).exists()}
    return sorted(str(path) for path in found if found.isdisjoint(path.parents))
