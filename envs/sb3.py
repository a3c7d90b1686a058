"""The batch environment as Stable-Baselines3 wants it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from workflowbench.envs.batch import WorkflowBatchEnv
from workflowbench.envs.options import EnvOptions
from workflowbench.errors import WorkflowBenchError
from workflowbench.simulator.kernel.layout import Array
from workflowbench.simulator.observations import OBSERVATIONS, Observation
from workflowbench.simulator.tasks.sampler import Weights

__all__ = ["WorkflowVecEnv"]


_ENDING = ("is_success", "progress", "task", "condition", "severity", "trial")


@dataclass(eq=False, repr=False)
class WorkflowVecEnv(EnvOptions, VecEnv):
    """`WorkflowBench-v0` as a Stable-Baselines3 `VecEnv`, stepped in compiled code.

    It behaves as a `DummyVecEnv` of `num_envs` environments, each wrapped in `Monitor`. It takes
    the arguments of `WorkflowEnv` as well as those below.

    An episode's last `info` has `terminal_observation`, `episode`, `is_success`, `progress`,
    `task`, `condition`, `severity` and `trial`. The `info` of every other step is empty.

    Args:
        num_envs: The number of episodes that run at once.
        threads: The number of threads, which changes only the speed. The default is one for each
            512 episodes, up to the number of cores.
        observation: "flat" or "graph".
        render_mode: "ansi" or "rgb_array".
    """

    num_envs: int = 1
    threads: int | None = None
    observation: str = OBSERVATIONS[0]
    render_mode: str | None = None

    def __post_init__(self) -> None:
        options: dict[str, Any] = self.shared_options() | {"observation": self.observation}
        self._batch = batch = WorkflowBatchEnv(
            self.num_envs, AutoresetMode.SAME_STEP, self.threads, self.render_mode, **options
        )
        count = batch.num_envs
        self._actions: Array = np.zeros(count, np.int64)
        self._returns, self._lengths = np.zeros(count), np.zeros(count, np.int64)
        self._began = time.time()
        VecEnv.__init__(self, count, batch.single_observation_space, batch.single_action_space)

    def reset(self) -> Observation:
        """Start an episode in every row, with the seeds and options that were set beforehand."""
        given = [each or {} for each in self._options]
        if any(each and "task" not in each for each in given):
            raise WorkflowBenchError("the options of reset must name a task")
        names = dict.fromkeys(name for each in given for name in each)
        options = {name: [each.get(name) for each in given] for name in names}
        observations, info = self._batch.reset(seed=self._seeds, options=options)
        self.reset_infos = _by_row({name: info[name] for name in _ENDING}, slice(None))
        self._returns[:] = self._lengths[:] = 0
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Array) -> None:
        """Store `actions`, one for each row, for `step_wait`."""
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        """Take the stored actions, and return the observations, rewards, dones and infos."""
        observations, rewards, ended, _, batched = self._batch.step(self._actions)
        self._returns += rewards
        self._lengths += 1
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        rows, seconds = ended.nonzero()[0], round(time.time() - self._began, 6)
        endings = _by_row({name: batched["final_info"][name] for name in _ENDING}, rows)
        totals = (self._returns[rows].round(6).tolist(), self._lengths[rows].tolist())
        for row, info, final, total, length in zip(
            rows.tolist(), endings, batched["final_obs"][rows], *totals, strict=True
        ):
            info["terminal_observation"], info["TimeLimit.truncated"] = final, False
            info["episode"] = {"r": total, "l": length, "t": seconds}
            infos[row] = info
        self._returns[rows] = self._lengths[rows] = 0
        return observations, rewards.astype(np.float32), ended, infos

    def action_masks(self) -> Array:
        """Return whether each action is allowed, with a row for each episode."""
        return self._batch.action_masks()

    def set_weights(
        self, *, flaw: Weights = None, severity: Weights = None, difficulty: Weights = None
    ) -> None:
        """Set how often each kind of episode is sampled, as `WorkflowEnv.set_weights` does."""
        self._batch.set_weights(flaw=flaw, severity=severity, difficulty=difficulty)

    def get_images(self) -> Sequence[Array | None]:
        """Return an image of each row, or None for each unless the mode is "rgb_array"."""
        is_drawn = self.render_mode == "rgb_array"
        return list(self._batch.render()) if is_drawn else [None] * self.num_envs

    def close(self) -> None:
        """Close the underlying batch environment."""
        self._batch.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """Return the batch's attribute `attr_name`, once for each row in `indices`."""
        is_space = attr_name in ("observation_space", "action_space")
        value = getattr(self._batch, f"single_{attr_name}" if is_space else attr_name)
        return [value] * len(self._rows(indices))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Raise `AttributeError`, because rows have no attributes of their own."""
        raise AttributeError("the rows of a batch environment have no attributes of their own")

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """Call "action_masks", "render" or "set_weights" for the rows in `indices`."""
        rows = self._rows(indices)
        if method_name in ("action_masks", "render"):
            results = getattr(self._batch, method_name)()
            return [results[row] for row in rows]
        if method_name != "set_weights":
            raise AttributeError(f"the rows of a batch environment have no {method_name}")
        if len(set(rows)) < self.num_envs:
            raise WorkflowBenchError("the rows of a batch environment share their weights")
        self.set_weights(*args, **kwargs)
        return [None] * len(rows)

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]], indices: Any = None
    ) -> list[bool]:
        """Return False for each row in `indices`, because rows have no wrappers."""
        return [False] * len(self._rows(indices))

    def _rows(self, indices: VecEnvIndices) -> Sequence[int]:
        return list(self._get_indices(indices))


def _by_row(columns: dict[str, Array], rows: Array | slice) -> list[dict[str, Any]]:
    values = zip(*(column[rows].tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, each, strict=True)) for each in values]
