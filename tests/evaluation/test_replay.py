import json
import shutil

import pytest

from tests.evaluation.plugins import HERE
from workflowbench.cli import main
from workflowbench.evaluation.run.episode import Episode
from workflowbench.evaluation.run.replay import replay
from workflowbench.evaluation.run.runner import run_suite
from workflowbench.evaluation.suite import load_suite
from workflowbench.runs.lines import read_records


def episodes_in(folder):
    return list(read_records(folder / "episodes.jsonl", Episode))


@pytest.fixture(scope="module")
def run(tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    run_suite(tiny, ["random", "expert"], folder, seed=3)
    return folder


def test_episodes_end_as_they_were_stored(run):
    chosen = episodes_in(run)[::37]
    assert {episode.success for episode in chosen} == {True, False}
    for episode in chosen:
        assert replay(run, episode).splitlines()[-1].startswith("Success") == episode.success


def test_an_id_shows_every_agents_play_and_what_the_flaw_did(run, capsys):
    wanted = next(row.id for row in episodes_in(run) if row.condition == "missing_middle")
    assert main(["replay", str(run), wanted]) == 0
    printed = capsys.readouterr().out
    assert f"random on {wanted}" in printed
    assert printed.count("[dropped by the flaw]") == 2
    main(["replay", str(run), wanted, "--agent", "expert"])
    assert "random on" not in capsys.readouterr().out


def test_the_failures_of_an_agent_and_a_flaw_are_listed_and_marked(run, capsys, refusal):
    chosen = ["--agent", "expert", "--flaw", "semantic_mismatch"]
    own = [e for e in episodes_in(run) if (e.agent, e.condition) == tuple(chosen[1::2])]
    lost = [episode for episode in own if not episode.success]
    assert main(["replay", str(run), *chosen, "--failed", "--limit", "1000"]) == 0
    listed, *shown = capsys.readouterr().out.split("\n\n")
    assert listed.startswith(f"{len(lost)} episodes: ")
    assert [line.split()[1:3] for line in listed.splitlines()[1:]] == [
        [e.id, e.cause] for e in lost
    ]
    assert len(shown) == 3
    for text in shown:
        assert "[changed by the flaw" in text
        assert ("<-- first setback" if "(out_of_budget)" in text else "<-- first went") in text
    main(["replay", str(run), *chosen, "--cause", "look_alike", "--show", "1"])
    assert "[wrong: a look-alike made it]  <-- first went wrong" in capsys.readouterr().out
    assert "from semantic_mismatch" in refusal("replay", run, "--flaw", "semantic_mismach")
    assert "without an EPISODE" in refusal("replay", run, "0", "--failed")


def test_a_number_is_a_line(run, capsys):
    main(["replay", str(run), "5"])
    assert capsys.readouterr().out.startswith(f"random on {episodes_in(run)[5].id}\n")
    main(["replay", str(run), "5", "--agent", "expert"])
    assert capsys.readouterr().out.startswith(f"expert on {episodes_in(run)[5].id}\n")


def test_a_sweep_of_an_own_flaw_replays_at_each_point(tmp_path):
    suite = load_suite(
        "smoke",
        counts={"data_pipeline": 2},
        conditions=[f"{HERE}:cut_short"],
        sweep={"fault_rate": [0, 0.5]},
        trials=1,
    )
    run_suite(suite, ["expert"], tmp_path)
    for episode in episodes_in(tmp_path):
        assert f"{episode.calls} calls" in replay(tmp_path, episode)


def test_a_wrong_episode_or_agent_gets_the_nearest(run, refusal):
    first = episodes_in(run)[0].id
    assert f"nearest: {first}" in refusal("replay", run, first.replace("clean", "claen"))
    assert "after --agent" in refusal("replay", run, "expert")
    assert "holds episodes 0 to" in refusal("replay", run, 10**6)
    assert "choose from expert" in refusal("replay", run, first, "--agent", "expret")


def test_an_episode_that_no_longer_plays_as_stored_is_not_shown(run, refusal, tmp_path):
    won = next(episode for episode in episodes_in(run) if episode.success)
    shutil.copy(run / "manifest.json", tmp_path)
    (tmp_path / "episodes.jsonl").write_text(json.dumps(vars(won) | {"success": False}) + "\n")
    assert "no longer plays as it was stored" in refusal("replay", tmp_path, 0)
