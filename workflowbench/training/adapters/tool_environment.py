"""WorkflowBench-Text-v0 and WorkflowBench-Live-v0 as TRL's `environment_factory`."""

import json
from typing import Any

from workflowbench.errors import WorkflowBenchError
from workflowbench.simulator.text.conversation import ENDED
from workflowbench.training.adapters.environments import env_factory

_HOW_TO_CALL = "Reach each of these functions through `call`, with its name and its arguments:"


def episode_rows(count: int, first_seed: int = 0) -> list[dict[str, Any]]:
    """Make a data set for `ToolEnvironment`. A row's seed fixes its task, plan and faults.

    Args:
        count: How many rows.
        first_seed: The seed of the first row. The others count up from it.

    Returns:
        The rows. The environment adds the task to each one's empty prompt.
    """
    seeds = range(first_seed, first_seed + count)
    return [{"prompt": [{"role": "user", "content": ""}], "seed": seed} for seed in seeds]


class ToolEnvironment:
    """An `environment_factory` for TRL's GRPOTrainer, which also computes the reward.

    Train on the rows of `episode_rows`. TRL fixes its tools when training starts, but the tools
    here differ by task. The prompt therefore lists them, and the model uses them through `call`.

    Args:
        **env_options: The options of `WorkflowBench-Text-v0` or, with `world`, of
            `WorkflowBench-Live-v0`. Bind them with `functools.partial`.

    Attributes:
        info: The environment's `info` after the latest call, for reward functions of your own.
    """

    def __init__(self, **env_options: Any) -> None:
        self._env = env_factory("ToolEnvironment", "native", env_options)()
        self.info: dict[str, Any] = {}
        self._reward = 0.0
        self._failure: Exception | None = None

    def reset(self, seed: int | None = None, **row: Any) -> str:
        """Start the episode of a row. TRL gives the same row to all the rollouts of a group.

        Args:
            seed: Decides the faults and, unless the row names them, the task and the plan.
            **row: The other columns. `task`, `flaw`, `severity` and `trial` are the options of the
                environment's `reset`.

        Returns:
            The text to add to the row's prompt.
        """
        if seed is None:
            raise WorkflowBenchError(
                "each row needs a seed, or a group's rollouts would get different tasks; pass "
                "train_dataset=Dataset.from_list(episode_rows(1000))"
            )
        named = {k: row[k] for k in ("task", "flaw", "severity", "trial") if row.get(k) is not None}
        opening, self.info = self._env.reset(seed=seed, options=named or None)
        self._reward, self._failure = 0.0, None
        functions = (json.dumps(tool["function"], ensure_ascii=False) for tool in self._env.tools)
        return "\n".join([_HOW_TO_CALL, *functions, "", opening])

    def call(self, name: str, arguments: dict[str, Any] | None = None) -> str:
        """Call one of the functions that the task lists.

        Args:
            name: The function's name.
            arguments: Its arguments, by name.
        """
        return self._step({"name": str(name), "arguments": arguments})

    def get_reward(self) -> float | None:
        """End the episode and return its total reward, or None if the world itself failed.

        A rollout that stops before `finish` fails. It gets the reward of an agent that sends
        empty replies until the episode ends.
        """
        while self._running:
            self._step("")
        self._env.close()
        if self._failure is not None and not isinstance(self._failure, WorkflowBenchError):
            raise self._failure
        return None if self._failure else self._reward

    @property
    def _running(self) -> bool:
        return self._failure is None and not self._env.dialogue.ended

    def _step(self, action: object) -> str:
        if not self._running:
            return ENDED
        try:
            result, reward, _, _, self.info = self._env.step(action)
        except Exception as error:  # TRL would show it to the model, and score what follows
            self._failure = error
            return ENDED
        self._reward += float(reward)
        return result
