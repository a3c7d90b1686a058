import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.evaluation.plugins import HERE
from workflowbench.agents.registry import ResolvedAgent, name_agents, resolve_agent
from workflowbench.cli import main
from workflowbench.errors import WorkflowBenchError
from workflowbench.evaluation.analysis.results import load_results
from workflowbench.evaluation.run import shards
from workflowbench.evaluation.run.runner import run_suite
from workflowbench.runs.lines import read_lines
from workflowbench.runs.manifest import Manifest, read_manifest, write_manifest

AGENTS = ["random", "expert"]
ROOT = Path(__file__).parents[2]

pytestmark = pytest.mark.usefixtures("small_shards")


def stored(folder):
    return (folder / "episodes.jsonl").read_bytes()


@pytest.fixture(scope="module")
def whole(tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    run_suite(tiny, AGENTS, folder)
    return folder


def test_every_agent_plays_every_episode_once_with_the_same_luck(whole, tiny):
    rows = list(read_lines(whole / "episodes.jsonl"))
    first, second = ([row for row in rows if row["agent"] == name] for name in AGENTS)
    assert len({row["id"] for row in first}) == tiny.packed().applies().sum() * tiny.trials
    assert [row["id"] for row in first] == [row["id"] for row in second]
    luck = {(r["task"], r["trial"], tuple(r["faults"]), r["oracle_calls"]) for r in rows}
    assert len(luck) == len(tiny.packed()) * tiny.trials
    manifest = read_manifest(whole)
    assert (manifest.status, manifest.details["planned_episodes"]) == ("finished", len(rows))


def test_the_seed_changes_the_luck_and_not_the_suite(whole, tiny, tmp_path):
    run_suite(tiny, AGENTS, tmp_path, seed=1)
    assert stored(tmp_path) != stored(whole)
    assert read_manifest(tmp_path).suite_hash == read_manifest(whole).suite_hash


def test_episodes_are_on_disk_as_they_are_counted(tiny, tmp_path):
    counts = []

    def progress(done, total):
        counts.append(done)
        assert done == (stored(tmp_path).count(b"\n") if done else 0)

    run_suite(tiny, ["follower"], tmp_path, progress=progress)
    assert counts[:4] == [0, 50, 100, 150]


def test_an_interrupted_run_resumes_to_the_same_bytes(whole, tiny, tmp_path):
    def interrupt(done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_suite(tiny, AGENTS, tmp_path, progress=interrupt)
    assert read_manifest(tmp_path).status == "stopped"
    kept, counts = stored(tmp_path).count(b"\n"), []
    run_suite(tiny, AGENTS, tmp_path, progress=lambda done, total: counts.append(done))
    assert counts[0] == kept < counts[-1]
    assert stored(tmp_path) == stored(whole)


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(kept=st.floats(0, 1), at_line_end=st.booleans())
def test_a_file_cut_at_any_byte_resumes_to_the_same_bytes(whole, tiny, tmp_path, kept, at_line_end):
    content = stored(whole)
    cut = int(kept * len(content))
    (tmp_path / "manifest.json").write_bytes((whole / "manifest.json").read_bytes())
    (tmp_path / "episodes.jsonl").write_bytes(
        content[: content.find(b"\n", cut) if at_line_end else cut]
    )
    run_suite(tiny, AGENTS, tmp_path)
    assert stored(tmp_path).rstrip() == content.rstrip()


def test_a_file_with_a_line_taken_out_is_not_resumed(tiny, tmp_path):
    run_suite(tiny, ["follower"], tmp_path)
    lines = stored(tmp_path).splitlines(keepends=True)
    (tmp_path / "episodes.jsonl").write_bytes(b"".join(lines[1:]))
    with pytest.raises(WorkflowBenchError, match="has been edited"):
        run_suite(tiny, ["follower"], tmp_path)


@pytest.mark.parametrize(
    ("agents", "seed", "cause"), [(AGENTS, 1, "seed was 0, not 1"), (["expert"], 0, "agents was")]
)
def test_another_run_never_lands_in_the_folder(whole, tiny, agents, seed, cause):
    before = stored(whole)
    with pytest.raises(WorkflowBenchError, match=cause):
        run_suite(tiny, agents, whole, seed=seed)
    assert stored(whole) == before


def test_an_edited_agent_does_not_inherit_old_episodes(tiny, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    source = "class Mine:\n    def act(self, observation, mask):\n        return {}\n"
    (tmp_path / "edited_agent.py").write_text(source.format(0))
    run_suite(tiny, ["edited_agent:Mine"], tmp_path / "out")
    (tmp_path / "edited_agent.py").write_text(source.format(10))
    with pytest.raises(WorkflowBenchError, match=r"different run \(fingerprints"):
        run_suite(tiny, ["edited_agent:Mine"], tmp_path / "out")


def test_an_agent_that_never_played_leaves_its_folder_free(tiny, tmp_path):
    with pytest.raises(WorkflowBenchError, match="actions are 0 to"):
        run_suite(tiny, {"mine": f"{HERE}:OutOfRange"}, tmp_path)
    with pytest.raises(WorkflowBenchError, match="actions are 0 to"):
        run_suite(tiny, {"first": "follower", "mine": f"{HERE}:OutOfRange"}, tmp_path)
    with pytest.raises(WorkflowBenchError, match="different run"):
        run_suite(tiny, {"mine": "follower"}, tmp_path)


@pytest.mark.slow
def test_workers_and_the_hash_seed_change_nothing(tmp_path):
    """The other process has a cache of its own, so it generates the tasks afresh too."""
    script = "import workflowbench, sys; workflowbench.run_suite(sys.argv[1], %r, sys.argv[2])"
    suite = tmp_path / "suite.yaml"
    suite.write_text("counts: {data_pipeline: 2, multi_stage_pipeline: 2}\ntrials: 1")
    own = {"PYTHONHASHSEED": "12345", "WORKFLOWBENCH_CACHE": str(tmp_path / "cache")}
    command = [sys.executable, "-c", script % AGENTS, suite, tmp_path / "one"]
    subprocess.run(command, env=os.environ | own, cwd=ROOT, check=True)
    run_suite(suite, AGENTS, tmp_path / "two", workers=2)
    assert stored(tmp_path / "one") == stored(tmp_path / "two")
    assert len({read_manifest(tmp_path / name).suite_hash for name in ("one", "two")}) == 1


@pytest.mark.slow
def test_a_worker_that_dies_is_reported_and_the_run_resumes(tiny, tmp_path, monkeypatch):
    monkeypatch.setenv("DOOM_MARK", str(tmp_path / "mark"))
    agents = {"same": f"{HERE}:Doomed"}
    with pytest.raises(WorkflowBenchError, match="a worker process died"):
        run_suite(tiny, agents, tmp_path / "lost", workers=2)
    run_suite(tiny, agents, tmp_path / "lost")
    run_suite(tiny, {"same": "follower"}, tmp_path / "whole")
    lost, whole = (sorted(stored(tmp_path / name).splitlines()) for name in ("lost", "whole"))
    assert lost == whole


def test_a_worker_that_builds_other_tasks_is_caught(tiny):
    shard = shards.Shard("expert", range(1))
    remote = shards.RemoteShard.of(tiny.schedule(0), resolve_agent("expert"), shard)
    with pytest.raises(WorkflowBenchError, match="a worker built other tasks"):
        shards.play_remotely(replace(remote, suite_hash="another hash"))


def test_agents_take_the_names_they_are_given(tiny, tmp_path):
    run_suite(tiny, ["=a_b&<c>=follower", "follower"], tmp_path)
    assert list(load_results(tmp_path)["agent"].unique()) == ["=a_b&<c>", "follower"]


def test_bench_prints_a_table_and_names_the_report(tmp_path, monkeypatch, capsys, undrawn):
    monkeypatch.chdir(tmp_path)
    Path("mine.yaml").write_text("counts: {simple_task: 2}\nconditions: [clean]")
    for folder in ("mine", "mine-2"):
        assert main(["bench", "--suite", "mine.yaml", "--agent", "expert"]) == 0
        printed = capsys.readouterr().out
        assert "expert succeeds in" in printed
        assert printed.endswith(f"Report: results/{folder}/report.html\n")
        assert Path("results", folder, "summary.csv").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("bnch", "'bench'"),
        ("bench --agnt expert", "--agent"),
        ("bench --workers 257", "--workers"),
        ("bench --seed x", "--seed"),
        ("bench --suite smoek", "unknown suite 'smoek'; choose from smoke"),
        ("bench --suite gone.yaml", "cannot read gone.yaml"),
        ("bench --suite smoke --agent expret", "unknown agent 'expret'; choose from expert"),
        ("bench --suite smoke --agent runs/gone", "no training folder at runs/gone"),
        ("bench --suite smoke --agent gone:Agent", "cannot import 'gone'"),
        (f"bench --suite smoke --agent {HERE}:Wrody", "Wordy"),
        ("bench --suite smoke --agent expert --agent expert", "named twice"),
        ("bench --suite smoke --catalog gone.json", "gone.json"),
        ("bench --suite smoke --agent expert --out /dev/null/out", "cannot write to"),
        ("bench --sweep fault_rat=0,1", "unknown factor 'fault_rat'; nearest: fault_rate"),
        ("bench --sweep fault_rate", "takes a factor and numbers"),
        ("bench --sweep fault_rate=0,2", "from 0 to 1, got 2"),
        ("bench --sweep toolbox_size=19.5", "toolbox_size"),
        ("bench --sweep slack=1,1.0", "slack=1 twice"),
        ("bench --sweep slack=nan", "finite"),
        ("bench --sweep slack=1 --sweep fault_rate=0", "one factor at a time"),
        ("report gone", "gone is not a folder"),
        ("report .", "no manifest.json"),
        ("compare gone", "NEW"),
    ],
)
def test_a_wrong_command_gets_one_line_and_leaves_nothing(refusal, tmp_path, arguments, cause):
    assert cause in refusal(*arguments.split())
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("agent", "cause"), [("OutOfRange", "64"), ("Wordy", "whole number")])
def test_an_impossible_action_names_its_agent(refusal, agent, cause):
    line = refusal("bench", "--suite", "smoke", "--agent", f"mine={HERE}:{agent}")
    assert line.startswith("error: mine: ")
    assert cause in line


def test_a_folder_of_training_seeds_stands_for_each(tmp_path):
    for seed in (0, 1):
        write_manifest(tmp_path / f"seed-{seed}", Manifest(kind="training", config={}))
    assert name_agents([f"mine={tmp_path}", "expert"]) == {
        "mine/seed-0": str(tmp_path / "seed-0"),
        "mine/seed-1": str(tmp_path / "seed-1"),
        "expert": "expert",
    }


@pytest.mark.parametrize(
    ("spec", "count", "cores", "workers"),
    [("ppo", 10, 8, 1), ("ppo", 400, 2, 2), ("expert", 900, 64, 4), ("mine:Agent", 900, 8, 1)],
)
def test_only_long_runs_of_built_in_agents_get_workers(
    tiny, monkeypatch, spec, count, cores, workers
):
    monkeypatch.setattr(shards, "usable_cores", lambda: cores)
    agents, cut = {spec: ResolvedAgent(spec, None, spec)}, [shards.Shard(spec, range(1024))] * count
    assert shards.workers_worth_starting(tiny.schedule(0), agents, cut) == workers
