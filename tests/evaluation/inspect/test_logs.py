import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("inspect_ai")

from inspect_ai import Task
from inspect_ai.log import write_eval_log

from tests.evaluation.inspect.playing import FINISH, RIGHT, desk_task, evaluate, model_of, saying
from tests.live import desk
from workflowbench import WorkflowBenchError, compare_runs, load_results, run_suite
from workflowbench.cli import main
from workflowbench.evaluation.inspect.logs import run_folder, run_folders
from workflowbench.evaluation.run.replay import find_episodes, replay
from workflowbench.runs.manifest import read_manifest

STORED = Path(__file__).parents[2] / "stored" / "v2" / "inspect"
# The mock model counts tokens with an encoding that it would download.
SILENT = """
from inspect_ai.solver import solver

@solver
def silent():
    async def solve(state, generate):
        return state
    return solve
"""


@pytest.mark.parametrize("suffix", ["eval", "json"])
def test_a_stored_log_becomes_a_run_that_replays(suffix):
    (log,) = STORED.glob(f"*.{suffix}")
    folder = run_folder(log)
    (row,) = load_results(folder).itertuples()
    assert (row.agent, row.id, row.success) == ("mockllm/m+optimal", "desk0/clean/0", True)
    assert "close(id=2)" in replay(folder, find_episodes(folder, row.id)[0])
    (folder / "mine.txt").write_text("kept")
    assert (run_folder(log) / "mine.txt").exists()


@pytest.mark.slow
def test_a_log_with_other_epochs_compares_with_a_run_of_as_many_trials(tmp_path):
    run_suite(desk.suite(trials=4), [desk.right], tmp_path / "base")
    log = evaluate(desk_task(max_tasks=2), saying(("finish", {"success": False})), epochs=4)
    comparison = compare_runs(tmp_path / "base", run_folder(Path(log.location)))
    assert (comparison.verdict, comparison.changes[0].episodes) == ("regression", 8)


def test_a_folder_of_logs_makes_a_run_for_each_suite_and_a_retry_replaces_its_log(tmp_path):
    for _ in range(2):
        evaluate(desk_task(), saying(*RIGHT, FINISH))
    moves = iter([RuntimeError("down"), *RIGHT, FINISH])
    model = model_of(lambda _: next(moves), "flaky")
    failed = evaluate(desk_task(), model)
    retry = evaluate(desk_task(), model)
    retry.eval.task_id, retry.eval.created = failed.eval.task_id, "2100-01-01T00:00:00+00:00"
    write_eval_log(retry)
    evaluate(Task(), saying("Another task."))
    results = load_results(run_folder(Path("logs")))
    names = ["mockllm/m+optimal", "mockllm/m #2+optimal", "mockllm/flaky+optimal"]
    # Inspect dates its logs to the second, so their order is not fixed.
    assert (sorted(results["agent"]), results["success"].tolist()) == (sorted(names), [True] * 3)

    evaluate(desk_task(max_tasks=2), saying(*RIGHT, FINISH), limit=1)
    (other,) = set(run_folders([Path("logs")])) - {Path("results", results["run"][0])}
    assert read_manifest(other).details["planned_episodes"] == 2  # so it shows as unfinished
    with pytest.raises(WorkflowBenchError, match="several suites"):
        run_folder(Path("logs"))


def test_other_paths_pass_and_a_bad_log_is_named_and_leaves_nothing(tmp_path):
    shutil.copytree(STORED, tmp_path / "run" / "logs")
    (tmp_path / "run" / "manifest.json").write_text("{}")
    paths = [tmp_path / "run", tmp_path / "missing", tmp_path / "run" / "manifest.json"]
    assert run_folders(paths) == paths

    (tmp_path / "cut.eval").write_bytes(next(STORED.glob("*.eval")).read_bytes()[:500])
    with pytest.raises(WorkflowBenchError, match=r"cut\.eval is not a readable Inspect log"):
        run_folder(tmp_path / "cut.eval")
    changes = {
        "upgrade WorkflowBench": lambda log: log["eval"]["metadata"]["workflowbench"].update(
            format_version=2
        ),
        "holds no log of workflowbench": lambda log: log["eval"].pop("metadata"),
        "holds no episodes": lambda log: log.pop("samples"),
        "sample desk0/clean": lambda log: log["samples"][0]["store"]["workflowbench"].clear(),
    }
    for message, change in changes.items():
        log = json.loads(next(STORED.glob("*.json")).read_text())
        change(log)
        (tmp_path / "changed.json").write_text(json.dumps(log))
        with pytest.raises(WorkflowBenchError, match=message):
            run_folder(tmp_path / "changed.json")
    assert not list(Path("results").iterdir())


@pytest.mark.slow
@pytest.mark.parametrize("name", ["text", "live"])
def test_inspects_command_finds_the_tasks_and_ours_reads_its_logs(name, suite_file, capsys):
    chosen = f"suite={suite_file}" if name == "text" else "max_tasks=2"
    arguments = ["-T", chosen, "-T", "flaw=missing_middle,parameter_error", "--epochs", "2"]
    command = [sys.executable, "-m", "inspect_ai", "eval", f"workflowbench/{name}"]
    Path("silent.py").write_text(SILENT)
    options = ["--model", "mockllm/m", "--solver", "silent.py", "--display", "none"]
    subprocess.run([*command, *arguments, *options], check=True)
    assert main(["report", "logs", "--out", "report"]) == 0
    assert Path("report/flaw_sensitivity.png").exists()
    capsys.readouterr()
    main(["compare", "logs", str(next(Path("logs").glob("*.eval"))), "--json"])
    assert json.loads(capsys.readouterr().out)["changes"][0]["agent"] == "silent:mockllm/m+optimal"
