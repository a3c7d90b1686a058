import json
import os
from pathlib import Path

import pytest
import torch

from tests.runs.loopback_only import run_isolated
from tests.training.language.folders import metrics, samples, weights
from tests.training.language.tiny import WORDS, word_settings
from workflowbench.runs.manifest import read_manifest

ROOT = Path(__file__).parents[3]


def launch(settings, out):
    """`workflowbench train` in two processes, on a network that has only loopback."""
    path = out.with_suffix(".json")
    path.write_text(json.dumps({"algorithm": "language-grpo"} | settings))
    command = [
        *["-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes=2"],
        *["--main_process_ip=127.0.0.1", "-m", "workflowbench", "train", path, "--out", out],
    ]
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "", "GLOO_SOCKET_IFNAME": "lo"}
    run_isolated(command, out.with_suffix(".trace"), cwd=ROOT, env=environment, timeout=3000)


@pytest.mark.slow
def test_two_processes_get_the_advantages_and_the_weights_of_one(
    train_words, word_policy, tmp_path
):
    # Three groups of four: the middle group is split between the processes.
    changes = {
        "advantage": "wa_grpo",
        "accumulation": 2,
        "micro_batch_size": 3,
        "max_lost": 0.9,
        "warm_start": {"steps": 2},
        "env_options": {"loses": WORDS[2]},
    }
    one, two = train_words("one", **changes), tmp_path / "two"
    launch(word_settings(word_policy, **changes), two)
    assert read_manifest(two).details["processes"] == 2
    assert samples(two) == samples(one)
    assert samples(two, "trained") == samples(one, "trained")
    assert any(row["reward"] is None for row in samples(two))
    assert any(
        row["train/silent_groups"] < row["train/tied_groups"]
        for step, row in metrics(two).items()
        if step
    )
    assert metrics(two)[4]["train/grad_norm"] == pytest.approx(
        metrics(one)[4]["train/grad_norm"], 1e-3
    )
    assert torch.allclose(weights(two), weights(one), atol=1e-4)
