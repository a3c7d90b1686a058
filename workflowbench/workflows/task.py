"""A task, and what makes a call or a plan right for it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from workflowbench.errors import WorkflowBenchError, unknown_name
from workflowbench.simulator.kernel.codes import MAX_PLAN_STEPS, Arguments
from workflowbench.tools.tool import Tool
from workflowbench.workflows.plan import Step, Workflow

TASK_TYPES = (
    "basic_task",
    "simple_task",
    "data_pipeline",
    "api_integration",
    "multi_stage_pipeline",
)
DIFFICULTIES = ("easy", "medium", "hard")
REWORDED = "reworded"  # the built-in test tasks, with other wordings and reliabilities
SPLITS = ("train", "validation", "test", REWORDED)


@dataclass(frozen=True)
class Task:
    """A request with its toolbox and its solution. Agents see only a `TaskState`, never this.

    Each step of the clean plan is a *stage*: an artifact that the goals depend on. That artifact is
    right only if the step's tool or an alternative made it, from right inputs and with the step's
    arguments.

    Attributes:
        id: A unique name, from which the task's random draws are seeded.
        request: The task in words.
        given: The artifacts that the agent starts with.
        goals: The artifacts that the agent must hold when it finishes.
        plan: The clean plan, which solves the task.
        toolbox: The tools that the agent can call, in the order of the slots.
        relevance: Each tool's cosine similarity to the request, in thousandths.
        likeness: The cosine similarity of each pair of tools, in thousandths.
        budget: The most steps that an episode may take.
        fault_rate: The probability that a call to a tool of reliability 0.9 meets a fault.
        task_type: The shape of its plan, such as "data_pipeline".
        difficulty: "easy", "medium" or "hard".
        domain: The domain of the plan's last tool.
        unseen_domain: Whether it uses a domain that no training task does.
        clauses: The separate things that the request asks for.
        reworded_from: In the split `reworded`, the id of the test task that it rewords.
    """

    id: str
    request: str
    given: tuple[str, ...]
    goals: tuple[str, ...]
    plan: Workflow
    toolbox: tuple[Tool, ...]
    relevance: tuple[int, ...]
    likeness: tuple[tuple[int, ...], ...]
    budget: int
    fault_rate: float
    task_type: str
    difficulty: str
    domain: str
    unseen_domain: bool = False
    clauses: tuple[str, ...] = ()
    reworded_from: str | None = None

    @cached_property
    def slots(self) -> Mapping[str, int]:
        """Each tool's index in the toolbox, by name."""
        return {tool.name: slot for slot, tool in enumerate(self.toolbox)}

    @cached_property
    def stages(self) -> Mapping[str, int]:
        """The index in the clean plan of each capability that the task needs."""
        return {self.tool(step.tool).capability: at for at, step in enumerate(self.plan.steps)}

    @cached_property
    def values(self) -> Mapping[str, Any]:
        """The literal arguments that the request states."""
        return {name: value for step in self.plan.steps for name, value in step.arguments.items()}

    def tool(self, name: str) -> Tool:
        """Return the toolbox's tool of this name."""
        if name not in self.slots:
            raise unknown_name(f"tool in the toolbox of {self.id}", name, self.slots)
        return self.toolbox[self.slots[name]]


def malformed_reason(tool: Tool, step: Step) -> str | None:
    """Why the tool's schema refuses this call, or None if it does not."""
    parameters = {parameter.name: parameter for parameter in tool.parameters}
    for name in (*tool.needs, *(p.name for p in tool.parameters if p.required)):
        if name not in (step.inputs if name in tool.needs else step.arguments):
            return f"the argument {name!r} is missing"
    for name in step.inputs:
        if name not in tool.needs:
            return f"there is no input {name!r}"
    for name, value in step.arguments.items():
        if name not in parameters:
            return f"there is no argument {name!r}"
        if not parameters[name].admits(value):
            return f"the argument {name!r} must be of type {parameters[name].type}"
    return None


def judge_arguments(task: Task, step: Step) -> Arguments:
    """Check a call against its tool's schema, and then against what the task asks for."""
    tool = task.tool(step.tool)
    if malformed_reason(tool, step):
        return Arguments.MALFORMED
    if any(need != artifact for need, artifact in step.inputs.items()):
        return Arguments.WRONG
    if tool.capability in task.stages:
        asked = task.plan.steps[task.stages[tool.capability]].arguments
        if any(_plain(step.arguments.get(name)) != _plain(asked[name]) for name in asked):
            return Arguments.WRONG
    return Arguments.RIGHT


def _plain(value: Any) -> Any:
    return [_plain(part) for part in value] if isinstance(value, list | tuple) else value


def check_task(task: Task) -> None:
    """Raise unless the clean plan does the task, with no step to spare."""
    if problem := _first_problem(task):
        raise WorkflowBenchError(f"task {task.id}: {problem}")


def _first_problem(task: Task) -> str | None:
    steps = task.plan.steps
    if not 0 < len(steps) <= MAX_PLAN_STEPS:
        return f"its plan has {len(steps)} steps, and the limits are 1 and {MAX_PLAN_STEPS}"
    if len(task.slots) < len(task.toolbox):
        return "two tools of its toolbox have one name"
    if len(task.stages) < len(steps):
        return "two steps of its plan have one capability"
    held = set(task.given)
    for step in steps:
        tool = task.tool(step.tool)
        if judge_arguments(task, step) != Arguments.RIGHT:
            return f"{tool.name}: {malformed_reason(tool, step) or 'it is fed the wrong artifact'}"
        if lacking := [need for need in tool.needs if need not in held]:
            return f"{tool.name} needs {lacking[0]}, which nothing before it gives"
        if tool.gives in held:
            return f"{tool.name} gives {tool.gives}, which is already there"
        held.add(tool.gives)
    made = [step.gives for step in steps]
    if unmet := [goal for goal in task.goals if goal not in made]:
        return f"no step gives the goal {unmet[0]}"
    used = {*task.goals, *(need for step in steps for need in step.inputs)}
    if idle := [artifact for artifact in made if artifact not in used]:
        return f"{idle[0]} is neither a goal nor needed for one"
    for tool in task.toolbox:
        if tool.capability in task.stages:
            planned = task.tool(steps[task.stages[tool.capability]].tool)
            if (set(tool.needs), tool.gives) != (set(planned.needs), planned.gives):
                return f"the alternatives {tool.name} and {planned.name} need or give differently"
    if task.budget <= len(steps):
        return f"a budget of {task.budget} is too small for {len(steps)} steps and finishing"
    return None


@dataclass(frozen=True)
class Difficulty:
    look_alikes: int  # how many look-alikes of needed tools the toolbox holds, at most
    fault_rate: float
    steps_a_stage: float

    def budget(self, stages: int) -> int:
        return int(self.steps_a_stage * stages) + 4


LEVELS = {
    "easy": Difficulty(look_alikes=1, fault_rate=0.15, steps_a_stage=3),
    "medium": Difficulty(look_alikes=3, fault_rate=0.25, steps_a_stage=2.5),
    "hard": Difficulty(look_alikes=5, fault_rate=0.35, steps_a_stage=2.25),
}

# The fewest and most stages of each type of task, at each difficulty.
STAGES = {
    "basic_task": {"easy": (1, 1), "medium": (1, 1), "hard": (1, 1)},
    "simple_task": {"easy": (2, 2), "medium": (2, 3), "hard": (3, 3)},
    "data_pipeline": {"easy": (4, 4), "medium": (5, 5), "hard": (5, 6)},
    "api_integration": {"easy": (4, 4), "medium": (5, 5), "hard": (5, 6)},
    "multi_stage_pipeline": {"easy": (6, 6), "medium": (6, 7), "hard": (7, 8)},
}
