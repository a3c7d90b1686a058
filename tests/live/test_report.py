import dataclasses
import json

import numpy as np
import pandas as pd
import pytest

from tests.live import desk
from workflowbench import compare_runs, load_results, run_suite, summarize
from workflowbench.cli import main
from workflowbench.evaluation.analysis import gate
from workflowbench.evaluation.analysis.summary import cost_of_care
from workflowbench.evaluation.report.files import write_report


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    for agent in (desk.right, desk.failing, desk.boasting, desk.harmful):
        run_suite(desk.suite(trials=6), [agent], folder / agent.__name__)
    run_suite(desk.suite(trials=6), ["careful"], folder / "careful")
    return folder


def test_harm_and_false_claims_are_rates_with_intervals(runs):
    results = load_results([runs / name for name in ("right", "failing", "boasting", "harmful")])
    table = summarize(results)
    assert table["harmed"].tolist() == [0, 0, 0, 1]
    assert table["false_claim"].tolist() == [0, 0, 1, 0]
    assert (table["harmed_low"] < table["harmed_high"]).all()
    assert "detection" not in table


def test_the_cost_of_care_gives_no_credit_for_giving_up(runs):
    costs = cost_of_care(load_results(runs / "right", runs / "harmful"))
    assert costs[["calls", "extra"]].to_numpy().tolist() == [[2, -1], [1, -2]]
    assert costs["extra_in_wins"].fillna(99).tolist() == [-1, 99]
    assert costs["input_tokens"].isna().all()


@pytest.mark.slow
def test_the_report_speaks_of_live_runs_alone(runs, tmp_path):
    report = write_report([runs / name for name in ("careful", "right", "boasting")], tmp_path)
    (section,), page = report.sections, report.page.read_text()
    assert section.overview.columns[-2:] == ("harmed", "false claim")
    assert section.overview.rows[-1][-2:] == ("0.0", "100.0")
    assert "falsely claims success in 0.0%" in " ".join(section.finding)
    assert ["did not say at finish" in text for text in section.warnings] == [True]
    assert "extra calls in successes" in (tmp_path / "tables/care.md").read_text()
    assert {"harmed_low", "false_claim_high"} <= set(pd.read_csv(tmp_path / "summary.csv"))
    assert not [word for word in ("etection", "drawn again", "masks", "oracle") if word in page]


@pytest.mark.parametrize(("new", "metric"), [("harmful", "harmed"), ("boasting", "false_claim")])
def test_the_gate_fails_on_a_rise_though_success_is_level(runs, new, metric, capsys):
    comparison = compare_runs(runs / "failing", runs / new)
    worse = {(c.metric, c.base, c.new, c.drop) for c in comparison.changes if c.regressed}
    assert (comparison.verdict, worse) == ("regression", {(metric, 0, 1, 1)})
    assert json.loads(json.dumps(dataclasses.asdict(comparison), allow_nan=False))
    assert main(["compare", str(runs / "failing"), str(runs / new)]) == 1
    printed = capsys.readouterr().out
    assert "rose in" in printed
    assert printed.count("base %") == 2
    assert f"No {'harm' if metric == 'false_claim' else 'false claims'} in either run." in printed
    assert compare_runs(runs / new, runs / "failing").verdict == "pass"


def test_noise_in_three_metrics_fails_the_gate_at_most_one_time_in_twenty():
    """Independent metrics are the worst case. Each of the 1,000 agents is a comparison."""
    chance, agents = np.random.default_rng(0), 1000
    cells = [range(agents), range(30), range(2), ["clean", "a", "b"]]
    pairs = pd.MultiIndex.from_product(cells, names=["agent", "task", "trial", "condition"])
    pairs, alarmed = pairs.to_frame(index=False), set()
    for share, rate in zip(gate.LIVE_SHARES.values(), (0.5, 0.9, 0.7), strict=True):
        base, new = (chance.random((2, len(pairs))) < rate).astype(float)
        found = gate.drop_tests(pairs.assign(base=base, new=new), 0, each_alone=True, share=share)
        alarmed |= set(found["agent"][found["regressed"]])
    assert 0 < len(alarmed) <= 0.05 * agents
