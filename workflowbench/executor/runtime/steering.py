"""Running a workflow by an agent's actions, with real tools standing in for the world."""

import asyncio
import operator
from collections import Counter

from workflowbench.errors import WorkflowBenchError
from workflowbench.executor.definition.spec import WorkflowSpec
from workflowbench.executor.definition.values import is_json, is_same
from workflowbench.executor.runtime.rules import together
from workflowbench.executor.runtime.run import WorkflowRun
from workflowbench.executor.runtime.state_adapter import StateAdapter
from workflowbench.executor.runtime.validating import has_validator
from workflowbench.executor.toolset.failures import describe
from workflowbench.simulator.agent import Agent
from workflowbench.simulator.kernel import agent_state as notes
from workflowbench.simulator.kernel.codes import (
    MAX_PLAN_STEPS,
    ActionType,
    Outcome,
    action_index,
    action_parts,
)
from workflowbench.simulator.kernel.layout import NONE, UNKNOWN, Array
from workflowbench.simulator.state import TaskState

MAX_SLOTS = 64


class Steering:
    """Lets an agent choose among the actions that are safe in a run, and masks the others."""

    def __init__(self, spec: WorkflowSpec, agent: Agent) -> None:
        if not isinstance(agent, Agent):
            raise WorkflowBenchError(
                f"{agent!r:.60} is not an agent; load one with workflowbench.load_agent"
            )
        tools = sum(len(step.tools) for step in spec.steps.values())
        if len(spec.steps) > MAX_PLAN_STEPS or tools > MAX_SLOTS:
            raise WorkflowBenchError(
                f"an agent steers up to {MAX_PLAN_STEPS} steps with {MAX_SLOTS} tools and "
                f"fallbacks, and this has {len(spec.steps)} with {tools}; run it without one"
            )
        self._agent = agent
        self._adapter: StateAdapter | None = None
        self._verdicts: list[tuple[int, bool]] = []
        self._rechecks: Counter[str] = Counter()

    def state(self) -> TaskState | None:
        return self._adapter.state() if self._adapter else None

    async def steer(self, run: WorkflowRun) -> None:
        self._run = run
        self._adapter = adapter = StateAdapter(run)
        if reset := getattr(self._agent, "reset", None):
            reset(0)
        while self._has_work():
            if adapter.agent_state["steps"] >= adapter.agent_state["budget"]:
                run.notes.append(f"the agent used up its {adapter.agent_state['budget']} steps")
                return
            observation, mask = adapter.observe()
            for action in mask.nonzero()[0].tolist():
                mask[action] = self._is_safe(adapter, action)
            action = self._choose(observation, mask.copy())
            await self._take(adapter, action, bool(mask[action]))
            await asyncio.sleep(0)  # a wasted step awaits nothing, and must not block cancelling
        with adapter.step(action_index(ActionType.FINISH, adapter.width), ActionType.FINISH):
            notes.note_event(adapter.agent_state, NONE, int(Outcome.DONE), NONE)

    def _has_work(self) -> bool:
        """Conditions are the workflow's to decide, so they are settled here, in order."""
        run = self._run
        admitted = [
            run.is_ready(name) and bool(run.usable_tools(name)) and run.admit(name)
            for name in run.spec.steps
        ]
        return any(admitted)

    def _choose(self, observation: Array, mask: Array) -> int:
        try:
            action = operator.index(self._agent.act(observation, mask))
        except Exception as error:
            raise WorkflowBenchError(
                f"the agent failed on {len(observation)} features and {len(mask)} actions: "
                + describe(error)
            ) from error
        if not 0 <= action < len(mask):
            raise WorkflowBenchError(f"the agent chose {action}; actions are 0 to {len(mask) - 1}")
        return action

    def _is_safe(self, adapter: StateAdapter, action: int) -> bool:
        action_type, slot = action_parts(action, adapter.width)
        if action_type == ActionType.VALIDATE_OUTPUT and slot is not None:
            name = adapter.slots[slot][0]
            return bool(adapter.agent_state["suspect"][adapter.kinds[name]]) and self._can_recheck(
                name
            )
        slots = _slots_of(adapter, action)
        return bool(slots) and all(self._can_call(*adapter.slots[slot]) for slot in slots)

    def _can_call(self, name: str, tool: str) -> bool:
        return self._run.is_ready(name) and self._run.has_tries(name, tool)

    def _can_recheck(self, name: str) -> bool:
        run, history = self._run, self._run.journal[name]
        if history.settled != "done" or history.tool not in run.usable_tools(name):
            return False
        tries = max(self._rechecks[name], run.efforts[name].spent[history.tool])
        affected = [name, *run.spec.downstream(name)]
        return (
            tries < run.spec.steps[name].retries
            and history.has_value
            and is_json(history.value)
            and not run.is_effect(name, history.tool)
            and not any(run.journal[step].is_irreversible for step in affected)
        )

    async def _take(self, adapter: StateAdapter, action: int, is_allowed: bool) -> None:
        action_type, slot = action_parts(action, adapter.width)
        slots = _slots_of(adapter, action) if is_allowed else []
        with adapter.step(action, action_type):
            if not is_allowed:
                named = NONE if slot is None else slot
                notes.note_event(adapter.agent_state, named, int(Outcome.NOT_ALLOWED), NONE)
            elif action_type == ActionType.VALIDATE_OUTPUT and slot is not None:
                await self._recheck(adapter, slot)
            elif action_type == ActionType.RECOVER_ERROR:
                await self._run.renew(*adapter.slots[slots[0]])
                notes.note_renewal(adapter.agent_state, slots[0])
            elif action_type == ActionType.PARALLEL_EXECUTE:
                await together(self._call(adapter, each) for each in slots)
            else:
                for each in slots:  # a branch's second tool runs only if it is still needed
                    if self._can_call(*adapter.slots[each]) and not self._verdicts:
                        await self._call(adapter, each)
        for judged, is_right in self._verdicts:
            adapter.record_verdict(judged, is_right)
        self._verdicts.clear()

    async def _call(self, adapter: StateAdapter, slot: int) -> None:
        run, (name, tool) = self._run, adapter.slots[slot]
        outcome = await run.attempt(name, tool)
        if outcome in (Outcome.DELIVERED, Outcome.INVALID):
            adapter.record_call(slot, Outcome.DELIVERED)
            validated = has_validator(run.spec.steps[name], run.toolset.tools[tool])
            if validated or outcome == Outcome.INVALID:
                self._verdicts.append((slot, outcome == Outcome.DELIVERED))
        elif outcome is not None:
            adapter.record_call(slot, outcome)

    async def _recheck(self, adapter: StateAdapter, slot: int) -> None:
        """Judge an output that has no validator by making it again, from its doubtful sources."""
        run, target = self._run, adapter.slots[slot][0]
        for name in run.spec.steps:
            is_behind = name == target or target in run.spec.downstream(name)
            is_open = adapter.agent_state["verdict"][adapter.kinds[name]] == UNKNOWN
            if is_behind and is_open and self._can_recheck(name):
                first, tool = run.journal[name].value, run.journal[name].tool
                maker = adapter.slots.index((name, tool))
                self._rechecks[name] += 1
                outcome = await run.attempt(name, tool)
                if outcome != Outcome.DELIVERED:
                    told = Outcome.NOT_ALLOWED if outcome is None else outcome
                    notes.note_event(adapter.agent_state, maker, int(told), NONE)
                    return
                if not is_same(first, run.journal[name].value):
                    notes.note_verdict(adapter.agent_state, maker, False)
                    adapter.record_call(maker, Outcome.DELIVERED)
                    return
        notes.note_verdict(adapter.agent_state, slot, True)


def _slots_of(adapter: StateAdapter, action: int) -> list[int]:
    """The tools that an allowed action would call or renew."""
    action_type, slot = action_parts(action, adapter.width)
    agent_state = adapter.agent_state
    planned = agent_state["plan_slot"][: agent_state["plan_length"]].tolist()
    if action_type == ActionType.INVOKE_TOOL and slot is not None:
        return [slot]
    if action_type == ActionType.RETRY_TOOL:
        return [int(agent_state["retry_slot"])]
    if action_type == ActionType.RECOVER_ERROR:
        return [int(agent_state["recover_slot"])]
    if action_type == ActionType.PARALLEL_EXECUTE:
        return [slot for step, slot in enumerate(planned) if int(agent_state["batch"]) >> step & 1]
    if action_type == ActionType.CONDITIONAL_BRANCH:
        first = planned[agent_state["next_step"]]
        return [first, int(agent_state["neighbour"][first])]
    return []
