import pytest

from workflowbench.cli import main
from workflowbench.evaluation.analysis.results import load_results
from workflowbench.evaluation.analysis.summary import summarize
from workflowbench.evaluation.run.replay import find_episodes, replay


@pytest.mark.slow
def test_a_planners_plans_are_played_apart_and_replay(tmp_path, undrawn, capsys):
    suite, out = tmp_path / "own.yaml", tmp_path / "out"
    conditions = "[clean, missing_middle, 'generated:top-k']"
    suite.write_text(f"counts: {{data_pipeline: 4}}\ntrials: 2\nconditions: {conditions}")
    options = ["--suite", suite, "--agent", "follower", "--planner", "backward", "--out", out]
    assert main(["bench", *map(str, options)]) == 0
    assert "Unpaired" in capsys.readouterr().out
    results = load_results(out)
    rows = summarize(results).set_index("plan")
    planned = rows.loc[["generated:top-k", "generated:backward"]]
    assert planned["episodes"].tolist() == [8, 8]
    assert planned[["drop", "detection"]].isna().all(axis=None)
    assert rows["episodes"]["flawed"] == (results["condition"] == "missing_middle").sum()
    for wanted in results["id"][~results["paired"]][::5]:
        (episode,) = find_episodes(out, wanted)
        assert f"{episode.calls} calls" in replay(out, episode)


def test_a_wrong_planner_gets_the_nearest(refusal):
    line = refusal("bench", "--suite", "smoke", "--agent", "expert", "--planner", "topk")
    assert "unknown planner 'topk'; choose from top-k" in line
