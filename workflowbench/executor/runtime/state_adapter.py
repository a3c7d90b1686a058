"""The simulator's agent state, kept up from a real run. Each tool of each step has a slot."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from workflowbench.executor.runtime.run import WorkflowRun
from workflowbench.executor.runtime.validating import has_validator
from workflowbench.simulator.kernel import agent_state as notes
from workflowbench.simulator.kernel.codes import ActionType, Outcome, action_count, action_index
from workflowbench.simulator.kernel.derived_state import refresh
from workflowbench.simulator.kernel.encoding import describe_tools, encode
from workflowbench.simulator.kernel.features import observation_size
from workflowbench.simulator.kernel.layout import (
    MAX_NEEDS,
    NONE,
    PLAN_STEP,
    WRONG,
    Array,
    agent_state_type,
    capacity_for,
)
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


class StateAdapter:
    """Presents a real run to an agent. `observe` brings the agent state up to date."""

    def __init__(self, run: WorkflowRun) -> None:
        self._run = run
        self.slots = [(name, tool) for name, step in run.spec.steps.items() for tool in step.tools]
        self.width = max(DEFAULT_TOOLBOX_SIZE, len(self.slots))
        self.task = task = _task_of(run, self.slots)
        self.kinds = kinds_of(task)
        self.agent_state = agent_state = np.zeros(1, agent_state_type(capacity_for(self.width)))[0]
        self._trace: list[Event] = []
        pack_agent_state(task, self.width, agent_state)
        agent_state["risk"] *= task.fault_rate
        rows = np.array(pack_plan(task, task.plan), PLAN_STEP)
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
        mask = np.empty(action_count(self.width), np.int8)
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
        agent_state["saved_serial"] = (
            agent_state["serial"] * agent_state["held"]
        )  # every result is kept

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
            needs=spec.needs[name][-MAX_NEEDS:],  # the plan, and the mask, know of the rest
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
