import asyncio
import concurrent.futures
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from benchmarks.sandbox import JOB, SOLVE, WORK
from tests.sandbox.conftest import ENTRIES
from workflowbench import WorkflowBenchError
from workflowbench.sandbox import Limits, Sandbox
from workflowbench.sandbox.run import SandboxRun

EXECUTE = f"{ENTRIES}:execute"
PID = "import os; result = os.getpid()"


def eventually(condition):
    for _ in range(3000):
        if condition():
            return True
        time.sleep(0.02)
    return False


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_result_comes_with_what_was_printed(run):
    result = run("print('héllo'); result = {'a': [1, None, '☃']}")
    assert (result.ok, result.value, result.output) == (True, {"a": [1, None, "☃"]}, "héllo\n")


def test_bytes_larger_than_a_socket_holds_arrive_whole(sandbox):
    result = sandbox.run(f"{ENTRIES}:measure", "x", data=bytes(3_000_000) + b"\1\2\3")
    assert result.value == ["x", 3_000_003, "010203"]


def test_threads_share_one_sandbox(sandbox):
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        results = pool.map(lambda n: sandbox.run(EXECUTE, f"result = {n}"), range(24))
    assert [result.value for result in results] == list(range(24))


def test_open_calls_are_served_together(sandbox):
    everyone = asyncio.Barrier(5)

    async def serve(number):
        await everyone.wait()
        return number * 2

    work = sandbox.run_async(f"{ENTRIES}:ask_together", [1, 2, 3, 4, 5], serve=serve)
    assert asyncio.run(asyncio.wait_for(work, 120)).value == [2, 4, 6, 8, 10]


def test_waiting_for_the_host_is_not_the_codes_time(sandbox):
    async def serve(request):
        return await asyncio.sleep(1.5, request)

    work = sandbox.run_async(EXECUTE, "result = call_host(3)", limits=Limits(1), serve=serve)
    assert asyncio.run(work).value == 3


def test_a_long_wait_for_the_host_is_watched_seldom_but_still_watched(sandbox, monkeypatch):
    checks, check = [], SandboxRun._check_disk
    monkeypatch.setattr(SandboxRun, "_check_disk", lambda run: checks.append(1) or check(run))

    async def serve(_):
        checks.clear()
        await asyncio.sleep(120)

    code = """
import time
from workflowbench.sandbox import messages
messages.send(messages.json_frame(messages.CALL, [0, None]))
time.sleep(1.3)
for name in "abc": open(name, "wb").write(bytes(2**19))
time.sleep(120)
"""
    work = sandbox.run_async(EXECUTE, code, limits=Limits(disk_mb=1), serve=serve)
    assert asyncio.run(work).status == "disk"
    assert len(checks) < 20


def test_calls_are_limited(sandbox):
    served = []

    async def serve(request):
        served.append(request)

    code = "for n in range(100): call_host(n)"
    result = asyncio.run(sandbox.run_async(EXECUTE, code, limits=Limits(calls=3), serve=serve))
    assert (result.status, served) == ("calls", [0, 1, 2])


def test_the_code_cannot_catch_the_hosts_exception(sandbox):
    async def serve(_):
        raise LookupError("the host's own")

    code = "try: call_host(1)\nexcept BaseException: result = 'caught'"
    with pytest.raises(LookupError, match="the host's own"):
        asyncio.run(sandbox.run_async(EXECUTE, code, serve=serve))


def test_cancelling_kills_the_child(sandbox):
    async def cancel():
        pids = asyncio.Queue()
        code = "import os, time; call_host(os.getpid()); time.sleep(600)"
        work = sandbox.run_async(EXECUTE, code, limits=Limits(600), serve=pids.put)
        task = asyncio.create_task(work)
        pid = await pids.get()
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
        return pid

    pid = asyncio.run(cancel())
    assert eventually(lambda: has_ended(pid))


def test_runs_leave_no_process_descriptor_or_file():
    codes = ["open('a', 'w')", "import os; os._exit(1)", "print('x' * 2**21)", "1 / 0"]
    with Sandbox([ENTRIES]) as sandbox:
        sandbox.start()
        warm, root = psutil.Process(sandbox._warm.process.pid), sandbox._warm.scratch_root
        sandbox.run(EXECUTE, codes[0])
        ours, theirs = psutil.Process().num_fds(), warm.num_fds()
        for code in codes * 10:
            sandbox.run(EXECUTE, code)
        assert eventually(lambda: not warm.children() and not any(root.iterdir()))
        assert eventually(lambda: psutil.Process().num_fds() <= ours and warm.num_fds() <= theirs)
    assert not warm.is_running()
    assert not root.exists()


def test_it_starts_again_after_closing_and_after_its_death():
    with Sandbox([ENTRIES]) as sandbox:
        sandbox.start()
        sandbox.close()
        assert sandbox.run(EXECUTE, PID).ok
        sandbox._warm.process.kill()
        sandbox._warm.process.wait()
        assert sandbox.run(EXECUTE, PID).ok


def test_a_warm_process_that_dies_in_a_run_is_not_blamed_on_the_code():
    async def serve(_):
        sandbox._warm.process.kill()

    with Sandbox([ENTRIES]) as sandbox:
        code = "import time; call_host(1); time.sleep(10)"
        with pytest.raises(WorkflowBenchError, match="warm process ended"):
            asyncio.run(sandbox.run_async(EXECUTE, code, serve=serve))
        assert sandbox.run(EXECUTE, PID).ok


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_of_the_host_gets_a_warm_process_of_its_own(sandbox):
    sandbox.start()
    warm = sandbox._warm
    if (pid := os.fork()) == 0:
        try:
            with sandbox:
                worked = sandbox.run(EXECUTE, PID).ok and sandbox._warm is not warm
            os._exit(0 if worked else 1)
        finally:
            os._exit(2)
    assert os.waitpid(pid, 0)[1] == 0
    assert sandbox.run(EXECUTE, PID).ok
    assert sandbox._warm is warm


HOST = f"""
import asyncio
from workflowbench.sandbox import Limits, Sandbox

async def serve(seen):
    print(*seen, flush=True)

code = "import os, time; call_host([os.getpid(), os.getcwd()]); time.sleep(100)"
asyncio.run(Sandbox([{ENTRIES!r}], Limits(100)).run_async({EXECUTE!r}, code, serve=serve))
"""


def test_a_killed_host_leaves_nothing():
    checkout = Path(__file__).parents[2]
    with subprocess.Popen(
        [sys.executable, "-c", HOST], stdout=subprocess.PIPE, cwd=checkout
    ) as host:
        pid, scratch = host.stdout.readline().decode().split(maxsplit=1)
        warm = psutil.Process(int(pid)).ppid()
        host.send_signal(signal.SIGKILL)
    assert eventually(lambda: has_ended(int(pid)) and has_ended(warm))
    assert not Path(scratch).parent.exists()


def test_a_module_that_is_missing_or_not_preloaded_is_named(sandbox):
    with pytest.raises(WorkflowBenchError, match=r"cannot preload.*no_such_module"):
        Sandbox(["no_such_module"]).start()
    with pytest.raises(WorkflowBenchError, match="not among those preloaded"):
        sandbox.run("json:loads", "1")


@pytest.mark.slow
@pytest.mark.parametrize(("preload", "entry"), WORK.values(), ids=WORK)
def test_the_work_that_the_benchmark_times_runs(preload, entry):
    with Sandbox(preload) as sandbox:
        result = sandbox.run(entry, "def solve(): return 7" if entry == SOLVE else JOB)
    assert result.value == ("7" if entry == SOLVE else {"answer": "7"})
