"""WorkflowBench-v0."""

import contextlib
import copy
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium.utils import seeding
from numpy.typing import NDArray

from workflowbench.envs.options import DiscreteOptions, requested_row
from workflowbench.envs.slots import SlotLayout
from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.simulator.kernel.codes import PLAIN_ACTIONS, SLOT_ACTIONS
from workflowbench.simulator.kernel.draws import key_of
from workflowbench.simulator.kernel.features import GLOBAL_FEATURES, SLOT_FEATURES
from workflowbench.simulator.kernel.stepping import (
    CONDITION,
    SAMPLED,
    SEED_KEY,
    TASK,
    TRIAL,
    sample_episode,
)
from workflowbench.simulator.observations import OBSERVATIONS, Observation, spaces_for
from workflowbench.simulator.simulation import Simulation
from workflowbench.simulator.state import TaskState
from workflowbench.simulator.views import AgentView

_UNDECIDED = {"is_success": False, "progress": 0.0, "calls": 0, "oracle_calls": 0}
_stand_in: ContextVar[AgentView | None] = ContextVar("stand_in", default=None)


@contextlib.contextmanager
def standing_in(view: AgentView) -> Iterator[None]:
    """Within this, making a `WorkflowEnv` gives `view`: a user's factory then wraps that."""
    token = _stand_in.set(view)
    try:
        yield
    finally:
        _stand_in.reset(token)


class _Replaceable:
    """Apart from `WorkflowEnv`, whose signature would otherwise be that of this `__new__`."""

    def __new__(cls, *arguments: Any, **given: Any) -> Any:
        view = _stand_in.get()
        if view is None or cls is not WorkflowEnv:
            return super().__new__(cls, *arguments, **given)
        view.show(given.get("observation", OBSERVATIONS[0]))
        return view


def render_state(state: TaskState, render_mode: str) -> Any:
    """Return the state as text ("ansi") or as an image ("rgb_array")."""
    if render_mode == "ansi":
        return str(state)

    from workflowbench.simulator.render import draw_state  # Matplotlib is slow to import

    return draw_state(state)


@dataclass(eq=False, repr=False)
class WorkflowEnv(_Replaceable, DiscreteOptions, gymnasium.Env[Observation, Any]):
    """`WorkflowBench-v0`: complete a task with tools that fail, given a plan that may be flawed.

    **Actions.** `Discrete(64)`. Actions 0-18 invoke the tool in that slot, 19-37 validate its
    output and 38-56 check its dependencies. The rest are 57 retry, 58 recover, 59 checkpoint, 60
    restore, 61 parallel, 62 branch and 63 finish; see `ActionType`. A masked action wastes a step.

    **Observations.** `Box(-1, 1, (512,))`: 24 features for each of 19 tool slots (`Slot`), then 56
    global features (`Global`). They hold only what the agent has been told, and `task_state` is the
    same in readable form. With `observation="graph"`, a `Dict` adds the plan's wiring and the
    request: see `ToolFeature`, `StepFeature` and `Summary`.

    **Start.** `reset` samples a task and a condition: the clean plan 30% of the time, no plan 10%,
    and a flawed plan 60%. `set_weights` changes this mix.

    **Rewards.** +1 the first time that a stage of the task is done right, -0.1 for each step and
    -0.1 for each error. Success adds 5, and 0.5 times `oracle_calls / calls`.

    **Episode end.** An episode terminates when the agent finishes, repeats a side effect, or uses
    up its budget. It is never truncated, because the budget is part of the task and is observed.

    **Info.** Every step has the same keys. `action_mask` (int8) marks the allowed actions. `task`,
    `condition`, `severity` ("" without a flaw) and `trial` identify the episode. `is_success`,
    `progress`, `calls` and `oracle_calls` are 0 until the last step. All keys but the mask are for
    the experimenter, and no benchmarked agent sees them.

    Args:
        split: "train", "validation", "test", or "reworded" for the test tasks in other words.
        task_type: A task type or a list of them; all by default.
        difficulty: "easy", "medium", "hard" or a list; all by default.
        flaw: A flaw's name, "clean", "no_plan", a flaw of your own, or a list; all by default.
        severity: "light", "medium", "severe" or a list; all by default.
        observation: "flat" or "graph".
        fault_rate: A fault rate from 0 to 1 that replaces each task's own.
        fault_rates: The same for single faults, as in `{"timeout": 0.5}`.
        slack: A factor from 0 to 10 on the spare steps in each budget.
        reward: "default", "classic", or weights for `stage`, `step`, `error`, `quality` and
            `success`.
        toolbox_size: The number n of tool slots. The spaces are `Box(24n + 56)` and
            `Discrete(3n + 7)`.
        catalog: Your own tools: a file, a folder or a `Catalog`.
        tasks: A file or a folder of your own tasks.
        overlay: A file that corrects the catalog.
        render_mode: "ansi" or "rgb_array".
    """

    metadata = {  # noqa: RUF012
        "render_modes": ["ansi", "rgb_array"],
        "render_fps": 2,
        "slot_layout": SlotLayout(SLOT_FEATURES, GLOBAL_FEATURES, SLOT_ACTIONS, PLAIN_ACTIONS),
    }

    render_mode: str | None = None

    def __post_init__(self) -> None:
        if self.render_mode is not None:
            check_choice("render mode", self.render_mode, self.metadata["render_modes"])
        packed = self._load_episodes()
        self.observation_space, self.action_space = spaces_for(packed.width, self.observation)
        self._simulation = Simulation(packed)
        self._info: dict[str, Any] = {}  # what it is until the episode ends

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start an episode, and return its first observation and info.

        Args:
            seed: Seeds the sequence of episodes and their faults.
            options: `{"task": id, "flaw": name, "severity": name, "trial": n}` picks an episode,
                where only `task` is required. With `seed=S`, the episode has the same faults as in
                `workflowbench bench --seed S`.
        """
        super().reset(seed=int(seed) if isinstance(seed, np.integer) else seed)
        simulation, packed = self._simulation, self._simulation.packed
        episode_key = simulation.episode_keys[0]
        if seed is not None or not self._info:
            episode_key[SEED_KEY], episode_key[SAMPLED] = key_of(self.np_random_seed), 0
        # Minari's collector passes on an option of its own.
        if options := {k: v for k, v in (options or {}).items() if k != "minari_autoseed"}:
            episode_key[[TASK, CONDITION, TRIAL]] = requested_row(packed, options)
        else:
            sample_episode(self._sampler, simulation.episode_keys, 0)
        simulation.restart()
        _, trial, task, column, _ = episode_key.tolist()
        condition = packed.conditions[column]
        self._info = _UNDECIDED | {
            "task": packed.task_ids[task],
            "condition": condition.name,
            "severity": condition.severity or "",
            "trial": trial,
        }
        return simulation.observe(self.observation), {"action_mask": simulation.mask, **self._info}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Take `action`, and return the observation, reward, terminated, truncated and info."""
        simulation = self._simulation
        reward = simulation.step(action)
        info = (self._result() if simulation.ended else self._info).copy()
        info["action_mask"] = simulation.mask
        return simulation.observe(self.observation), reward, simulation.ended, False, info

    def _result(self) -> dict[str, Any]:
        world = self._simulation.world
        return self._info | {
            "is_success": bool(world["success"]),
            "progress": int(world["stage_total"]) / int(world["stages"]),
            "calls": int(world["calls"]),
            "oracle_calls": int(world["oracle_calls"]),
        }

    def fork(self, seed: int | None = None) -> Self:
        """Return a copy in the same state, whose future faults are drawn afresh.

        The copy keeps the hidden state: which tools are right, what each needs, and which outputs
        are wrong. A search on forks therefore has more information than an agent does.

        Args:
            seed: Seeds the copy's faults and its later episodes. None picks a seed at random.
        """
        self._check_started()
        fork = copy.copy(self)
        whole = int(seed) if isinstance(seed, np.integer) else seed
        fork._np_random, fork._np_random_seed = seeding.np_random(whole)
        # Never the key of a reset's seed, or `fork(0)` after `reset(seed=0)` would know the future.
        fork._simulation = self._simulation.fork(key_of(("fork", fork._np_random_seed)))
        return fork

    def action_masks(self) -> NDArray[np.bool_]:
        """Return whether each action is allowed, as `MaskablePPO` expects."""
        return self._simulation.mask.astype(bool)

    @property
    def task_state(self) -> TaskState:
        """Everything that the agent has been told in this episode, in readable form."""
        self._check_started()
        return self._simulation.state()

    def _check_started(self) -> None:
        if not self._info:
            raise WorkflowBenchError("there is no episode yet; call reset first")

    def render(self) -> Any:
        """Return the state as text ("ansi"), as an image ("rgb_array"), or None with no mode."""
        return self.render_mode and render_state(self.task_state, self.render_mode)
