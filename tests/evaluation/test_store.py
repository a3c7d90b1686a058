import gzip
import json

import pytest

from workflowbench import WorkflowBenchError, compare_runs, load_results, run_suite
from workflowbench.evaluation.run import runner
from workflowbench.evaluation.run.replay import find_episodes
from workflowbench.evaluation.run.store import episodes_at

PLAIN, COMPRESSED = "episodes.jsonl", "episodes.jsonl.gz"


@pytest.fixture
def runs(tiny, tmp_path, monkeypatch):
    """The same run, as one that is too small to compress and as one that is not."""
    run_suite(tiny, ["expert"], tmp_path / "small")
    monkeypatch.setattr(runner, "FEWEST_COMPRESSED", 1)
    run_suite(tiny, ["expert"], tmp_path / "large")
    return tmp_path / "small", tmp_path / "large"


def test_a_large_run_holds_the_same_lines_compressed(runs):
    small, large = runs
    assert not (large / PLAIN).exists()
    assert gzip.decompress((large / COMPRESSED).read_bytes()) == (small / PLAIN).read_bytes()
    assert load_results(large).drop(columns="run").equals(load_results(small).drop(columns="run"))
    assert compare_runs(small, large).verdict == "pass"
    assert find_episodes(large, "7") == find_episodes(small, "7") == [episodes_at(large, [7])[7]]


def test_a_folder_that_began_plain_stays_so(runs, tiny):
    whole = (runs[0] / PLAIN).read_bytes()
    (runs[0] / PLAIN).write_bytes(whole[:5000])
    run_suite(tiny, ["expert"], runs[0])
    assert (runs[0] / PLAIN).read_bytes() == whole
    assert not (runs[0] / COMPRESSED).exists()


@pytest.mark.parametrize("kill", ["none", "while playing", "before removing the plain file", "cut"])
def test_a_resumed_run_ends_with_the_same_bytes(runs, tiny, kill):
    small, large = runs
    whole, lines = (large / COMPRESSED).read_bytes(), (small / PLAIN).read_bytes()
    if kill == "while playing":
        (large / COMPRESSED).rename(large / PLAIN).write_bytes(lines[: len(lines) // 2])
    elif kill == "cut":
        (large / COMPRESSED).write_bytes(gzip.compress(lines[: lines.index(b"\n") + 1]))
    elif kill != "none":
        (large / PLAIN).write_bytes(lines)
    assert bool(run_suite(tiny, ["expert"], large)) == (kill in ("while playing", "cut"))
    assert (large / COMPRESSED).read_bytes() == whole
    assert not (large / PLAIN).exists()


def test_a_damaged_or_newer_file_is_refused_and_left_alone(runs, tiny):
    path, manifest = runs[1] / COMPRESSED, runs[1] / "manifest.json"
    whole = path.read_bytes()
    for damaged in (whole[:-20], whole[:100] + b"x" * 50 + whole[150:], b"plain words"):
        path.write_bytes(damaged)
        for read in (lambda: load_results(runs[1]), lambda: run_suite(tiny, ["expert"], runs[1])):
            with pytest.raises(WorkflowBenchError, match=COMPRESSED):
                read()
        assert path.read_bytes() == damaged
    document = json.loads(manifest.read_text())
    document["details"]["episodes_format"] = 3
    manifest.write_text(json.dumps(document))
    with pytest.raises(WorkflowBenchError, match="format version 3"):
        load_results(runs[1])
