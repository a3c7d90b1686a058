"""WorkflowBench-v0, many episodes at a time: what `gym.make_vec` gives."""

import functools
import itertools
import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from workflowbench.cores import usable_cores
from workflowbench.envs.options import DiscreteOptions, requested_rows
from workflowbench.envs.workflow import WorkflowEnv, render_state
from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.simulator.kernel.codes import action_count
from workflowbench.simulator.kernel.draws import key_of
from workflowbench.simulator.kernel.features import observation_size
from workflowbench.simulator.kernel.layout import Array
from workflowbench.simulator.kernel.stepping import (
    CONDITION,
    KEY_COLUMNS,
    SAMPLED,
    SEED_KEY,
    TASK,
    TRIAL,
    encode_rows,
    sample_episodes,
    start_rows,
    step_with_autoreset,
)
from workflowbench.simulator.observations import Observation, spaces_for, take_rows
from workflowbench.simulator.simulation import Simulation

_MODES = {mode.value: mode for mode in AutoresetMode}
_ROWS_WORTH_A_THREAD = 512

Result = TypeVar("Result")
Seeds = int | Sequence[int | None] | Array | None


@dataclass(eq=False, repr=False)
class WorkflowBatchEnv(DiscreteOptions, VectorEnv[Any, Array, Array]):
    """`WorkflowBench-v0` as a Gymnasium vector environment, which `gym.make_vec` returns.

    After `reset(seed=s)`, row i behaves as a `WorkflowEnv` does after `reset(seed=s + i)`. It takes
    the arguments of `WorkflowEnv` as well as those below.

    `info` holds `action_mask`, `is_success`, `progress`, `task`, `condition`, `severity` and
    `trial`. In same-step mode the last four describe the new episode, and `final_obs` and
    `final_info` describe the one that ended.

    Args:
        num_envs: The number of episodes that run at once.
        autoreset_mode: "NextStep", "SameStep" or "Disabled", as Gymnasium defines them.
        threads: The number of threads, which changes only the speed. The default is one for each
            512 rows, up to the number of cores.
        render_mode: "ansi" or "rgb_array".
    """

    num_envs: int = 1
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP
    threads: int | None = None
    render_mode: str | None = None

    def __post_init__(self) -> None:
        threads, asked = self.threads, self.autoreset_mode
        mode = asked.value if isinstance(asked, AutoresetMode) else asked
        check_choice("autoreset mode", mode, _MODES)
        if self.render_mode is not None:
            check_choice("render mode", self.render_mode, WorkflowEnv.metadata["render_modes"])
        self.num_envs = num_envs = _checked_count("num_envs", self.num_envs)
        if threads is None:
            threads = max(1, min(num_envs // _ROWS_WORTH_A_THREAD, usable_cores()))
        edges = np.linspace(0, num_envs, _checked_count("threads", threads) + 1).astype(int)
        self._shards = list(itertools.pairwise(edges.tolist()))
        self._mode = _MODES[mode]
        self.metadata = {**WorkflowEnv.metadata, "autoreset_mode": self._mode}
        self._packed = packed = self._load_episodes()
        self._arrays = (packed.worlds, packed.agent_states, packed.plans, packed.steps)
        self._graph = packed.graph_encoder if self.observation == "graph" else None
        self.single_observation_space, self.single_action_space = spaces_for(
            packed.width, self.observation
        )
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._rows, self._every_row = np.arange(num_envs), np.ones(num_envs, bool)
        self._worlds = np.zeros(num_envs, packed.worlds.dtype)
        self._agent_states = np.zeros(num_envs, packed.agent_states.dtype)
        self._episode_keys = np.zeros((num_envs, KEY_COLUMNS), np.int64)
        self._task_ids = packed.labels["id"].astype(object)
        self._flaws = np.array([name for name, _ in packed.conditions], object)
        self._severities = np.array([level or "" for _, level in packed.conditions], object)
        self._masks: Array | None = None
        self._actions: list[list[int]] = [[] for _ in range(num_envs)]  # kept only to render

    def reset(
        self, *, seed: Seeds = None, options: Mapping[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start new episodes. Rows with the same seed get the same tasks with the same faults.

        Args:
            seed: The first row's, or one for each row. A row with None goes on with its last seed.
            options: `reset_mask`, a boolean for each row, leaves the other rows as they are.
                `task`, `flaw`, `severity` and `trial` choose episodes, each as one value or as a
                list with one for each row. A row whose task is None samples its episode.
        """
        options = dict(options or {})
        is_reset = self._checked_mask(options.pop("reset_mask", None))
        rows = is_reset.nonzero()[0]
        chosen = requested_rows(self._packed, options, self.num_envs, rows.tolist())
        self._seed_rows(seed, rows)
        sampled = np.setdiff1d(rows, list(chosen)) if chosen else rows
        sample_episodes(self._sampler, self._episode_keys, sampled)
        for row, episode in chosen.items():
            self._episode_keys[row, [TASK, CONDITION, TRIAL]] = episode
        flat, masks = self._new_arrays()
        if len(rows) < self.num_envs:
            encode_rows(self._agent_states, flat, masks)
        self._start(rows, flat, masks)
        self._masks = masks
        self._forget_actions(rows)
        outcome = {"is_success": np.zeros(self.num_envs, bool), "progress": np.zeros(self.num_envs)}
        info = {"action_mask": masks, **outcome, **self._labels(self._episode_keys)}
        return self._observed(flat), _with_masks(info, is_reset)

    def _checked_mask(self, reset_mask: Any) -> Array:
        is_reset = np.ones(self.num_envs, bool) if reset_mask is None else np.asarray(reset_mask)
        if is_reset.shape != (self.num_envs,) or is_reset.dtype != bool:
            found = f"{is_reset.dtype} {is_reset.shape}"
            raise WorkflowBenchError(f"reset_mask must be {self.num_envs} booleans, got {found}")
        if self._masks is None and not is_reset.all():
            raise WorkflowBenchError("the first reset must start every row; leave out reset_mask")
        return is_reset

    def _seed_rows(self, seed: Any, rows: Array) -> None:
        count = self.num_envs
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seed = range(int(seed), int(seed) + count)
        elif seed is not None and (np.ndim(seed) != 1 or len(seed) != count):
            raise WorkflowBenchError(f"expected a whole number or {count} seeds, got {seed!r:.60}")
        seeds = [None] * count if seed is None else list(seed)
        if wrong := [each for each in seeds if not isinstance(each, int | np.integer | None)]:
            raise WorkflowBenchError(f"a seed is a whole number or None, got {wrong[0]!r:.60}")
        if self._masks is None:
            first = int(self.np_random.integers(2**62)) if None in seeds else 0
            seeds = [first + row if each is None else each for row, each in enumerate(seeds)]
        seeded = [row for row in rows.tolist() if seeds[row] is not None]
        self._episode_keys[seeded, SEED_KEY] = [key_of(seeds[row]) for row in seeded]
        self._episode_keys[seeded, SAMPLED] = 0

    def _start(self, rows: Array, flat: Array, masks: Array) -> None:
        episodes = (self._worlds, self._agent_states, self._episode_keys)
        self._check(start_rows(self._arrays, *episodes, rows, flat, masks))

    def step(self, actions: Array) -> tuple[Observation, Array, Array, Array, dict[str, Any]]:
        """Take `actions`, one for each row, and return Gymnasium's five batched results."""
        actions = self._checked(np.asarray(actions))
        count, same_step = self.num_envs, self._mode == AutoresetMode.SAME_STEP
        flat, masks = self._new_arrays()
        # An ended row's graph must be written before its reset, which therefore comes afterwards.
        resets_at_once = same_step and self._graph is None
        final_observations = np.zeros_like(flat) if resets_at_once else flat
        rewards, progress = np.empty(count), np.empty(count)
        ended, success = np.empty(count, bool), np.empty(count, bool)
        keys_before = self._episode_keys.copy() if same_step else self._episode_keys
        step = functools.partial(
            step_with_autoreset,
            self._arrays,
            self._sampler,
            (self._worlds, self._agent_states, self._episode_keys),
            actions,
            resets_at_once,
            (flat, masks, rewards, ended, success, progress, final_observations),
        )
        self._check(max(self._in_shards(step)))
        if same_step and not resets_at_once:
            final_observations = self._final_graphs_and_reset(ended.nonzero()[0], flat, masks)
        self._masks = masks
        if self.render_mode is not None:
            for taken, action in zip(self._actions, actions.tolist(), strict=True):
                taken.append(action)
            self._forget_actions(np.flatnonzero(self._agent_states["steps"] == 0))
        outcome = {"is_success": success, "progress": progress}
        info = {"action_mask": masks, **outcome, **self._labels(self._episode_keys)}
        info = _with_masks(info, self._every_row)
        if same_step:
            final = _with_masks(outcome | self._labels(keys_before), ended)
            info |= _with_masks({"final_obs": final_observations, "final_info": final}, ended)
        return self._observed(flat), rewards, ended, np.zeros(count, bool), info

    def _final_graphs_and_reset(self, rows: Array, flat: Array, masks: Array) -> Array:
        assert self._graph is not None
        graphs = self._graph(flat[rows], self._agent_states, self._episode_keys, rows)
        final = np.full(self.num_envs, None, object)
        final[rows] = [take_rows(graphs, index) for index in range(len(rows))]
        sample_episodes(self._sampler, self._episode_keys, rows)
        self._start(rows, flat, masks)
        return final

    def _observed(self, flat: Array) -> Observation:
        if self._graph is None:
            return flat
        return self._graph(
            flat, self._agent_states, self._episode_keys, self._rows, self._in_shards
        )

    def _in_shards(self, work: Callable[[int, int], Result]) -> list[Result]:
        others = [_pool(os.getpid()).submit(work, *shard) for shard in self._shards[1:]]
        return [work(*self._shards[0]), *(other.result() for other in others)]

    def _labels(self, episode_keys: Array) -> dict[str, Array]:
        conditions = episode_keys[:, CONDITION].copy()
        return {
            "task": self._task_ids[episode_keys[:, TASK]],
            "condition": self._flaws[conditions],
            "severity": self._severities[conditions],
            "trial": episode_keys[:, TRIAL].copy(),
        }

    def action_masks(self) -> Array:
        """Return whether each action is allowed, with a row for each episode."""
        return self._current_masks().astype(bool)

    def render(self) -> Any:
        """Return each row's text or image. Rows store no text, so each episode is replayed."""
        if self.render_mode is None:
            return (None,) * self.num_envs
        self._current_masks()
        simulation, frames = Simulation(self._packed), []
        for key, actions in zip(self._episode_keys.tolist(), self._actions, strict=True):
            simulation.start(key[TASK], key[CONDITION], key[TRIAL], key[SEED_KEY])
            for action in actions:
                simulation.step(action)
            frames.append(render_state(simulation.state(), self.render_mode))
        return tuple(frames)

    def _forget_actions(self, rows: Array) -> None:
        for row in rows.tolist():
            self._actions[row].clear()

    def _current_masks(self) -> Array:
        if self._masks is None:
            raise WorkflowBenchError("there are no episodes yet; call reset first")
        return self._masks

    def _checked(self, actions: Array) -> Array:
        choices = self._current_masks().shape[1]
        if actions.shape != (self.num_envs,) or actions.dtype.kind not in "iu":
            raise WorkflowBenchError(
                f"expected {self.num_envs} whole numbers, got {actions.dtype} {actions.shape}"
            )
        whole = np.ascontiguousarray(actions, np.int64)
        if whole.view(np.uint64).max() >= choices:  # a negative number becomes a huge one
            raise WorkflowBenchError(f"actions are 0 to {choices - 1}")
        if self._mode == AutoresetMode.DISABLED and self._worlds["ended"].any():
            raise WorkflowBenchError(
                f"the episode of row {self._worlds['ended'].argmax()} has ended, and autoreset is "
                'disabled; call reset(options={"reset_mask": terminated}) first'
            )
        return whole

    def _new_arrays(self) -> tuple[Array, Array]:
        flat = np.empty((self.num_envs, observation_size(self._packed.width)), np.float32)
        return flat, np.empty((self.num_envs, action_count(self._packed.width)), np.int8)

    def _check(self, row: int) -> None:
        if row >= 0:
            raise self._packed.unwinnable(self._episode_keys[row, TASK])


def _with_masks(info: dict[str, Any], has_it: Array) -> dict[str, Any]:
    """Add Gymnasium's `_name` for each name, which says in which rows it means something."""
    copies = has_it[None].repeat(len(info), axis=0)
    return info | {f"_{name}": own for name, own in zip(info, copies, strict=True)}


def _checked_count(name: str, count: object) -> int:
    if not isinstance(count, int | np.integer) or count < 1:
        raise WorkflowBenchError(f"{name} must be a whole number from 1, got {count!r}")
    return int(count)


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process: a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(thread_name_prefix="workflowbench")
