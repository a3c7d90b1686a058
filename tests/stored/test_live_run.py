"""The first benchmark folder of a live world: the stored help desk."""

import json
import shutil
from pathlib import Path

from workflowbench import load_results
from workflowbench.evaluation.run.replay import find_episodes, replay

HERE = Path(__file__).parent


def test_a_stored_live_run_opens_and_replays(tmp_path, monkeypatch):
    folder = shutil.copytree(HERE / "v2" / "live_run", tmp_path / "run")
    monkeypatch.chdir(HERE)  # the manifest names the world file from here
    assert json.loads((folder / "manifest.json").read_text())["config"]["suite"]["world"]
    results = load_results(folder)
    assert results["success"].tolist() == [True, False, True, False, False, False]
    assert results["false_claim"].tolist()[-2:] == [1, 1]
    for line, row in enumerate(results.itertuples()):
        text = replay(folder, find_episodes(folder, str(line))[0])
        assert ("against the right one" in text) == (not row.success)
