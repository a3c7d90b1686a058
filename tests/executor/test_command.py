import asyncio
import errno
import io
import json
import shutil
import signal
import subprocess
import sys
import threading
import time

import pytest

from benchmarks.executor import EXAMPLE, SUMMARY, rows_in
from workflowbench.cli import main
from workflowbench.cli.output.execution import run_interruptibly
from workflowbench.executor.runtime import journal

COMMAND = ["execute", "examples/orders/workflow.yaml", "--tools", "examples/orders/tools.py"]

SLOW_PAYMENT = """
import sys
from workflowbench.executor import tool

@tool
def pay():
    print("paying", flush=True)
    return sys.stdin.readline()
"""


@pytest.fixture(autouse=True)
def checkout(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLE, tmp_path / "examples" / "orders")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("options", [[], ["--agent", "expert", "--inject", "rate_limited=0.1"]])
def test_the_example_runs(options, tmp_path, capsys):
    assert main([*COMMAND, "--json", *options]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["outputs"] == {"summary": SUMMARY}
    assert bool(report["trace"]) == bool(options)
    assert report == json.loads((tmp_path / "results/workflow/report.json").read_text())


def test_the_example_reads_its_orders_as_people_save_them(tmp_path, capsys):
    lines = (EXAMPLE / "orders.csv").read_text().swapcase().splitlines()
    untidy = [", ".join([*reversed(line.split(",")), "note"]) for line in lines]
    (tmp_path / "untidy.csv").write_text("\n,,\n".join(untidy))
    assert main([*COMMAND, "--json", "--given", "orders_csv=untidy.csv"]) == 0
    assert json.loads(capsys.readouterr().out)["outputs"] == {"summary": SUMMARY}


def test_check_calls_nothing(tmp_path, capsys):
    assert main([*COMMAND, "--check"]) == 0
    assert main([*COMMAND, "--check", "--given", "database=3"]) == 2
    assert "takes 'database' as string, not 3" in capsys.readouterr().err
    assert main([*COMMAND, "--check", "--agent", "exprt"]) == 2
    assert "choose from expert" in capsys.readouterr().err
    assert not (tmp_path / "results").exists()


def test_a_step_in_doubt_says_how_to_go_on(capsys):
    assert main([*COMMAND, "--out", "run", "--inject", "store_orders:crashed=1"]) == 1
    assert "--assume-done stored if that side effect happened" in capsys.readouterr().out
    again = [*COMMAND, "--out", "run", "--resume", "--redo", "stored"]
    assert main(again) == 1  # the rehearsal goes on until it is called off
    assert main([*again, "--inject", "none"]) == 0
    assert json.dumps(SUMMARY) in capsys.readouterr().out


def test_interactive_mode_stops_at_the_end_of_its_input(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.StringIO("r\nwhat\n\n\n\n"))
    assert main([*COMMAND, "--interactive", "--given", "database=orders.db"]) == 1
    shown = capsys.readouterr()
    assert "stopped" in shown.out
    assert "[side effect]" in shown.err
    assert rows_in(tmp_path, "SELECT * FROM orders") == []


def test_the_live_view_shows_a_tools_text_as_text(monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("COLUMNS", "200")
    assert main([*COMMAND, "--given", "orders_csv=[red]x"]) == 1
    shown = capsys.readouterr()
    assert "Seconds" in shown.err
    assert "[red]x" in shown.out


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_lets_the_side_effect_finish(number, tmp_path):
    (tmp_path / "paying.py").write_text(SLOW_PAYMENT)
    (tmp_path / "w.yaml").write_text(
        "steps: [{tool: pay, gives: a}, {tool: pay, gives: b, after: a}]"
    )
    command = [sys.executable, "-m", "workflowbench", "execute", "w.yaml", "--tools", "paying.py"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        assert process.stdout.readline() == "paying\n"
        process.send_signal(number)
        assert any(line.startswith("Stopping") for line in process.stderr)
        _, said = process.communicate("ok\n")
    assert process.returncode == 130
    assert "--resume --out results/w" in said
    report = json.loads((tmp_path / "results/w/report.json").read_text())
    assert [step["status"] for step in report["steps"]] == ["done", "not_run"]


def test_a_signal_is_heard_though_it_does_not_interrupt_the_loops_wait():
    cancelled, heard = threading.Event(), []

    def signal_this_thread():
        time.sleep(0.2)  # for the loop to fall asleep
        signal.pthread_kill(threading.get_ident(), signal.SIGTERM)
        heard.append(cancelled.wait(20))

    async def work():
        try:
            await asyncio.to_thread(signal_this_thread)
        finally:
            cancelled.set()

    with pytest.raises(KeyboardInterrupt):
        run_interruptibly(work())
    assert heard == [True]


def test_a_rate_needs_no_leading_zero(capsys):
    assert main([*COMMAND, "--inject", "fetch_rates:unavailable=.999"]) == 0
    assert "fetch_rates_from_mirror" in capsys.readouterr().out
    assert main([*COMMAND, "--inject", "timeout=30%"]) == 2


def test_a_resume_keeps_each_setting_until_it_is_changed(tmp_path, monkeypatch, capsys):
    def stored():
        return json.loads((tmp_path / "run/manifest.json").read_text())["details"]["settings"]

    monkeypatch.setattr(sys, "stdin", io.StringIO(""))
    options = ["--given", "database=orders.db", "--seed", "3", "--concurrency", "2"]
    options += ["--inject", "timeout=0", "--agent", "expert", "--interactive"]
    assert main([*COMMAND, "--out", "run", *options]) == 1
    first, again = stored(), [*COMMAND[:2], "--out", "run", "--resume"]
    assert main(again) == 1
    assert "--agent expert --inject timeout=0 --seed 3" in capsys.readouterr().err
    assert (stored(), (tmp_path / "orders.db").exists()) == (first, False)
    assert main([*again, "--redo", "nothing", "--seed", "9"]) == 2
    assert main([*again, "--no-interactive", "--agent", "none", "--concurrency", "64"]) == 0
    assert stored() == first | {"interactive": False, "agent": "none", "concurrency": 64}
    assert len(rows_in(tmp_path, "SELECT * FROM orders")) == SUMMARY["orders"]


LOGIN = """
from workflowbench.executor import tool

@tool(side_effect=False)
def echo(password):
    return {"said": password}

@tool(side_effect=False)
def connect(password):
    raise OSError(f"{password} is refused by postgres://ann:p@ss-w0rd@db/shop?sig=s1gned")
"""


def test_a_given_secret_is_written_nowhere_and_is_asked_for_again(tmp_path, capsys):
    (tmp_path / "login.py").write_text(LOGIN)
    steps = [
        {"tool": name, "gives": name, "inputs": {"password": "word"}, "retries": 0}
        for name in ("echo", "connect")
    ]
    (tmp_path / "w.json").write_text(json.dumps({"given": ["word"], "steps": steps}))
    command, word = ["execute", "w.json", "--out", "run"], ["--given", "word=open-sesame"]
    assert main([*command, "--tools", "login.py", *word]) == 1
    assert main([*command, "--resume"]) == 2
    assert main([*command, "--resume", "--json", *word]) == 1
    said = "".join(capsys.readouterr())
    assert "pass --given word again" in said
    said += "".join(path.read_text() for path in (tmp_path / "run").iterdir())
    assert "*** is refused by postgres://ann:***@db/shop?sig=***" in said
    assert not [secret for secret in ("sesame", "w0rd", "s1gned") if secret in said]


def test_a_full_disk_names_the_file_and_a_resume_that_repeats_nothing(
    tmp_path, monkeypatch, capsys
):
    def append(path, rows, append=journal.append_lines):
        if (rows[0]["event"], rows[0]["step"]) == ("end", "stored"):
            raise OSError(errno.ENOSPC, "No space left on device")
        append(path, rows)

    with monkeypatch.context() as patch:
        patch.setattr(journal, "append_lines", append)
        assert main([*COMMAND, "--out", "run", "--given", "database=orders.db"]) == 2
    message = capsys.readouterr().err.splitlines()[-1]
    assert "cannot write run/journal.jsonl: No space left on device" in message
    assert main([*COMMAND, *message.partition("the same command with ")[2].split()]) == 0
    assert len(rows_in(tmp_path, "SELECT * FROM orders")) == SUMMARY["orders"]


def test_a_disk_that_is_full_from_the_start_does_not_advise_a_resume(monkeypatch, capsys):
    def fsync(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", fsync)
    assert main([*COMMAND, "--out", "run"]) == 2
    message = capsys.readouterr().err
    assert "cannot write run/manifest.json" in message
    assert message.endswith("the same command with --out run\n")
