import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from workflowbench.cli import main
from workflowbench.evaluation.analysis.results import load_results
from workflowbench.evaluation.analysis.summary import redrawn_share, summarize
from workflowbench.evaluation.run.runner import run_suite
from workflowbench.evaluation.suite import load_suite
from workflowbench.runs.lines import read_lines
from workflowbench.simulator.kernel.codes import FAULTS

EXAMPLE = Path(__file__).parents[2] / "examples/own_flaw.py"


def swept(suite, **sweep):
    return suite.model_copy(update={"sweep": sweep})


def test_a_point_is_the_plain_run_at_that_value(tiny, tmp_path):
    run_suite(swept(tiny, fault_rate=[0, 0.3]), ["expert"], tmp_path / "swept")
    run_suite(tiny.at({"fault_rate": 0.3}), ["expert"], tmp_path / "plain")
    rows, plain = (
        list(read_lines(tmp_path / run / "episodes.jsonl")) for run in ("swept", "plain")
    )
    point = {"sweep": {"fault_rate": 0.3}}
    assert rows[len(plain) :] == [r | point | {"id": f"{r['id']}@fault_rate=0.3"} for r in plain]


@pytest.mark.parametrize(
    ("factor", "values", "changed"),
    [
        ("fault_rate", [0, 0.2], "chance"),
        ("timeout_rate", [0, 0.2], "chance"),
        ("slack", [0.5, 2], "budget"),
    ],
)
def test_only_the_factor_changes(tiny, factor, values, changed):
    low, high = swept(tiny, **{factor: values}).schedule(0).packed_rounds
    worlds = low.packed.worlds, high.packed.worlds
    names = worlds[0].dtype.names
    assert [n for n in names if not np.array_equal(worlds[0][n], worlds[1][n])] == [changed]
    assert np.array_equal(low.episode_keys, high.episode_keys)
    assert np.array_equal(low.packed.steps, high.packed.steps)
    if factor == "timeout_rate":
        differs = (worlds[0]["chance"] != worlds[1]["chance"]).any(axis=(0, 1))
        assert np.array(FAULTS)[differs].tolist() == ["timeout"]


@pytest.mark.slow
def test_a_larger_toolbox_holds_the_smaller_and_keeps_its_tasks_and_luck(tmp_path):
    counts, sweep = {"data_pipeline": 2, "multi_stage_pipeline": 2}, {"toolbox_size": [19, 32]}
    suite = load_suite("smoke", counts=counts, sweep=sweep, trials=1)
    small, large = (each.packed for each in suite.schedule(0).packed_rounds)
    for few, many in ((small.task_at(task), large.task_at(task)) for task in range(4)):
        assert (few.request, few.plan, few.budget) == (many.request, many.plan, many.budget)
        assert set(few.slots) < set(many.slots)
    run_suite(suite, ["expert"], tmp_path)
    cells = load_results(tmp_path).groupby(["task", "condition", "severity"], dropna=False)
    assert (cells["toolbox_size"].sum() == 19 + 32).all()
    assert (cells["faults"].nunique() == 1).all()


def test_faults_cost_success_and_redraws_are_counted_at_each_point(tiny, tmp_path):
    run_suite(swept(tiny, fault_rate=[0, 0.6]), ["follower"], tmp_path)
    results = load_results(tmp_path)
    calm, stormy = summarize(results[results["plan"] == "clean"], "fault_rate")["success"]
    assert calm == 1 > stormy
    never, often = redrawn_share(results)["redrawn"]
    assert never == 0 < often


def test_a_sweep_resumes_in_any_round(tiny, tmp_path, small_shards):
    suite, path = swept(tiny, slack=[0.5, 1, 2]), tmp_path / "episodes.jsonl"
    run_suite(suite, ["expert"], tmp_path)
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2])
    run_suite(suite, ["expert"], tmp_path)
    assert path.read_bytes() == whole


@pytest.mark.slow
def test_bench_reports_a_sweep_and_odd_names_stay_text(tmp_path, undrawn, capsys):
    suite, out = tmp_path / "own.yaml", tmp_path / "out"
    suite.write_text("counts: {data_pipeline: 2}\nconditions: [clean]")
    options = ["--suite", suite, "--agent", "=a_b&<c>=expert", "--out", out]
    assert main(["bench", "--sweep", "fault_rate=0,0.4", *map(str, options)]) == 0
    assert "trials redrawn" in capsys.readouterr().out
    with (out / "summary.csv").open() as file:
        cells = {(row["agent"], row["sweep"]) for row in csv.DictReader(file)}
    assert cells == {("'=a_b&<c>", "fault_rate=0"), ("'=a_b&<c>", "fault_rate=0.4")}
    assert r"=a\_b\&\textless{}c\textgreater{}" in (out / "tables/sweep.tex").read_text("utf-8")
    assert "=a_b&amp;&lt;c&gt;" in (out / "report.html").read_text("utf-8")
    assert (out / "sweep.svg").exists()


@pytest.mark.slow
def test_the_example_writes_a_figure_and_a_table(tmp_path):
    subprocess.run([sys.executable, EXAMPLE, tmp_path], check=True)
    assert (tmp_path / "figure.pdf").read_bytes().startswith(b"%PDF")
    rows = [
        line for line in (tmp_path / "table.tex").read_text("utf-8").splitlines() if "[" in line
    ]
    assert len(rows) == 3 * 4
    assert set(load_results(tmp_path)["condition"]) == {"clean", "stops_short"}
