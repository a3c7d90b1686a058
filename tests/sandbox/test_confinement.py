"""Every file, listener and process that the code reaches for is made by the test."""

import json
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.sandbox.conftest import ENTRIES
from workflowbench import WorkflowBenchError
from workflowbench.sandbox import Limits, Sandbox, launch, seccomp


def refused(result):
    return result.status == "error" and result.error.startswith("PermissionError")


@pytest.mark.parametrize(
    "attempt",
    [
        "result = open(file).read()",
        "result = os.listdir(folder)",
        "open(file, 'a').write('more')",
        "open(folder + '/new', 'w')",
        "os.open(file, os.O_RDONLY | os.O_TRUNC)",
        "os.truncate(file, 0)",
        "os.remove(file)",
        "os.rename(file, folder + '/moved')",
        "os.chmod(file, 0o777)",
        "os.utime(file, (0, 0))",
        "os.mkdir(folder + '/new')",
        "os.symlink(file, 'link')",
        "os.link(file, 'link')",
        "os.chdir(folder); result = open('private.txt').read()",
    ],
)
def test_files_outside_are_out_of_reach(run, tmp_path, attempt):
    file = tmp_path / "private.txt"
    file.write_text("private")
    before = file.stat()
    assert refused(run(f"import os\nfile, folder = {str(file)!r}, {str(tmp_path)!r}\n{attempt}"))
    assert (file.stat().st_mode, file.stat().st_mtime) == (before.st_mode, before.st_mtime)
    assert list(tmp_path.iterdir()) == [file]
    assert file.read_text() == "private"


def test_each_run_has_an_empty_scratch_folder(run):
    code = "import os\nseen = os.listdir()\nopen('a', 'w').write('1')\n"
    code += "result = [seen, open('a').read(), os.getcwd()]"
    first, second = run(code).value, run(code).value
    assert first[:2] == second[:2] == [[], "1"]
    assert first[2] != second[2]


def test_a_neighbouring_scratch_folder_is_out_of_reach(run):
    neighbour = Path(run("import os; result = os.getcwd()").value).with_name("neighbour")
    neighbour.mkdir()
    (neighbour / "tests").write_text("hidden")
    assert refused(run(f"open({str(neighbour / 'tests')!r}).read()"))


def test_installed_packages_can_be_imported(run):
    assert run("import statistics, yaml; result = statistics.mean(yaml.safe_load('[1, 3]'))").ok


def test_the_package_is_hidden_even_inside_a_readable_folder(tmp_path, monkeypatch):
    """As when it is installed from a wheel, with the built-in answers in site-packages."""
    package, beside = Path(launch.__file__).resolve().parents[1], tmp_path / "beside.txt"
    beside.write_text("readable")
    readable = [*launch._readable_paths(), str(package), str(tmp_path)]
    monkeypatch.setattr(launch, "_readable_paths", lambda: readable)
    with Sandbox([ENTRIES]) as sandbox:
        assert sandbox.run(f"{ENTRIES}:execute", f"open({str(beside)!r})").ok
        answers = package / "programs/problems/built_in.jsonl"
        assert refused(sandbox.run(f"{ENTRIES}:execute", f"open({str(answers)!r})"))


@pytest.mark.parametrize("family", [socket.AF_INET, socket.AF_UNIX])
@pytest.mark.parametrize("kind", [socket.SOCK_STREAM, socket.SOCK_DGRAM])
def test_nothing_reaches_a_listener(run, family, kind):
    with tempfile.TemporaryDirectory() as folder, socket.socket(family, kind) as listener:
        listener.bind(("127.0.0.1", 0) if family == socket.AF_INET else f"{folder}/socket")
        listener.setblocking(False)
        if kind == socket.SOCK_STREAM:
            listener.listen()
        address = listener.getsockname()
        makers = [f"socket.socket({family:d}, {kind:d})"]
        makers += [f"socket.socketpair(type={kind:d})[0]"] * (family == socket.AF_UNIX)
        for made in makers:
            code = f"import socket\nlink = {made}\nlink.connect({address!r})\nlink.send(b'hello')"
            assert refused(run(code))
        with pytest.raises(BlockingIOError):
            listener.accept() if kind == socket.SOCK_STREAM else listener.recv(5)


@pytest.mark.parametrize(
    "attempt",
    [
        "for _ in range(50):\n    if os.fork() == 0: os._exit(0)",
        "subprocess.run([sys.executable, '-c', ''])",
        "os.posix_spawn(sys.executable, ['python', '-c', ''], {})",
        "os.execv(sys.executable, ['python', '-c', ''])",
    ],
)
def test_no_process_can_be_started(run, attempt):
    assert refused(run(f"import os, subprocess, sys\n{attempt}"))


def test_no_thread_can_be_started(run):
    assert "can't start new thread" in run("import threading; threading.Thread().start()").error


def test_another_process_can_be_neither_signalled_nor_read(run):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        assert refused(run(f"import os; os.kill({bystander.pid}, 9)"))
        assert refused(run(f"open('/proc/{bystander.pid}/environ').read()"))
        assert bystander.poll() is None


def test_a_child_inherits_no_key_and_no_descriptor(monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-key")
    code = (
        "import os, sys\n"
        "result = [dict(os.environ), sys.argv, [n for n in range(64) if os.path.exists(n)]]"
    )
    with (tmp_path / "open").open("w"), Sandbox([ENTRIES]) as sandbox:
        seen = sandbox.run(f"{ENTRIES}:execute", code).value
    assert "made-up-key" not in json.dumps(seen)
    assert seen[2] == [0, 1, 2, 3]


def test_a_run_leaves_nothing_to_the_next(run):
    assert run("import json; json.left = 1").ok
    assert run("import json; result = hasattr(json, 'left')").value is False


@pytest.fixture
def without_landlock(tmp_path, monkeypatch):
    """Modules to preload, the first of which makes the kernel seem to lack Landlock."""
    (tmp_path / "old_kernel.py").write_text(
        "from workflowbench.sandbox import landlock\n"
        "def version(): raise OSError(38, 'Function not implemented')\n"
        "landlock.version = version\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delenv(launch.OPT_OUT_VARIABLE, raising=False)
    return ["old_kernel", ENTRIES]


def test_it_refuses_where_it_cannot_confine(without_landlock, tmp_path):
    with pytest.raises(WorkflowBenchError, match=f"cannot confine.*{launch.OPT_OUT_VARIABLE}=1"):
        Sandbox(without_landlock).run(f"{ENTRIES}:execute", f"open('{tmp_path}/ran', 'w')")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("by_argument", [True, False])
def test_opting_out_warns_and_keeps_the_clock(without_landlock, monkeypatch, tmp_path, by_argument):
    if not by_argument:
        monkeypatch.setenv(launch.OPT_OUT_VARIABLE, "1")
    code = f"open('{tmp_path}/ran', 'w')\nimport time; time.sleep(60)"
    with Sandbox(without_landlock, Limits(seconds=0.5), allow_unconfined=by_argument) as sandbox:
        with pytest.warns(RuntimeWarning, match="runs unconfined"):
            sandbox.start()
        assert sandbox.run(f"{ENTRIES}:execute", code).status == "timeout"
    assert (tmp_path / "ran").exists()


def verdict(program, architecture, number):
    """Interpret the filter as the kernel would, for a call whose arguments are zero."""
    at = held = 0
    while True:
        code, if_true, if_false, operand = program[at]
        at += 1
        if code == 0x06:
            return {0x7FFF0000: "allow", 0x00050001: "deny", 0x80000000: "kill"}[operand]
        if code == 0x20:
            held = {0: number, 4: architecture}.get(operand, 0)
        elif code == 0x54:
            held &= operand
        else:
            at += if_true if {0x15: held == operand, 0x35: held >= operand}[code] else if_false


@pytest.mark.parametrize("machine", [0, 1], ids=seccomp.MACHINES)
def test_the_filter_allows_the_listed_calls_alone(machine):
    program, architecture = seccomp.assemble(machine), seccomp.AUDIT_ARCHITECTURES[machine]
    listed = {numbers[machine] for numbers in seccomp.ALLOWED.values()} - {None}
    guarded = {numbers[machine] for numbers in seccomp.GUARDED.values()}
    numbers = {*range(1000), *range(0x40000000, 0x40000400)} - guarded
    assert {n for n in numbers if verdict(program, architecture, n) == "allow"} == listed
    assert verdict(program, 0x40000003, 1) == "kill"
    assert max(skip for _, *skips, _ in program for skip in skips) < 256
