"""Each hog is bounded in itself, so a limit that fails does no harm."""

import pytest

from workflowbench import WorkflowBenchError
from workflowbench.sandbox import Limits

SPIN = "import time\nend = time.time() + 60\nwhile time.time() < end: pass"


@pytest.mark.parametrize(
    "code",
    [
        SPIN,
        "import time; time.sleep(60)",
        "import signal\nfor s in (2, 14, 15, 24): signal.signal(s, signal.SIG_IGN)\n" + SPIN,
        "import os; os.closerange(0, 64)\n" + SPIN,
    ],
    ids=["spins", "sleeps", "ignores signals", "closes its descriptors"],
)
def test_code_that_does_not_end_times_out(run, code):
    result = run(code, seconds=0.1)
    assert (result.status, result.error) == ("timeout", "timed out after 0.1 s")


@pytest.mark.parametrize(
    "code", ["held = bytearray(2**29)", "held = [bytearray(2**20) for _ in range(512)]"]
)
def test_a_memory_hog_is_stopped(run, code):
    result = run(code, memory_mb=32)
    assert (result.status, result.error) == ("memory", "needed more than 32 MiB of memory")


def test_memory_within_the_limit_is_granted(run):
    assert run("result = len(bytearray(2**24))", memory_mb=32).value == 2**24


def test_code_cannot_set_its_own_limits(run):
    code = "import resource\nresource.setrlimit(resource.RLIMIT_CPU, (16, 17))"
    assert run(code, seconds=15).status == "error"


@pytest.mark.parametrize("descriptor", [1, 2])
def test_a_flood_of_output_is_cut_off(run, descriptor):
    code = f"import os\nfor _ in range(10_000): os.write({descriptor}, b'x' * 1000)"
    result = run(code, output_bytes=5000)
    assert (result.status, result.output) == ("output", "x" * 5000)


def test_a_huge_result_is_refused(run):
    result = run("result = 'x' * 10**6", message_bytes=1000)
    assert (result.status, result.value) == ("output", None)


def test_one_file_cannot_pass_the_disk_limit(run):
    result = run("open('big', 'wb').write(bytes(2**22))", disk_mb=1)
    assert "File too large" in result.error


@pytest.mark.parametrize(("files", "size"), [(8, 2**19), (1100, 0)])
def test_many_files_cannot_pass_the_disk_limit(run, files, size):
    code = f"for n in range({files}): open(str(n), 'wb').write(bytes({size}))\n"
    assert run(code + "import time; time.sleep(60)", disk_mb=1).status == "disk"


def test_reading_stdin_ends_at_once(run):
    assert run("input()").error.startswith("EOFError")


@pytest.mark.parametrize(
    ("code", "status", "error"),
    [
        ("raise KeyError('a')", "error", "KeyError: 'a'"),
        ("raise ValueError('two\\nlines')", "error", "ValueError: two lines"),
        ("import sys; sys.exit(0)", "error", "SystemExit: 0"),
        ("import os; os._exit(0)", "exited", "exited with status 0 before giving a result"),
        ("import ctypes; ctypes.string_at(0)", "exited", "was ended by signal 11"),
        ("def f(): f()\nf()", "error", "RecursionError"),
        ("result = {1}", "error", "TypeError: Object of type set is not JSON"),
    ],
)
def test_every_ending_is_named(run, code, status, error):
    result = run(code)
    assert result.status == status
    assert result.error.startswith(error)


@pytest.mark.parametrize(
    "frame",
    [
        "b'r', pickle.dumps([1])",
        "b'r', b'[' * 100_000",
        "b'r', b'\\xff'",
        "b'?', b'1'",
        "b'f', b'{}'",
        "b'c', b'[0, 1]'",
    ],
)
def test_a_malformed_message_is_an_error_of_the_code(run, frame):
    code = (
        "import pickle\nfrom workflowbench.sandbox import messages\n"
        f"messages.send(messages.frame({frame}))"
    )
    result = run(code)
    assert result.status == "error"
    assert result.error.startswith("sent a message")


@pytest.mark.parametrize("value", [0, -1, float("nan"), float("inf"), "5", None])
def test_a_limit_must_be_a_positive_number(value):
    with pytest.raises(WorkflowBenchError, match="the limit seconds must be above zero"):
        Limits(seconds=value)
