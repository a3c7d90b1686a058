"""WorkflowBench-v0, many episodes at a time: what `gym.make_vec` gives."""

import functools
import itertools
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from workflowbench.cores import usable_cores
from workflowbench.envs.options import EnvOptions
from workflowbench.envs.workflow import spaces_for
from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.simulator.kernel.codes import action_count
from workflowbench.simulator.kernel.draws import key_of
from workflowbench.simulator.kernel.features import observation_size
from workflowbench.simulator.kernel.layout import Array
from workflowbench.simulator.kernel.stepping import (
    SEED_KEY,
    TASK,
    TRIAL,
    sample_episodes,
    start_rows,
    step_with_autoreset,
)

_MODES = {mode.value: mode for mode in (AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP)}
_ROWS_WORTH_A_THREAD = 512


@dataclass(eq=False, repr=False)
class WorkflowBatchEnv(EnvOptions, VectorEnv[Array, Array, Array]):
    """Row i, after `reset(seed=s)`, plays as a `WorkflowEnv` does after `reset(seed=s + i)`.

    It takes that environment's arguments, `autoreset_mode` (next step or same step) and `threads`
    (by default one for each 512 rows), which changes the speed alone. `info` holds `action_mask`,
    `is_success` and `progress`; in same-step mode also `final_obs`, whose rows mean something only
    where an episode ended.
    """

    num_envs: int = 1
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP
    threads: int | None = None

    def __post_init__(self) -> None:
        num_envs, threads, asked = self.num_envs, self.threads, self.autoreset_mode
        mode = asked.value if isinstance(asked, AutoresetMode) else asked
        check_choice("autoreset mode", mode, _MODES)
        _check_count("num_envs", num_envs)
        if threads is None:
            threads = max(1, min(num_envs // _ROWS_WORTH_A_THREAD, usable_cores()))
        _check_count("threads", threads)
        self.metadata = {"autoreset_mode": _MODES[mode]}
        self._same_step = _MODES[mode] == AutoresetMode.SAME_STEP
        self._packed, sampler = self.load()
        self._sampler = (sampler.cumulative, sampler.counts, sampler.tasks)
        self._arrays = (
            self._packed.worlds,
            self._packed.agent_states,
            self._packed.plans,
            self._packed.steps,
        )
        self.single_observation_space, self.single_action_space = spaces_for(self._packed.width)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._worlds = np.zeros(num_envs, self._packed.worlds.dtype)
        self._agent_states = np.zeros(num_envs, self._packed.agent_states.dtype)
        self._episode_keys = np.zeros((num_envs, 4), np.int64)
        self._masks: Array | None = None
        edges = np.linspace(0, num_envs, threads + 1).astype(int).tolist()
        self._shards = list(itertools.pairwise(edges))

    def reset(
        self, *, seed: int | Sequence[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Rows that are given the same seed play the same tasks with the same faults."""
        if options:
            raise WorkflowBenchError("the batch environment's reset takes no options")
        if seed is not None or self._masks is None:
            self._seed_rows(seed)
        sample_episodes(self._sampler, self._episode_keys)
        observations, masks = self._new_arrays()
        self._check(
            start_rows(
                self._arrays,
                self._worlds,
                self._agent_states,
                self._episode_keys,
                observations,
                masks,
            )
        )
        self._masks = masks
        return observations, self._info(
            masks, np.zeros(self.num_envs, bool), np.zeros(self.num_envs)
        )

    def _seed_rows(self, seed: int | Sequence[int] | None) -> None:
        if seed is None or isinstance(seed, int):
            super().reset(seed=seed)
            first = int(self.np_random.integers(2**62)) if seed is None else seed
            seed = range(first, first + self.num_envs)
        if len(seed) != self.num_envs:
            raise WorkflowBenchError(f"expected {self.num_envs} seeds, got {len(seed)}")
        self._episode_keys[:, SEED_KEY] = [key_of(int(each)) for each in seed]
        self._episode_keys[:, TRIAL] = -1

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        actions = self._checked(np.asarray(actions))
        count = self.num_envs
        observations, masks = self._new_arrays()
        final_observations = np.zeros_like(observations) if self._same_step else observations
        rewards, progress = np.empty(count), np.empty(count)
        ended, success = np.empty(count, bool), np.empty(count, bool)
        step = functools.partial(
            step_with_autoreset,
            self._arrays,
            self._sampler,
            (self._worlds, self._agent_states, self._episode_keys),
            actions,
            self._same_step,
            (observations, masks, rewards, ended, success, progress, final_observations),
        )
        others = [_pool(os.getpid()).submit(step, *shard) for shard in self._shards[1:]]
        self._check(max([step(*self._shards[0]), *(other.result() for other in others)]))
        self._masks = masks
        info = self._info(masks, success, progress)
        if self._same_step:
            final = {"is_success": success, "progress": progress}
            final |= {f"_{name}": ended.copy() for name in final}
            info |= {"final_obs": final_observations, "_final_obs": ended.copy()}
            info |= {"final_info": final, "_final_info": ended.copy()}
        return observations, rewards, ended, np.zeros(count, bool), info

    def action_masks(self) -> Array:
        if self._masks is None:
            raise WorkflowBenchError("there are no episodes yet; call reset first")
        return self._masks.astype(bool)

    def _checked(self, actions: Array) -> Array:
        if self._masks is None:
            raise WorkflowBenchError("there are no episodes yet; call reset first")
        if actions.shape != (self.num_envs,) or actions.dtype.kind not in "iu":
            raise WorkflowBenchError(
                f"expected {self.num_envs} whole numbers, got {actions.dtype} {actions.shape}"
            )
        if actions.min() < 0 or actions.max() >= self._masks.shape[1]:
            raise WorkflowBenchError(f"actions are 0 to {self._masks.shape[1] - 1}")
        return np.ascontiguousarray(actions, np.int64)

    def _new_arrays(self) -> tuple[Array, Array]:
        observations = np.empty((self.num_envs, observation_size(self._packed.width)), np.float32)
        return observations, np.empty((self.num_envs, action_count(self._packed.width)), np.int8)

    def _info(self, masks: Array, success: Array, progress: Array) -> dict[str, Any]:
        info = {"action_mask": masks, "is_success": success, "progress": progress}
        return info | {f"_{name}": np.ones(self.num_envs, bool) for name in info}

    def _check(self, row: int) -> None:
        if row >= 0:
            raise self._packed.unwinnable(self._episode_keys[row, TASK])


def _check_count(name: str, count: object) -> None:
    if not isinstance(count, int) or count < 1:
        raise WorkflowBenchError(f"{name} must be a whole number from 1, got {count!r}")


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process: a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(thread_name_prefix="workflowbench")
