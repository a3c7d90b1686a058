"""What a stopped `program run` kept beside its file still opens."""

import contextlib
import shutil
import sqlite3
from pathlib import Path

from workflowbench.llm.cache import CACHE_FILE, ReplyCache
from workflowbench.programs.resuming import unfinished_run


def test_a_stopped_run_keeps_its_cap_its_sampling_and_its_replies(tmp_path):
    stored = shutil.copytree(Path(__file__).parent / "v2/program_run", tmp_path / "run")
    manifest = unfinished_run(stored / "episodes.jsonl")
    assert manifest.details == {"max_cost": 0.025, "spent": 0.02}
    assert manifest.config["sampling"]["max_tokens"] == 10
    folder = stored / "episodes.jsonl.unfinished"
    with contextlib.closing(sqlite3.connect(folder / CACHE_FILE)) as connection:
        connection.executescript((folder / "replies.sql").read_text())
        (key,) = connection.execute("SELECT key FROM replies").fetchone()
    with contextlib.closing(ReplyCache(folder)) as cache:
        assert cache.get(key).as_message()["reasoning_content"] == "Six sevens."
