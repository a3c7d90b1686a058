"""Playing episodes with a discrete agent, and writing down how they went."""

import copy
import functools
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import gymnasium
import numpy as np

from workflowbench.agents.failures import is_provider_failure
from workflowbench.errors import WorkflowBenchError
from workflowbench.evaluation.run.episode import OUTAGE_EPISODES, Episode
from workflowbench.simulator.agent import Agent
from workflowbench.simulator.kernel.codes import FAULTS, action_count
from workflowbench.simulator.kernel.draws import key_of
from workflowbench.simulator.kernel.features import observation_size
from workflowbench.simulator.kernel.layout import NONE, Array
from workflowbench.simulator.kernel.stepping import (
    CONDITION,
    SEED_KEY,
    TASK,
    TRIAL,
    faults_of_rows,
    start_rows,
    step_rows,
)
from workflowbench.simulator.observations import Observation, take_rows
from workflowbench.simulator.simulation import Simulation
from workflowbench.simulator.tasks.packed_tasks import PackedTasks
from workflowbench.simulator.views import (
    CUSTOM,
    AgentView,
    declared_observation,
    mask_in,
    observation_label,
)

_REACTIONS = bytes.maketrans(bytes(range(3)), b".fd")


@dataclass(frozen=True)
class Played:
    """For each row of `episode_keys`: the world as the episode left it, the actions and the return.

    `raised` holds, by row, what the agent raised in the episodes that it broke off.
    """

    episode_keys: Array
    worlds: Array
    actions: Sequence[list[int]]
    returns: Array
    raised: Mapping[int, BaseException] = field(default_factory=dict)

    @classmethod
    def of(cls, simulation: Simulation) -> "Played":
        """One episode as it stands, ended or not."""
        return cls(
            simulation.episode_keys, simulation.worlds, [simulation.actions], np.full(1, np.nan)
        )


class _AgentError(Exception):
    """Carries what a user's agent raised, as its cause, past our own errors."""


class _Guarded:
    """A user's agent, whose methods raise nothing but `_AgentError`."""

    def __init__(self, agent: Agent) -> None:
        batched = ("act_batch", "reset_batch") if _plays_batches(agent) else ()
        self.observation, self.wrap_env = declared_observation(agent), None
        if getattr(agent, "wrap_env", None):
            self.wrap_env = functools.partial(_GuardedWrappers, agent)
        for name in ("act", "reset", "encode_state", *batched):
            if getattr(agent, name, None):
                setattr(self, name, functools.partial(self._call, getattr(agent, name)))

    @staticmethod
    def _call(method: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return method(*arguments)
        except (Exception, SystemExit) as error:
            raise _AgentError from error


class _GuardedWrappers(gymnasium.Wrapper[Any, Any, Any, Any]):
    """A user's wrappers, whose failures are the agent's. Our own errors pass through them."""

    def __init__(self, agent: Any, view: AgentView) -> None:
        try:
            super().__init__(agent.wrap_env(view))
        except Exception as error:
            raise WorkflowBenchError(f"wrap_env failed: {error!r}") from error

    def reset(self, **arguments: Any) -> Any:
        return self._call(functools.partial(self.env.reset, **arguments))

    def step(self, action: Any) -> Any:
        return self._call(functools.partial(self.env.step, action))

    @staticmethod
    def _call(method: Callable[[], Any]) -> Any:
        try:
            return method()
        except (WorkflowBenchError, _AgentError):
            raise
        except (Exception, SystemExit) as error:
            raise _AgentError from error


def play(agent: Any, packed: PackedTasks, episode_keys: Array) -> Played:
    """Play these episodes with one agent object, in a batch if it can."""
    return (_play_together if _plays_batches(agent) else _play_in_turn)(agent, packed, episode_keys)


def play_guarded(fresh: Callable[[], Agent], packed: PackedTasks, episode_keys: Array) -> Played:
    """Play these episodes, of different tasks, with a new instance of an agent that may raise.

    After `OUTAGE_EPISODES` failures of its provider in a row, the rest are left out.
    """
    try:
        return play(_Guarded(fresh()), packed, episode_keys)
    except _AgentError:  # a batch does not tell which of its episodes the error belongs to
        pass
    return _play_in_turn(_OneRow(_Guarded(fresh())), packed, episode_keys)


class _OneRow:
    """A batched agent, playing batches of one episode."""

    def __init__(self, agent: Any) -> None:
        self._agent, self.observation = agent, agent.observation

    def reset(self, seed: int) -> None:
        if hasattr(self._agent, "reset_batch"):
            self._agent.reset_batch([seed])

    def act(self, observation: Observation, mask: Array) -> int:
        return int(_batch_actions(self._agent, take_rows(observation, None), mask[None])[0])


def _plays_batches(agent: Any) -> bool:
    if observation_label(agent) == CUSTOM:
        return False
    if hasattr(agent, "reset") and not hasattr(agent, "reset_batch"):
        return False  # one memory cannot serve many episodes at once
    # An inherited act_batch would pass over a subclass's own act.
    for kind in type(agent).__mro__:
        if vars(kind).keys() & {"act", "act_batch"}:
            return "act_batch" in vars(kind) or "act_batch" in getattr(agent, "__dict__", ())
    return hasattr(agent, "act_batch")


def _agent_seed(packed: PackedTasks, episode_key: Sequence[int]) -> int:
    """The same under every plan, and no clue to the fault draws."""
    return key_of(
        (episode_key[SEED_KEY], str(packed.labels["id"][episode_key[TASK]]), episode_key[TRIAL])
    )


def _play_in_turn(agent: Any, packed: PackedTasks, episode_keys: Array) -> Played:
    simulation = Simulation(packed)
    worlds, returns = np.empty(len(episode_keys), packed.worlds.dtype), np.zeros(len(episode_keys))
    actions: list[list[int]] = []
    raised: dict[int, BaseException] = {}
    outages = 0

    def take(action: Any) -> bool:
        returns[len(actions)] += simulation.step(_whole(action))
        return simulation.ended

    env = AgentView(packed.width, simulation, take).wrapped_for(agent)
    for row, episode_key in enumerate(episode_keys.tolist()):
        simulation.start(
            episode_key[TASK], episode_key[CONDITION], episode_key[TRIAL], episode_key[SEED_KEY]
        )
        seed, stops = _agent_seed(packed, episode_key), [False]
        try:
            if hasattr(agent, "reset"):
                agent.reset(seed)
            observation, info = env.reset(seed=seed)
            while not (simulation.ended or any(stops)):  # a wrapper may end it early
                observation, _, *stops, info = env.step(agent.act(observation, mask_in(env, info)))
        except _AgentError as error:
            raised[row] = error.__cause__ or error
        worlds[row] = simulation.world
        actions.append(simulation.actions)
        outages = outages + 1 if row in raised and is_provider_failure(raised[row]) else 0
        if outages == OUTAGE_EPISODES:
            break
    count = len(actions)
    return Played(episode_keys[:count], worlds[:count], actions, returns[:count], raised)


def _whole(action: Any) -> int:
    try:
        return operator.index(action)
    except TypeError:
        raise WorkflowBenchError(f"act must return a whole number, got {action!r:.60}") from None


def _batch_actions(agent: Any, observations: Observation, masks: Array) -> Array:
    rows, choices = masks.shape
    actions = np.asarray(agent.act_batch(observations, masks))
    is_whole = actions.shape == (rows,) and actions.dtype.kind in "iu"
    if not is_whole or actions.min() < 0 or actions.max() >= choices:
        raise WorkflowBenchError(f"act_batch must return an action under {choices} for each row")
    return actions


def _play_together(agent: Any, packed: PackedTasks, episode_keys: Array) -> Played:
    count, choices = len(episode_keys), action_count(packed.width)
    worlds, states = (
        np.empty(count, packed.worlds.dtype),
        np.empty(count, packed.agent_states.dtype),
    )
    observations = np.empty((count, observation_size(packed.width)), np.float32)
    masks, rewards, returns = np.empty((count, choices), np.int8), np.empty(count), np.zeros(count)
    arrays = (packed.worlds, packed.agent_states, packed.plans, packed.steps)
    rows, step, episode_keys = np.arange(count), 0, np.ascontiguousarray(episode_keys)
    stuck = start_rows(arrays, worlds, states, episode_keys, rows, observations, masks)
    if stuck >= 0:
        raise packed.unwinnable(episode_keys[stuck, TASK])
    taken = np.empty((count, worlds["budget"].max()), np.int64)
    graph = packed.graph_encoder if declared_observation(agent) == "graph" else None
    next_observations, next_masks = np.empty_like(observations), np.empty_like(masks)
    # An agent with a memory for each row goes on being shown the last step of ended episodes.
    keeps_rows, all_observations, all_masks = hasattr(agent, "reset_batch"), None, masks
    if keeps_rows:
        agent.reset_batch(
            [_agent_seed(packed, episode_key) for episode_key in episode_keys.tolist()]
        )
    while len(rows):
        shown = graph(observations, states, episode_keys, rows) if graph else observations
        if keeps_rows:
            all_observations, all_masks[rows] = _with_rows(all_observations, rows, shown), masks
            kept = copy.deepcopy(all_observations)
            taken[rows, step] = _batch_actions(agent, kept, all_masks.copy())[rows]
        else:
            taken[rows, step] = _batch_actions(agent, shown, masks)
        step_rows(worlds, states, rows, taken[rows, step], next_observations, next_masks, rewards)
        returns[rows] += rewards[: len(rows)]
        goes_on = np.flatnonzero(worlds["ended"][rows] == 0)
        rows, observations, masks, step = (
            rows[goes_on],
            next_observations[goes_on],
            next_masks[goes_on],
            step + 1,
        )
    lengths = states["steps"].tolist()
    lists = [row[:length] for row, length in zip(taken.tolist(), lengths, strict=True)]
    return Played(episode_keys, worlds, lists, returns)


def _with_rows(batch: Observation | None, rows: Array, new: Observation) -> Observation:
    """Write these rows of a batch of observations. The first to be written are all its rows."""
    if batch is None:
        return new
    if isinstance(batch, dict):
        return {name: _with_rows(part, rows, new[name]) for name, part in batch.items()}
    batch[rows] = new
    return batch


def describe(agent: str, packed: PackedTasks, played: Played) -> list[Episode]:
    """The lines of episodes.jsonl for these episodes."""
    episode_keys, worlds = played.episode_keys, played.worlds
    faults = np.empty(len(worlds), np.int64)
    faults_of_rows(worlds, faults)
    plans = packed.plans[episode_keys[:, TASK], episode_keys[:, CONDITION]].tolist()
    labels = packed.labels[episode_keys[:, TASK]].tolist()
    names = ("stages", "stage_total", "success", "calls", "oracle_calls", "redraws", "extra_checks")
    counts = zip(*(worlds[name].tolist() for name in names), strict=True)
    validates, reactions = packed.steps["validate"], worlds["reactions"]
    conditions, episodes = list(map(str, packed.conditions)), []
    for row, episode_key in enumerate(episode_keys.tolist()):
        task, task_type, difficulty, domain, unseen_domain, _ = labels[row]
        start, length, edited_step, drops_check = plans[row]
        stages, stages_done, success, calls, oracle_calls, redraws, extra_checks = next(counts)
        condition = packed.conditions[episode_key[CONDITION]]
        episodes.append(
            Episode(
                agent=agent,
                id=f"{task}/{conditions[episode_key[CONDITION]]}/{episode_key[TRIAL]}",
                task=task,
                task_type=task_type,
                difficulty=difficulty,
                domain=domain,
                unseen_domain=unseen_domain,
                stages=stages,
                condition=condition.name,
                severity=condition.severity,
                trial=episode_key[TRIAL],
                success=bool(success),
                progress=round(stages_done / stages, 6),
                steps=len(played.actions[row]),
                calls=calls,
                oracle_calls=oracle_calls,
                actions=played.actions[row],
                faults=[FAULTS[fault] for fault in _bits(int(faults[row]))],
                redraws=redraws,
                edited_step=None if edited_step == NONE else edited_step,
                edit_drops_check=bool(drops_check),
                reactions=reactions[row, : length + 1].tobytes().translate(_REACTIONS).decode(),
                extra_checks=list(_bits(extra_checks)),
                planned_checks=validates[start : start + length].nonzero()[0].tolist(),
            )
        )
    return episodes


@functools.lru_cache(maxsize=1024)
def _bits(word: int) -> tuple[int, ...]:
    return tuple(bit for bit in range(word.bit_length()) if word >> bit & 1)
