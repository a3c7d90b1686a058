"""WorkflowBench-Live-v0."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from workflowbench.envs.options import Flaws, Names, conditions_among, requested_episode
from workflowbench.envs.text import ConversationEnv, native_parts
from workflowbench.envs.text_space import AnyText
from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.live.dialogue import LiveDialogue
from workflowbench.live.episode import LiveEpisode, LiveState
from workflowbench.live.faults import fault_rates as rates_of
from workflowbench.live.flaws import FlawedPlans
from workflowbench.live.loading import OFFICE, WorldSource, load_world
from workflowbench.live.reference import Reference
from workflowbench.simulator.tasks.sampler import condition_weights
from workflowbench.simulator.text.calls import Call
from workflowbench.simulator.text.functions import FINISH, SEARCH
from workflowbench.workflows.flaw_registry import Condition
from workflowbench.workflows.task import SPLITS

_SUCCESS, _HARM, _FALSE_CLAIM, _REPLY = 5.0, -1.0, -1.0, -0.01
_MOST_DRAWS = 200


@dataclass(eq=False, repr=False, kw_only=True)
class LiveEnv(ConversationEnv[LiveDialogue]):
    """Complete a task with tools that really run and can fail, given a plan that may be flawed.

    ## Actions
    Text with one or more calls, as `name(key=value)` or JSON, or a native tool call, or a list of
    native calls. All the calls run, in order. The environment adds `finish(success, answer)`,
    `wait(seconds)` and `search_tools(query)` to the world's tools.

    ## Observations
    The first observation is the prompt: the rules, tools, request and plan. Each later one holds
    the results of an action. The agent keeps the conversation history.

    ## Start
    `reset` samples a task and a condition: a clean plan 30% of the time, no plan 10%, and a flawed
    plan 60%. `options={"task": id, "flaw": name, "severity": name, "trial": n}` selects an episode.
    With `seed=S`, it has the same faults as in `workflowbench bench --seed S`.

    ## Rewards
    -0.01 per call, or per action that makes none. The last step adds the fraction of the expected
    changes that were made, +5 for success, -1 for any unwanted change (harm), and -1 for a false
    claim of success.

    ## Ending
    The episode terminates on `finish` for the last request, on a call beyond the budget, or on the
    fourth unreadable reply. It is never truncated.

    ## Info
    `is_success`, `searches` and `unreadable`. The last step adds `progress`, `harm`, `claimed`,
    `calls`, `oracle_calls`, `differences`, `task`, `condition`, `severity` and `trial`.

    ## Arguments
    - `world`: "office", "bfcl:PATH", a world file, "module:attribute" or a `World`.
    - `flaw`, `severity`: a name or a list; all by default. `flaw` also takes "clean" and "no_plan".
    - `split`: "train", "validation" or "test"; "train" by default, if the world has such tasks.
    - `fault_rate`: one probability for every fault.
    - `fault_rates`: probabilities by fault name, which override `fault_rate`.
    - `protocol`: "text", or "native" to leave the tool list out of the prompt; see `tools`.
    - `reason_first`: whether the prompt asks for reasoning before each call.
    - `render_mode`: "ansi" renders the conversation so far.
    """

    world: WorldSource = OFFICE
    flaw: Flaws = None
    severity: Names = None
    split: str | None = None
    fault_rate: float | None = None
    fault_rates: Mapping[str, float] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        examples = [Call(FINISH, {"success": False}), Call(SEARCH, {"query": "orders"})]
        self.action_space = AnyText(list(map(str, examples)))
        self._conditions = conditions_among(self.flaw, self.severity)
        self._rates = rates_of(self.fault_rate, self.fault_rates)
        self._world = load_world(self.world)
        self._split = self.split or ("train" if self._world.task_count("train") else "test")
        check_choice("split", self._split, SPLITS)
        if not self._world.task_count(self._split):
            raise WorkflowBenchError(f"{self._world.name} has no {self._split} tasks")
        self._plans = functools.lru_cache(maxsize=256)(self._prepared)
        self._trial = -1

    def _prepared(self, task_id: str) -> FlawedPlans:
        return FlawedPlans(Reference(self._world, self._world.find_task(task_id)))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        super().reset(seed=seed)
        self.close()
        if options:
            task, self._condition, self._trial = requested_episode(
                options, [*conditions_among(None, None), *self._conditions]
            )
        else:
            task, self._condition = self._drawn()
            self._trial = 0 if seed is not None else self._trial + 1
        plans = self._plans(task)
        if (steps := plans.steps_for(self._condition)) is None:
            raise WorkflowBenchError(f"{self._condition} does not apply to the task {task}")
        seed_text = f"{self.np_random_seed} {self._trial}"
        episode = LiveEpisode(plans.reference, steps, self._rates, seed_text)
        self._current = LiveDialogue(episode, self.protocol, self.reason_first)
        return self._current.opening, self._info()

    def _drawn(self) -> tuple[str, Condition]:
        weights = condition_weights(self._conditions)
        chances = [weight / sum(weights) for weight in weights]
        for _ in range(_MOST_DRAWS):
            condition = self._conditions[self.np_random.choice(len(chances), p=chances)]
            index = int(self.np_random.integers(self._world.task_count(self._split)))
            task = self._world.task_at(self._split, index).id
            if self._plans(task).steps_for(condition) is not None:
                return task, condition
        raise WorkflowBenchError(f"the flaws asked for fit none of {_MOST_DRAWS} tasks drawn")

    def step(self, action: Any) -> tuple[str, float, bool, bool, dict[str, Any]]:
        dialogue = self.dialogue
        episode, calls = dialogue.episode, dialogue.episode.calls
        if isinstance(action, str) or action in ([], ()):
            results = [dialogue.say(action or "")]
        else:
            first, *rest = map(
                native_parts, action if isinstance(action, list | tuple) else [action]
            )
            results = [dialogue.call(*first)]
            results += (dialogue.call(*call) for call in rest if not dialogue.ended)
        reward = _REPLY * max(1, episode.calls - calls)
        if grade := episode.grade:
            reward += grade.progress + _SUCCESS * episode.success + _HARM * bool(grade.harm)
            reward += _FALSE_CLAIM * (bool(episode.claimed) and not episode.success)
        return "\n".join(results), reward, dialogue.ended, False, self._info()

    def _result(self) -> dict[str, Any]:
        episode = self.dialogue.episode
        assert episode.grade is not None
        return {
            "is_success": episode.success,
            "progress": float(episode.grade.progress),
            "harm": episode.grade.harm,
            "claimed": episode.claimed,
            "calls": episode.calls,
            "oracle_calls": len(episode.reference.calls),
            "differences": "\n".join(episode.grade.differences),
            "task": episode.reference.task.id,
            "condition": self._condition.name,
            "severity": self._condition.severity,
            "trial": self._trial,
        }

    @property
    def task_state(self) -> LiveState:
        """Everything that the agent has been told in this episode, as structured data."""
        return self.dialogue.episode.state()
