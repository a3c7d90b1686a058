"""Running a workflow by an agent's actions, with real tools standing in for the world."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from workflowbench.concurrency import together
from workflowbench.errors import WorkflowBenchError
from workflowbench.executor.definition.checking import has_validator
from workflowbench.executor.definition.spec import WorkflowSpec
from workflowbench.executor.definition.values import is_json, is_same
from workflowbench.executor.runtime.run import WorkflowRun
from workflowbench.executor.runtime.showing import ShownRun
from workflowbench.simulator.agent import Agent
from workflowbench.simulator.kernel import agent_state as notes
from workflowbench.simulator.kernel import codes, layout
from workflowbench.simulator.kernel.codes import ActionType, Outcome, action_index, action_parts
from workflowbench.simulator.kernel.derived_state import refresh
from workflowbench.simulator.kernel.encoding import describe_tools, encode
from workflowbench.simulator.kernel.features import observation_size
from workflowbench.simulator.kernel.layout import NONE, UNKNOWN, WRONG, Array
from workflowbench.simulator.state import Event, TaskState, read_events, read_state
from workflowbench.simulator.tasks.packed_tasks import kinds_of, pack_agent_state, pack_plan
from workflowbench.tools.tool import ERROR_CODES, Tool
from workflowbench.workflows.plan import Step, Workflow
from workflowbench.workflows.task import LEVELS, Task
from workflowbench.workflows.toolbox import DEFAULT_TOOLBOX_SIZE

# The workflow's author vouches for its tools, so each is told as a good match for the request,
# the fallbacks a little less so, in thousandths.
_RELEVANCE, _LESS_A_FALLBACK, _SIMILARITY = 550, 10, 850
_LEVEL = "easy"
# No real failure takes the executor's results with it, so there is no such risk to tell of.
_RISKS = tuple(code for code in ERROR_CODES if code != "crashed")
MAX_SLOTS = 64


class StateAdapter:
    """Keeps the simulator's agent state up from a real run. Each tool of each step has a slot."""

    def __init__(self, run: WorkflowRun) -> None:
        self._run = run
        self.slots = [(name, tool) for name, step in run.spec.steps.items() for tool in step.tools]
        self.width = max(DEFAULT_TOOLBOX_SIZE, len(self.slots))
        self.task = task = _task_of(run, self.slots)
        self.kinds = kinds_of(task)
        record = layout.agent_state_type(layout.capacity_for(self.width))
        self.agent_states = np.zeros(1, record)
        self.agent_state = agent_state = self.agent_states[0]
        self._trace: list[Event] = []
        pack_agent_state(task, self.width, agent_state)
        agent_state["risk"] *= task.fault_rate
        rows = np.array(pack_plan(task, task.plan), layout.PLAN_STEP)
        notes.note_plan(agent_state, rows, 0, len(rows))
        describe_tools(agent_state)
        for slot, tool in enumerate(task.toolbox):  # the wiring is known, and was checked
            for place, need in enumerate(tool.needs):
                notes.note_need(agent_state, slot, place, self.kinds[need])
            notes.note_all_needs_known(agent_state, slot)
            agent_state["checked"][slot] = 1

    @contextmanager
    def step(self, action: int, action_type: ActionType) -> Iterator[None]:
        notes.begin_step(self.agent_state, int(action_type))
        try:
            yield
        finally:
            number, table = int(self.agent_state["steps"]), self.agent_state["events"].tobytes()
            self._trace += read_events(self.task, self.width, number, action, table)

    def record_call(self, slot: int, outcome: Outcome) -> None:
        held = self.agent_state["held"].copy()
        notes.note_call(self.agent_state, slot, int(outcome), NONE)
        if outcome == Outcome.CRASHED:
            self.agent_state["held"] = held

    def record_verdict(self, slot: int, is_right: bool) -> None:
        """Validators run after every call, so the agent is not charged for this step."""
        self.agent_state["budget"] += 1
        validate = ActionType.VALIDATE_OUTPUT
        with self.step(action_index(validate, self.width, slot), validate):
            notes.note_verdict(self.agent_state, slot, is_right)

    def observe(self) -> tuple[Array, Array]:
        """The observation, and the mask as the simulator would have it."""
        self._match_artifacts()
        self._match_tools()
        refresh(self.agent_state)
        observation = np.empty(observation_size(self.width), np.float32)
        mask = np.empty(codes.action_count(self.width), np.int8)
        encode(self.agent_state, observation, mask)
        return observation, mask

    def _match_artifacts(self) -> None:
        """Steps are also settled, and unsettled, without a call: by a condition, or a resume."""
        agent_state, events = self.agent_state, self.agent_state["events"].copy()
        for name, kind in self.kinds.items():
            history, is_wrong = self._run.journal[name], agent_state["verdict"][kind] == WRONG
            if history.settled and (is_wrong or not agent_state["held"][kind]):
                tools = self._run.spec.steps[name].tools
                maker = history.tool if history.tool in tools else tools[0]
                agent_state["events"][0, 0] = 0
                self.record_call(self.slots.index((name, maker)), Outcome.DELIVERED)
            elif not history.settled and (
                not is_wrong or agent_state["effect"][agent_state["maker"][kind]]
            ):
                agent_state["held"][kind] = 0
        agent_state["events"] = events
        agent_state["saved_serial"] = agent_state["serial"] * agent_state["held"]  # all is kept

    def _match_tools(self) -> None:
        """An outage counts while a step has a tool with fewer; being out of tries, for good."""
        run, agent_state = self._run, self.agent_state
        for slot, (name, tool) in enumerate(self.slots):
            usable, outages = run.usable_tools(name), run.efforts[name].outages
            is_down = tool not in usable or outages[tool] > min(outages[each] for each in usable)
            agent_state["down"][slot] = is_down
            if is_down or not run.is_ready(name):
                agent_state["failed_at"][slot] = agent_state["expired_at"][slot] = 0
            if not agent_state["failed_at"][slot]:
                agent_state["throttled_until"][slot] = 0

    def state(self) -> TaskState:
        self.observe()
        return read_state(self.task, self.task.plan, self.agent_state, self._trace)


def _task_of(run: WorkflowRun, slots: list[tuple[str, str]]) -> Task:
    spec, uses = run.spec, Counter(tool for _, tool in slots)
    toolbox = {
        (name, tool): Tool(
            name=tool if uses[tool] == 1 else f"{tool}[{name}]",
            description=run.toolset.tools[tool].description,
            gives=name,
            needs=spec.needs[name][-layout.MAX_NEEDS :],  # the plan and the mask know of the rest
            capability=name,
            side_effect=run.is_effect(name, tool),
            error_codes=_RISKS,
        )
        for name, tool in slots
    }
    plan = tuple(
        Step(
            tool=toolbox[name, step.tool].name,
            gives=name,
            inputs={need: need for need in spec.needs[name]},
            validate=has_validator(step, run.toolset.tools[step.tool]),
        )
        for name, step in spec.steps.items()
    )
    needed = {need for needs in spec.needs.values() for need in needs}
    ranks = [spec.steps[name].tools.index(tool) for name, tool in slots]
    return Task(
        id=spec.name,
        request=spec.request,
        given=tuple(spec.given),
        goals=tuple(name for name in spec.steps if name not in needed),
        plan=Workflow(plan),
        toolbox=tuple(toolbox.values()),
        relevance=tuple(_RELEVANCE - _LESS_A_FALLBACK * rank for rank in ranks),
        likeness=tuple(
            tuple(1000 if one == other else _SIMILARITY * (one[0] == other[0]) for other in slots)
            for one in slots
        ),
        # Room for every try, each with a renewal or a second opinion, and for finishing.
        budget=sum(3 * (spec.steps[name].retries + 1) for name, _ in slots) + 1,
        fault_rate=LEVELS[_LEVEL].fault_rate,
        task_type="real",
        difficulty=_LEVEL,
        domain="custom",
    )


class Steering:
    """Lets an agent choose among the actions that are safe in a run, and masks the others."""

    def __init__(self, spec: WorkflowSpec, agent: Agent) -> None:
        if not isinstance(agent, Agent):
            raise WorkflowBenchError(
                f"{agent!r:.60} is not an agent; load one with workflowbench.load_agent"
            )
        tools = sum(len(step.tools) for step in spec.steps.values())
        if len(spec.steps) > codes.MAX_PLAN_STEPS or tools > MAX_SLOTS:
            raise WorkflowBenchError(
                f"an agent steers up to {codes.MAX_PLAN_STEPS} steps with {MAX_SLOTS} tools and "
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
        shown = ShownRun(self._agent, adapter.task, adapter.agent_states, adapter.state)
        if reset := getattr(self._agent, "reset", None):
            reset(0)
        while self._has_work():
            if adapter.agent_state["steps"] >= adapter.agent_state["budget"]:
                run.notes.append(f"the agent used up its {adapter.agent_state['budget']} steps")
                return
            observation, mask = adapter.observe()
            for action in mask.nonzero()[0].tolist():
                mask[action] = self._is_safe(adapter, action)
            action = shown.choose(observation, mask)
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

    def _is_safe(self, adapter: StateAdapter, action: int) -> bool:
        action_type, slot = action_parts(action, adapter.width)
        if action_type == ActionType.VALIDATE_OUTPUT and slot is not None:
            name = adapter.slots[slot][0]
            is_suspect = bool(adapter.agent_state["suspect"][adapter.kinds[name]])
            return is_suspect and self._can_recheck(name)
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
