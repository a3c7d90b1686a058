"""WorkflowBench-v0, many episodes at a time: what `gym.make_vec` gives."""

import functools
import itertools
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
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
    deal_rows,
    start_rows,
    step_dealing,
)

_MODES = {mode.value: mode for mode in (AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP)}
_ROWS_WORTH_A_THREAD = 512


class WorkflowBatchEnv(VectorEnv[Array, Array, Array]):
    """Row i, after `reset(seed=s)`, plays as a `WorkflowEnv` does after `reset(seed=s + i)`.

    It takes that environment's arguments, `autoreset_mode` (next step or same step) and `threads`
    (by default one for each 512 rows), which changes the speed alone. `info` holds `action_mask`,
    `is_success` and `progress`; in same-step mode also `final_obs`, whose rows mean something only
    where an episode ended.
    """

    def __init__(
        self,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        threads: int | None = None,
        **options: Any,
    ) -> None:
        mode = autoreset_mode.value if isinstance(autoreset_mode, AutoresetMode) else autoreset_mode
        check_choice("autoreset mode", mode, _MODES)
        _check_count("num_envs", num_envs)
        if threads is None:
            threads = max(1, min(num_envs // _ROWS_WORTH_A_THREAD, usable_cores()))
        _check_count("threads", threads)
        self.metadata = {"autoreset_mode": _MODES[mode]}
        self.num_envs = num_envs
        self._same_step = _MODES[mode] == AutoresetMode.SAME_STEP
        self._bank, sampler = EnvOptions.of(options).load()
        self._sampler = (sampler.cumulative, sampler.counts, sampler.tasks)
        self._arrays = (self._bank.worlds, self._bank.records, self._bank.plans, self._bank.steps)
        self.single_observation_space, self.single_action_space = spaces_for(self._bank.width)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._worlds = np.zeros(num_envs, self._bank.worlds.dtype)
        self._records = np.zeros(num_envs, self._bank.records.dtype)
        self._tickets = np.zeros((num_envs, 4), np.int64)
        self._masks: Array | None = None
        edges = np.linspace(0, num_envs, threads + 1).astype(int).tolist()
        self._shares = list(itertools.pairwise(edges))

    def reset(
        self, *, seed: int | Sequence[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Rows that are given the same seed play the same tasks with the same luck."""
        if options:
            raise WorkflowBenchError("the batch environment's reset takes no options")
        if seed is not None or self._masks is None:
            self._seed_rows(seed)
        deal_rows(self._sampler, self._tickets)
        seen, masks = self._new_arrays()
        self._check(
            start_rows(self._arrays, self._worlds, self._records, self._tickets, seen, masks)
        )
        self._masks = masks
        return seen, self._info(masks, np.zeros(self.num_envs, bool), np.zeros(self.num_envs))

    def _seed_rows(self, seed: int | Sequence[int] | None) -> None:
        if seed is None or isinstance(seed, int):
            super().reset(seed=seed)
            first = int(self.np_random.integers(2**62)) if seed is None else seed
            seed = range(first, first + self.num_envs)
        if len(seed) != self.num_envs:
            raise WorkflowBenchError(f"expected {self.num_envs} seeds, got {len(seed)}")
        self._tickets[:, SEED_KEY] = [key_of(int(each)) for each in seed]
        self._tickets[:, TRIAL] = -1

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        actions = self._checked(np.asarray(actions))
        count = self.num_envs
        seen, masks = self._new_arrays()
        last_seen = np.zeros_like(seen) if self._same_step else seen
        rewards, progress = np.empty(count), np.empty(count)
        ended, success = np.empty(count, bool), np.empty(count, bool)
        step = functools.partial(
            step_dealing,
            self._arrays,
            self._sampler,
            (self._worlds, self._records, self._tickets),
            actions,
            self._same_step,
            (seen, masks, rewards, ended, success, progress, last_seen),
        )
        others = [_pool(os.getpid()).submit(step, *share) for share in self._shares[1:]]
        self._check(max([step(*self._shares[0]), *(other.result() for other in others)]))
        self._masks = masks
        info = self._info(masks, success, progress)
        if self._same_step:
            final = {"is_success": success, "progress": progress}
            final |= {f"_{name}": ended.copy() for name in final}
            info |= {"final_obs": last_seen, "_final_obs": ended.copy()}
            info |= {"final_info": final, "_final_info": ended.copy()}
        return seen, rewards, ended, np.zeros(count, bool), info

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
        seen = np.empty((self.num_envs, observation_size(self._bank.width)), np.float32)
        return seen, np.empty((self.num_envs, action_count(self._bank.width)), np.int8)

    def _info(self, masks: Array, success: Array, progress: Array) -> dict[str, Any]:
        info = {"action_mask": masks, "is_success": success, "progress": progress}
        return info | {f"_{name}": np.ones(self.num_envs, bool) for name in info}

    def _check(self, row: int) -> None:
        if row >= 0:
            raise self._bank.unwinnable(self._tickets[row, TASK])


def _check_count(name: str, count: object) -> None:
    if not isinstance(count, int) or count < 1:
        raise WorkflowBenchError(f"{name} must be a whole number from 1, got {count!r}")


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process: a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(thread_name_prefix="workflowbench")
