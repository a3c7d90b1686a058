import io
import json
import shutil
import signal
import subprocess
import sys

import pytest

from benchmarks.executor import EXAMPLE, SUMMARY, rows_in
from workflowbench.cli import main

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
    assert main([*COMMAND, "--out", "run", "--resume", "--redo", "stored"]) == 0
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


def test_a_rate_needs_no_leading_zero(capsys):
    assert main([*COMMAND, "--inject", "fetch_rates:unavailable=.999"]) == 0
    assert "fetch_rates_from_mirror" in capsys.readouterr().out
    assert main([*COMMAND, "--inject", "timeout=30%"]) == 2
