import itertools
import math

import gymnasium as gym
import pytest
import torch
from stable_baselines3 import PPO

from workflowbench.monitor import diagnose, sb3
from workflowbench.monitor.diagnosis import read_rows


def small_ppo(reward_at):
    steps = itertools.count(1)
    env = gym.wrappers.TransformReward(gym.make("CartPole-v1"), lambda _: reward_at(next(steps)))
    return PPO("MlpPolicy", env, n_steps=64, n_epochs=1, seed=0, device="cpu")


def test_a_nan_reward_stops_ppo_before_it_reaches_the_weights(tmp_path):
    model = small_ppo(lambda step: math.nan if step == 150 else 1.0)
    model.learn(1000, sb3.MonitorCallback(tmp_path))
    assert model.num_timesteps == 150
    assert all(weights.isfinite().all() for weights in model.policy.parameters())
    assert read_rows(tmp_path)[1].metrics["train/grad_norm"] > 0
    health = diagnose(tmp_path)
    assert (health.job_status, health.anomalies[0].anomaly_type) == ("failed", "nan_inf")


def test_a_request_stops_ppo(tmp_path):
    def reward_at(step):
        if step == 70:
            (tmp_path / "stop.json").touch()
        return 1.0

    model = small_ppo(reward_at).learn(1000, sb3.MonitorCallback(tmp_path))
    assert (model.num_timesteps, diagnose(tmp_path).job_status) == (100, "stopped")


@pytest.mark.slow
def test_a_nan_loss_stops_the_trainer_and_its_last_good_checkpoint_stays(tmp_path):
    pytest.importorskip("accelerate")
    pytest.importorskip("tensorboard")
    from transformers import Trainer, TrainingArguments

    from workflowbench.monitor import trl

    class Diverging(torch.nn.Linear):
        calls = 0

        def forward(self, x):
            self.calls += 1
            return {
                "loss": super().forward(x).square().mean() * (math.nan if self.calls > 5 else 1)
            }

    out = tmp_path / "out"
    options = {"max_steps": 20, "save_steps": 2, "save_total_limit": 1, "logging_steps": 1}
    Trainer(
        Diverging(1, 1),
        TrainingArguments(out, use_cpu=True, report_to="tensorboard", **options),
        train_dataset=[{"x": [1.0]}] * 80,
        callbacks=[trl.MonitorCallback(tmp_path / "watched")],
    ).train()
    assert [path.name for path in out.glob("checkpoint-*")] == ["checkpoint-4"]
    assert diagnose(out).health_score == 100
    for log in (tmp_path / "watched", out / "runs"):
        (anomaly,) = diagnose(log).anomalies
        assert (anomaly.anomaly_type, anomaly.step) == ("nan_inf", 6)
