import pandas as pd
import pytest

from tests.evaluation.synthetic import episode, noisy, write_run
from workflowbench.errors import WorkflowBenchError
from workflowbench.evaluation.analysis.results import load_results
from workflowbench.evaluation.analysis.summary import (
    agent_differences,
    error_recovery,
    ranking,
    redrawn_share,
    seed_summary,
    severity_curves,
    summarize,
)
from workflowbench.evaluation.report.findings import finding
from workflowbench.evaluation.report.suite_view import View
from workflowbench.evaluation.report.tables import Table

FLAW = "missing_middle"


@pytest.fixture
def load(tmp_path):
    return lambda episodes, **details: load_results(write_run(tmp_path, episodes, **details))


def flawed_row(results):
    return summarize(results).set_index("plan").loc["flawed"]


def test_the_drop_is_against_clean_on_the_cells_own_tasks(load):
    short_and_easy = [episode(f"short{n}") for n in range(8)]
    hard = [episode("t0"), episode("t1", success=False)]
    flawed = [episode(task, FLAW, success=False) for task in ("t0", "t1")]
    row = flawed_row(load([*short_and_easy, *hard, *flawed]))
    assert (row["drop"], row["drop_tasks"]) == (0.5, 2)


def test_an_unpaired_condition_has_no_drop(load):
    results = load([episode(), episode(condition="generated", success=False, paired=False)])
    assert results["drop"].isna().all()


def test_episodes_that_could_not_be_run_are_counted_and_not_scored(load):
    results = load([episode(), episode("t1", success=None, error="down")])
    row = summarize(results).iloc[0]
    assert (row["episodes"], row["not_run"]) == (1, 1)
    assert (row["success"], row["progress"], row["efficiency"]) == (1, 1, 1)


def test_pass_k_draws_trials_without_replacement(load):
    wins = {"t0": 4, "t1": 3, "t2": 1}
    results = load(
        episode(task, trial=trial, success=trial < won)
        for task, won in wins.items()
        for trial in range(4)
    )
    row = summarize(results).iloc[0]
    assert row["pass^2"] == pytest.approx((1 + 3 / 6 + 0) / 3)
    assert row["pass^3"] == pytest.approx((1 + 1 / 4 + 0) / 3)
    assert row["pass^4"] == pytest.approx(1 / 3)


def test_giving_up_early_is_not_efficient(load):
    results = load([episode(calls=6), episode("t1", success=False, calls=1)])
    assert summarize(results)["efficiency"].item() == 0.25


def test_ranking_is_by_success_and_not_by_drop(load):
    chances = {"ignorer": (0.2, 0.2), "reader": (1.0, 0.6)}
    results = load(
        episode(f"t{task}", condition, success=task < 10 * chance, agent=agent)
        for agent, both in chances.items()
        for condition, chance in zip(("clean", FLAW), both, strict=True)
        for task in range(10)
    )
    assert ranking(results) == ["reader", "ignorer"]


def test_a_severity_curve_uses_the_tasks_that_all_levels_fit(load):
    long = [episode("long", FLAW, success=False, severity=level) for level in ("light", "severe")]
    others = [episode("long", success=False), episode("short"), episode("short", FLAW)]
    curves = severity_curves(load([*long, *others]))
    own = curves[curves["flaw"] == FLAW]
    assert list(own["level"]) == ["clean", "light", "severe"]
    assert set(own["tasks"]) == {1}
    assert set(own["success"]) == {0}


def test_a_flaw_that_lacks_a_level_is_left_out_of_the_pooled_levels(load):
    harmless = [episode("t", "redundant_steps", severity=level) for level in ("light", "severe")]
    results = load([episode("t"), *harmless, episode("t", FLAW, success=False, severity="light")])
    curves = severity_curves(results)
    assert set(curves[curves["flaw"] == "flawed"]["success"]) == {1}
    assert list(curves[curves["flaw"] == FLAW]["success"]) == [1, 0]
    assert list(View.of(results).figures["severity"]["success"]) == [1, 1]


def test_the_headline_sets_flawed_plans_against_clean_ones_on_the_same_tasks(load):
    results = load(
        [episode("easy"), episode("hard", success=False), episode("hard", FLAW, success=False)]
    )
    headline = finding(results, View.of(results).figures)[0]
    assert "under flawed plans, against 0.0% with a clean one on the same tasks" in headline


def test_recovery_counts_an_episode_under_each_fault_that_it_drew(load):
    results = load(
        [
            episode("t0", faults=["timeout"]),
            episode("t1", faults=["timeout", "crash"], success=False),
            episode("t2"),
        ]
    )
    found = error_recovery(results).set_index("fault")["success"].to_dict()
    assert found == {"none": 1, "crash": 0, "timeout": 0.5}


def test_differences_use_only_the_episodes_that_both_played(load):
    first = [episode(f"t{task}", success=task > 0) for task in range(4)]
    second = [episode(f"t{task}", agent="b", success=False) for task in range(2)]
    row = agent_differences(load([*first, *second])).iloc[0]
    assert (row["agent"], row["other"], row["difference"], row["tasks"]) == ("a", "b", 0.5, 2)


def test_seeds_that_disagree_widen_the_interval(load):
    chances = {"s0": 0.5, "s1": 0.7, "s2": 0.9}
    origins = {name: {"family": "ppo", "seed": seed} for seed, name in enumerate(chances)}
    results = load(noisy(chances, tasks=60, flaws=(), trials=4), agents=origins)
    clean = results[results["plan"] == "clean"]
    row, pooled = seed_summary(clean).iloc[0], summarize(clean, "family").iloc[0]
    assert (row["seeds"], row["success"]) == (3, pytest.approx(pooled["success"]))
    assert row["success_low"] < row["worst_seed"] < pooled["success_low"]
    assert row["as_in"] == "s0"


def test_the_points_of_a_sweep_are_never_pooled(load):
    results = load(
        episode(
            f"t{task}", success=rate == 0, sweep={"fault_rate": rate}, redraws=task * (rate > 0)
        )
        for rate in (0, 0.4)
        for task in range(4)
    )
    assert list(results["fault_rate"].unique()) == [0, 0.4]
    assert list(summarize(results)["success"]) == [1, 0]
    assert list(redrawn_share(results)["share"]) == [0, 0.75]
    for by, column in (("agent", "sweep"), ("fault_rate", "fault rate")):
        table = Table.from_summary(summarize(results, by, "success"))
        assert {"sweep", "fault rate"} & set(table.columns) == {column}


def test_means_agree_with_pandas(load):
    results = load(noisy({"a": 0.8, "b": 0.5}))
    by = ["agent", "condition", "task_type"]
    plain = results.groupby(by, observed=True)[["success", "progress", "efficiency"]].mean()
    ours = summarize(results, by).set_index(by)[plain.columns]
    pd.testing.assert_frame_equal(ours, plain.astype(float))


def test_a_wrong_column_gets_the_nearest_names(load):
    with pytest.raises(WorkflowBenchError, match="unknown column 'agnet'; nearest: agent"):
        summarize(load([episode()]), "agnet")
