"""WorkflowBench-v0."""

from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from workflowbench.envs.options import EnvOptions, requested_row
from workflowbench.envs.slots import SlotLayout
from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.simulator.kernel.codes import PLAIN_ACTIONS, SLOT_ACTIONS, action_count
from workflowbench.simulator.kernel.draws import key_of
from workflowbench.simulator.kernel.features import GLOBAL_FEATURES, SLOT_FEATURES, observation_size
from workflowbench.simulator.kernel.stepping import CONDITION, SEED_KEY, TASK, TRIAL, sample_episode
from workflowbench.simulator.simulation import Simulation
from workflowbench.simulator.state import TaskState

Observation = NDArray[np.float32]


def spaces_for(width: int) -> tuple[spaces.Box[Any], spaces.Discrete[Any]]:
    observations = spaces.Box(-1, 1, (observation_size(width),), np.float32)
    return observations, spaces.Discrete(action_count(width))


@dataclass(eq=False, repr=False)
class WorkflowEnv(EnvOptions, gymnasium.Env[Observation, Any]):
    """Do a task with a toolbox whose tools fail, given a plan that may be flawed.

    ## Actions
    `Discrete(64)`. 0-18 invoke the tool in that slot, 19-37 validate its output and 38-56 check
    its dependencies; then 57 retry, 58 recover, 59 checkpoint, 60 restore, 61 parallel, 62 branch
    and 63 finish. A masked action wastes a step.

    ## Observations
    `Box(-1, 1, (512,))`: 24 features for each of 19 slots, then 56 global ones, as named by `Slot`
    and `Global`. They hold only what the agent has been told; `task_state` is the same in words.

    ## Start
    `reset` samples a task and a condition: clean 30% of the time, no plan 10%, and a flaw 60%.
    `options={"task": id, "flaw": name, "severity": name, "trial": n}` picks one, and with
    `seed=S` it has the faults of that episode in `workflowbench bench --seed S`.

    ## Rewards
    +1 the first time a needed stage is done right, -0.1 a step, -0.1 an error; on success +5, and
    0.5 times `oracle_calls / calls`.

    ## Ending
    It terminates on finishing, on a repeated side effect, or when the budget runs out. It never
    truncates: the budget is part of the task, and is observed.

    ## Info
    `action_mask` (int8) and `is_success`. The last step adds `progress`, `calls`, `oracle_calls`,
    `task`, `condition`, `severity` and `trial`.

    ## Arguments
    - `task_type`, `difficulty`, `flaw`, `severity`: a name or a list; all by default. `flaw` also
      takes "clean", "no_plan" and a user's own flaw.
    - `split`: "train", "validation" or "test".
    - `fault_rate`: replaces each task's own. `fault_rates`: does so for the faults it names.
    - `slack`: scales the budget's spare steps.
    - `reward`: "default", "classic", or weights for `stage`, `step`, `error`, `quality`, `success`.
    - `toolbox_size`: 19; with n slots the spaces are `Box(24n + 56)` and `Discrete(3n + 7)`.
    - `catalog`, `tasks`, `overlay`: a user's own files.
    - `render_mode`: "ansi" or "rgb_array".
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
        packed, self._sampler = self.load()
        self.observation_space, self.action_space = spaces_for(packed.width)
        self._simulation = Simulation(packed)
        self._started = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        simulation = self._simulation
        episode_key = simulation.episode_keys[0]
        if seed is not None or not self._started:
            episode_key[SEED_KEY], episode_key[TRIAL] = key_of(self.np_random_seed), -1
        if options:
            episode_key[[TASK, CONDITION, TRIAL]] = requested_row(simulation.packed, options)
        else:
            sample_episode(tuple(self._sampler), simulation.episode_keys, 0)  # type: ignore[arg-type]
        simulation.restart()
        self._started = True
        return simulation.observation, {"action_mask": simulation.mask, "is_success": False}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        simulation = self._simulation
        reward = simulation.step(action)
        info = {"action_mask": simulation.mask, "is_success": False}
        if simulation.ended:
            info.update(self._result())
        return simulation.observation, reward, simulation.ended, False, info

    def _result(self) -> dict[str, Any]:
        simulation = self._simulation
        world, packed = simulation.world, simulation.packed
        _, trial, task, column = simulation.episode_keys[0].tolist()
        return {
            "is_success": bool(world["success"]),
            "progress": int(world["stage_total"]) / int(world["stages"]),
            "calls": int(world["calls"]),
            "oracle_calls": int(world["oracle_calls"]),
            "task": str(packed.labels["id"][task]),
            "condition": packed.conditions[column].name,
            "severity": packed.conditions[column].severity,
            "trial": trial,
        }

    def action_masks(self) -> NDArray[np.bool_]:
        return self._simulation.mask.astype(bool)

    @property
    def task_state(self) -> TaskState:
        if not self._started:
            raise WorkflowBenchError("there is no episode yet; call reset first")
        return self._simulation.state()

    def render(self) -> Any:
        if self.render_mode == "rgb_array":
            from workflowbench.simulator.render import draw_state

            return draw_state(self.task_state)
        return str(self.task_state) if self.render_mode == "ansi" else None
