"""The examples for RL research run to a benchmark, and what they train learns."""

import runpy
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from workflowbench import load_results, load_suite
from workflowbench.runs.manifest import read_manifest

EXAMPLES = Path(__file__).parents[2] / "examples"
SUITE = load_suite("smoke", conditions=["clean", "no_plan", "tool_misuse"], trials=2)


def successes(out):
    return load_results(out / "bench").groupby("agent")["success"].mean()


def run_ppo(out, **settings):
    example = runpy.run_path(str(EXAMPLES / "cleanrl_ppo.py"))
    example["main"](example["Args"](out, split="validation", suite=SUITE, **settings))


@pytest.mark.slow
def test_the_single_file_ppo_ends_in_a_report(tmp_path):
    out = tmp_path / "out"
    run_ppo(out, observation="graph", recurrent=True, total_steps=512, num_envs=16)
    agents = read_manifest(out / "bench", "benchmark").benchmark_details["agents"]
    assert agents["mine"]["observation"] == "graph"
    assert load_results(out / "bench")["crash"].isna().all()
    assert (out / "bench" / "report.html").exists()


@pytest.mark.slow
@pytest.mark.parametrize(("observation", "recurrent"), [("flat", True), ("graph", False)])
def test_the_single_file_ppo_passes_the_follower(observation, recurrent, tmp_path):
    settings = {"observation": observation, "recurrent": recurrent, "num_envs": 128}
    run_ppo(tmp_path / "out", total_steps=120_000, **settings)
    found = successes(tmp_path / "out")
    assert found["mine"] > found["follower"] + 0.1


@pytest.fixture
def minari(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))
    for needed in ("h5py", "jax"):
        pytest.importorskip(needed)
    return pytest.importorskip("minari")


@pytest.mark.filterwarnings("ignore:.*is set to None")  # Minari asks for an author and a link
@pytest.mark.parametrize("observation", ["flat", "graph"])
def test_minari_keeps_every_info(observation, minari):
    made = gym.make("WorkflowBench-v0", split="validation", observation=observation)
    env, played = minari.DataCollector(made, record_infos=True), []
    for seed in range(4):
        options = {"minari_autoseed": False} if seed == 3 else None
        infos, ended = [env.reset(seed=seed, options=options)[1]], False
        while not ended:
            *_, ended, _, info = env.step(int(infos[-1]["action_mask"].argmax()))
            infos.append(info)
        played.append(infos)
    for episode, infos in zip(env.create_dataset("test/all-v0"), played, strict=True):
        assert np.array_equal(episode.infos["action_mask"], [i["action_mask"] for i in infos])
        assert episode.infos["progress"].tolist() == [info["progress"] for info in infos]
        assert episode.infos["severity"][-1].decode() == infos[-1]["severity"]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*is set to None")
def test_a_clone_of_the_experts_episodes_passes_the_follower(minari, tmp_path):
    example = runpy.run_path(str(EXAMPLES / "minari_cloning.py"))
    example["main"](tmp_path / "out", episodes=200, updates=500, split="validation", suite=SUITE)
    found = successes(tmp_path / "out")
    assert found["clone"] > found["follower"] + 0.1
