"""What version 1 stored of language models' work still opens. Its models were scripted or tiny."""

import contextlib
import sqlite3
from pathlib import Path

import pytest

import workflowbench as wb
from tests.training import programs
from workflowbench.evaluation.run.store import find_transcripts
from workflowbench.llm import read_audit_log, scripted_model
from workflowbench.llm.cache import CACHE_FILE, ReplyCache
from workflowbench.programs import Program, ProgramRunner, read_program
from workflowbench.runs.lines import read_lines
from workflowbench.runs.manifest import read_manifest
from workflowbench.training.search import SearchSettings, search_programs


def test_a_text_benchmark_keeps_its_costs_and_transcripts(stored):
    folder = stored / "text_benchmark"
    (episode,) = wb.load_results(folder).itertuples()
    assert (episode.success, episode.input_tokens) == (True, 300)
    assert episode.cost == pytest.approx(0.0006)
    (transcript,) = find_transcripts(folder, [(episode.agent, episode.id)]).values()
    assert transcript.endpoints == ["a"] * 3
    assert "finish" in transcript.turns[-2].text


def test_the_reply_cache_and_the_audit_log_keep_a_reply(stored):
    with contextlib.closing(sqlite3.connect(stored / CACHE_FILE)) as connection:
        connection.executescript((stored / "replies.sql").read_text())
        (key,) = connection.execute("SELECT key FROM replies").fetchone()
    with contextlib.closing(ReplyCache(stored)) as cache:
        assert (cache.get(key).text, cache.get(key).usage.input_tokens) == ("Seven.", 100)
    (call,) = read_audit_log(stored / "calls.jsonl")
    assert call["reply"]["text"] == "Seven."


def test_a_search_resumes_without_asking_again(stored):
    start = Program(programs.program(programs.PLAIN))
    with ProgramRunner(scripted_model([])) as runner:
        result = search_programs(
            runner,
            scripted_model([]),
            programs.sums(8),
            stored / "search",
            starts=[start],
            settings=SearchSettings(rounds=1),
            resume=True,
        )
    assert (result.best.change, result.test.accuracy) == ("ask for care", 0.5)
    assert result.usage.calls == 15
    assert read_program(stored / "search/best").source == programs.program(programs.CAREFUL)


def test_an_adapter_trains_on(stored, monkeypatch):
    pytest.importorskip("trl", reason="needs the train extra")
    from tests.training.language.folders import weights
    from tests.training.language.tiny import save_tiny_model

    monkeypatch.chdir(stored)
    save_tiny_model(Path("policy"))
    folder = stored / "language_training"
    before = weights(folder)
    assert not before.equal(weights(folder, "start"))
    changes = {"steps": 2, "learning_rate": 1e-9}
    wb.train(read_manifest(folder).config, folder, changes, resume=True)
    assert weights(folder).tolist() == pytest.approx(before.tolist(), abs=1e-6)
    assert max(row["step"] for row in read_lines(folder / "metrics.jsonl")) == 2
