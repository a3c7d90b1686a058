"""Scoring a network as an agent, on the same held-out episodes every time."""

import numpy as np

from workflowbench.agents.trained import TrainedAgent
from workflowbench.errors import WorkflowBenchError
from workflowbench.training.rl.config import RlConfig
from workflowbench.training.rl.episodes import RolloutCollector


class ValidationEpisodes:
    def __init__(self, config: RlConfig) -> None:
        self._episodes = config.evaluation.episodes
        # Setting one of evaluation.env_options replaces them all, and must not lose the split.
        is_ours = config.env.rpartition(":")[2].startswith("WorkflowBench-")
        held_out = {"split": "validation"} if is_ours else {}
        options = config.env_options | held_out | config.evaluation.env_options
        try:
            self._collector = RolloutCollector(
                config.env, options, min(self._episodes, config.num_envs)
            )
        except TypeError as error:
            raise WorkflowBenchError(
                f"evaluation.env_options do not suit {config.env} ({error}); "
                "if it has no splits, set evaluation.env_options={}"
            ) from error

    def score(self, agent: TrainedAgent) -> dict[str, float]:
        returns, successes = [], []
        for first in range(0, self._episodes, self._collector.size):
            seeds = range(first, min(first + self._collector.size, self._episodes))
            played = self._collector.play(agent.act_batch, seeds)
            returns += played.returns.tolist()
            successes += played.successes.tolist()
        return {"eval/success": float(np.mean(successes)), "eval/reward": float(np.mean(returns))}

    def close(self) -> None:
        self._collector.close()
