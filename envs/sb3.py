"""The batch environment as Stable-Baselines3 wants it."""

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
from workflowbench.simulator.kernel.layout import Array

__all__ = ["WorkflowVecEnv"]


@dataclass(eq=False, repr=False)
class WorkflowVecEnv(EnvOptions, VecEnv):
    """WorkflowBench-v0 on the compiled kernel. It takes that environment's arguments.

    It plays as a `DummyVecEnv` of `num_envs` single environments does. An episode's last `info`
    has `terminal_observation`, `is_success` and `progress`; the others are empty.

    Attributes:
        num_envs: The number of episodes played at once.
        threads: The threads that step them; by default one for each 512 episodes.
    """

    num_envs: int = 1
    threads: int | None = None

    def __post_init__(self) -> None:
        count, options = self.num_envs, self.shared_options()
        self._batch = batch = WorkflowBatchEnv(
            count, AutoresetMode.SAME_STEP, self.threads, **options
        )
        self._actions: Array = np.zeros(count, np.int64)
        VecEnv.__init__(self, count, batch.single_observation_space, batch.single_action_space)

    def reset(self) -> Array:
        seeds = [seed for seed in self._seeds if seed is not None]
        observations, _ = self._batch.reset(seed=seeds or None, options=self._options[0])
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, ended, _, batched = self._batch.step(self._actions)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        rows = ended.nonzero()[0]
        endings = (batched[name][rows] for name in ("final_obs", "is_success", "progress"))
        for row, final_observations, success, progress in zip(rows, *endings, strict=True):
            infos[row] = {
                "terminal_observation": final_observations,
                "TimeLimit.truncated": False,
                "is_success": bool(success),
                "progress": float(progress),
            }
        return observations, rewards.astype(np.float32), ended, infos

    def action_masks(self) -> Array:
        return self._batch.action_masks()

    def close(self) -> None:
        self._batch.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self._batch, attr_name)] * len(self._rows(indices))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError("the rows of a batch environment have no attributes of their own")

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name != "action_masks":
            raise AttributeError(f"the rows of a batch environment have no {method_name}")
        return list(self.action_masks()[self._rows(indices)])

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]], indices: Any = None
    ) -> list[bool]:
        return [False] * len(self._rows(indices))

    def _rows(self, indices: VecEnvIndices) -> Sequence[int]:
        return list(self._get_indices(indices))
