"""Turning a task and its plans into the kernel's structured arrays."""

from collections import Counter, defaultdict

from workflowbench.errors import WorkflowBenchError
from workflowbench.simulator.kernel.codes import FAULTS, MAX_PLAN_STEPS
from workflowbench.simulator.kernel.draws import key_of
from workflowbench.simulator.kernel.layout import (
    ABSENT,
    FIRST_KIND,
    GIVEN,
    MAX_NEEDS,
    MAX_SIBLINGS,
    NONE,
    RIGHT,
    AgentState,
    World,
)
from workflowbench.tools.tool import Tool
from workflowbench.workflows.plan import Workflow
from workflowbench.workflows.task import Task, judge_arguments

MAX_BUDGET = 1000

# A task's fault rate is the chance that a call to a tool of this reliability meets a fault.
_TYPICAL_RELIABILITY = 0.9
_LEAD_SCALE = 4


def kinds_of(task: Task) -> dict[str, int]:
    """The number of each artifact that the toolbox gives."""
    kinds: dict[str, int] = {}
    for slot, tool in enumerate(task.toolbox):
        kinds.setdefault(tool.gives, FIRST_KIND + slot)
    return kinds


def need_kinds(task: Task, tool: Tool, kinds: dict[str, int]) -> list[int]:
    if len(tool.needs) > MAX_NEEDS:
        raise WorkflowBenchError(
            f"{tool.name} needs {len(tool.needs)} artifacts, and the limit is {MAX_NEEDS}"
        )
    return [GIVEN if need in task.given else kinds.get(need, ABSENT) for need in tool.needs]


def fault_shares(tool: Tool) -> list[float]:
    """For each fault, the multiple of the fault rate that is its chance on a call."""
    possible = {*tool.error_codes, *(() if tool.side_effect else ("corrupted",))}
    share = (1 - tool.reliability) / (1 - _TYPICAL_RELIABILITY) / max(1, len(possible))
    return [share if fault in possible else 0 for fault in FAULTS]


def pack_world(task: Task, world: World) -> None:
    """Fill a zeroed world, but for the fault rates and reward weights, which are settings."""
    if task.budget > MAX_BUDGET:
        raise WorkflowBenchError(f"task {task.id}: its budget is over the limit of {MAX_BUDGET}")
    kinds, tools = kinds_of(task), task.toolbox
    count = len(tools)
    capabilities = Counter(tool.capability for tool in tools)
    world["task_key"] = key_of(task.id)
    world["tools"], world["stages"], world["budget"] = count, len(task.plan.steps), task.budget
    world["name_key"][:count] = [key_of(tool.name) for tool in tools]
    world["gives"][:count] = [kinds[tool.gives] for tool in tools]
    world["effect"][:count] = [tool.side_effect for tool in tools]
    world["stage"][:count] = [task.stages.get(tool.capability, NONE) for tool in tools]
    world["replaceable"][:count] = [capabilities[tool.capability] > 1 for tool in tools]
    world["need_count"][:count] = [len(tool.needs) for tool in tools]
    world["needs"][:count] = [
        [*need_kinds(task, tool, kinds), *[NONE] * MAX_NEEDS][:MAX_NEEDS] for tool in tools
    ]
    world["planned"][: len(task.plan.steps)] = [task.slots[step.tool] for step in task.plan.steps]
    world["goal"][[kinds[goal] for goal in task.goals]] = 1
    world["held"][GIVEN] = RIGHT


def pack_agent_state(task: Task, width: int, agent_state: AgentState) -> None:
    """Fill a zeroed agent state with the task's opening. Its `risk` is for a fault rate of 1."""
    kinds, tools = kinds_of(task), task.toolbox
    count = len(tools)
    agent_state["width"], agent_state["tools"], agent_state["budget"] = width, count, task.budget
    agent_state["gives"][:count] = [kinds[tool.gives] for tool in tools]
    agent_state["effect"][:count] = [tool.side_effect for tool in tools]
    agent_state["risk"][:count] = [fault_shares(tool) for tool in tools]
    agent_state["relevance"][:count] = [_clipped(score / 1000) for score in task.relevance]
    agent_state["goal"][[kinds[goal] for goal in task.goals]] = 1
    agent_state["held"][GIVEN], agent_state["verdict"][GIVEN] = 1, RIGHT
    agent_state["needs"] = agent_state["informant"] = agent_state["neighbour"] = NONE
    agent_state["kind_step"] = agent_state["slot_step"] = NONE
    agent_state["mask"][:count] = agent_state["mask"][2 * width : 2 * width + count] = (
        1  # call or check
    )
    agent_state["lead"][:count] = 1
    families = defaultdict(list)
    for slot, tool in sorted(enumerate(tools), key=lambda entry: entry[1].name):
        families[tool.gives].append(slot)
    for family in families.values():
        if len(family) > 1:
            _pack_siblings(task, family, agent_state)


def _pack_siblings(task: Task, family: list[int], agent_state: AgentState) -> None:
    for rank, slot in enumerate(family):
        others = [other for other in family if other != slot]
        lead = task.relevance[slot] - max(task.relevance[other] for other in others)
        similarity = [min(1000, task.likeness[slot][other]) for other in family[:MAX_SIBLINGS]]
        agent_state["lead"][slot] = _clipped(_LEAD_SCALE * lead / 1000)
        agent_state["neighbour"][slot] = max(others, key=task.likeness[slot].__getitem__)
        agent_state["sibling_rank"][slot] = rank
        agent_state["similarity"][slot, : len(similarity)] = similarity


def _clipped(value: float) -> float:
    return max(-1.0, min(1.0, value))


def pack_plan(task: Task, plan: Workflow) -> list[tuple[int, int, bool, int]]:
    """The plan's steps as rows of `layout.PLAN_STEP`."""
    if len(plan.steps) > MAX_PLAN_STEPS:
        raise WorkflowBenchError(
            f"task {task.id}: a plan has {len(plan.steps)} steps, and the limit is {MAX_PLAN_STEPS}"
        )
    clean = set(map(id, task.plan.steps))  # known to be right, and most of any flawed plan
    rows = []
    for step, feeders in zip(plan.steps, plan.dependencies(), strict=True):
        arguments = 0 if id(step) in clean else int(judge_arguments(task, step))
        after = sum(1 << feeder for feeder in feeders)
        rows.append((after, task.slots[step.tool], step.validate, arguments))
    return rows
