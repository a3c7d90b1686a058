"""The nine built-in flaws.

A flaw takes the clean plan, its task, a level from 1 to 3 and a generator that is seeded alike at
every level. It returns the edited plan, or None if it cannot apply. Each flaw here lists its
possible edits in an order that does not depend on the level and makes the first few, so they nest.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import Any, TypeVar

from workflowbench.simulator.kernel.codes import MAX_PLAN_STEPS
from workflowbench.tools.tool import Parameter, Tool
from workflowbench.workflows.plan import PlanDraft, Step, step_for
from workflowbench.workflows.routes import distractor_route_to, needless_stages
from workflowbench.workflows.task import Task

Item = TypeVar("Item")


def missing_middle(plan: PlanDraft, task: Task, level: int, rng: Random) -> PlanDraft | None:
    """Drops inner steps."""
    inner = _shuffled(range(1, len(plan.steps) - 1), rng)
    if len(inner) < level:
        return None
    for at in inner[:level]:
        plan = plan.drop(at)
    return plan


def order_flaw_swap(plan: PlanDraft, task: Task, level: int, rng: Random) -> PlanDraft | None:
    """Puts steps before those they depend on."""
    moves = [(at, fed[-1]) for at, fed in enumerate(task.plan.dependencies()) if fed]
    chosen = _shuffled(moves, rng)[:level]
    if len(chosen) < level:
        return None
    # In plan order, so that moving a step never mends the misplacing of one that depends on it.
    for at, dependency in sorted(chosen):
        plan = plan.move_before(at, dependency)
    return plan


def semantic_mismatch(plan: PlanDraft, task: Task, level: int, rng: Random) -> PlanDraft | None:
    """Swaps in the nearest look-alike."""
    swaps = []
    for at, step in enumerate(plan.steps):
        alike = [tool for tool in _off_route(task, step) if tool.gives == step.gives]
        if alike:
            swaps.append((at, _swapped(step, alike[0], task)))
    return _replacing(plan, _shuffled(swaps, rng), level)


def semantic_drift(plan: PlanDraft, task: Task, level: int, rng: Random) -> PlanDraft | None:
    """Leaves the route ever earlier, for the steps that lead to a neighbouring goal."""
    route = [task.tool(step.tool) for step in plan.steps]
    options = []
    for goal in _off_route(task, plan.steps[-1]):
        side_route = distractor_route_to(goal, route, task.given, task.toolbox)
        if side_route:
            options.append((side_route, needless_stages(route, side_route)[::-1][:3]))
    if not options:
        return None
    side_route, abandoned = max(options, key=lambda option: len(option[1]))
    if len(abandoned) < level or len(route) + len(side_route) > MAX_PLAN_STEPS:
        return None
    for tool in side_route:
        plan = plan.insert_after(len(route) - 1, step_for(tool, task.values))
    for at in abandoned[:level]:
        plan = plan.drop(at)
    return plan


def tool_misuse(plan: PlanDraft, task: Task, level: int, rng: Random) -> PlanDraft | None:
    """Swaps in the tool least like the right one."""
    made = {step.gives for step in plan.steps}
    swaps: list[tuple[int, Step]] = []
    for at in _shuffled(range(len(plan.steps)), rng):
        step = plan.steps[at]
        used = {swap.tool for _, swap in swaps}
        unrelated = [
            t for t in _off_route(task, step) if t.gives not in made and t.name not in used
        ]
        if unrelated:
            swaps.append((at, _swapped(step, unrelated[-1], task)))
    return _replacing(plan, swaps, level)


def parameter_error(plan: PlanDraft, task: Task, level: int, rng: Random) -> PlanDraft | None:
    """Drops an argument or gives it the wrong type, so that the call is refused."""
    swaps = []
    for at, step in enumerate(plan.steps):
        broken = []
        for parameter in task.tool(step.tool).parameters:
            if parameter.name in step.arguments:
                value = step.arguments[parameter.name]
                mistyped = [value] if isinstance(value, str) else json.dumps(value)
                broken.append(replace(step, arguments={**step.arguments, parameter.name: mistyped}))
                if parameter.required:
                    broken.append(replace(step, arguments=_without(step.arguments, parameter.name)))
        broken = broken or [replace(step, inputs=_without(step.inputs, n)) for n in step.inputs]
        if broken:
            swaps.append((at, rng.choice(broken)))
    return _replacing(plan, _shuffled(swaps, rng), level)


def wrong_wiring(plan: PlanDraft, task: Task, level: int, rng: Random) -> PlanDraft | None:
    """Feeds a step another artifact that is at hand, or another well-formed value."""
    swaps = []
    for at, step in enumerate(plan.steps):
        at_hand = [*task.given, *(earlier.gives for earlier in plan.steps[:at])]
        others = [artifact for artifact in at_hand if artifact not in step.inputs]
        crossed = [
            replace(step, inputs={**step.inputs, need: rng.choice(others)})
            for need in step.inputs
            if others
        ]
        for parameter in task.tool(step.tool).parameters:
            if parameter.name in step.arguments:
                value = _another_value(parameter, step.arguments[parameter.name])
                crossed.append(replace(step, arguments={**step.arguments, parameter.name: value}))
        if crossed:
            swaps.append((at, rng.choice(crossed)))
    return _replacing(plan, _shuffled(swaps, rng), level)


def redundant_steps(plan: PlanDraft, task: Task, level: int, rng: Random) -> PlanDraft | None:
    """Repeats steps and adds needless ones: one, three or five in all."""
    additions = list(enumerate(plan.steps))
    made = [step.gives for step in plan.steps]
    kinds = {*made, *task.given}
    for tool in task.toolbox:
        if tool.gives not in kinds and {*made, *task.given}.issuperset(tool.needs):
            kinds.add(tool.gives)
            ready = max((made.index(need) for need in tool.needs if need in made), default=0)
            additions.append((ready, step_for(tool, task.values)))
    count = 2 * level - 1
    if len(additions) < count or len(made) + count > MAX_PLAN_STEPS:
        return None
    for at, step in _shuffled(additions, rng)[:count]:
        plan = plan.insert_after(at, step)
    return plan


def missing_validation(plan: PlanDraft, task: Task, level: int, rng: Random) -> PlanDraft | None:
    """Drops the checks after unreliable tools."""
    swaps = [(at, replace(s, validate=False)) for at, s in enumerate(plan.steps) if s.validate]
    return _replacing(plan, _shuffled(swaps, rng), level)


def _shuffled(items: Sequence[Item], rng: Random) -> list[Item]:
    return rng.sample(items, len(items))


def _replacing(plan: PlanDraft, swaps: Sequence[tuple[int, Step]], count: int) -> PlanDraft | None:
    if len(swaps) < count:
        return None
    for at, step in swaps[:count]:
        plan = plan.replace(at, step)
    return plan


def _off_route(task: Task, step: Step) -> list[Tool]:
    """The tools that serve no stage, those most like the step's tool first."""
    similarity = task.likeness[task.slots[step.tool]]
    tools = [tool for tool in task.toolbox if tool.capability not in task.stages]
    return sorted(tools, key=lambda tool: (-similarity[task.slots[tool.name]], tool.name))


def _swapped(step: Step, tool: Tool, task: Task) -> Step:
    return replace(step_for(tool, task.values), validate=step.validate)


def _without(mapping: Any, name: str) -> dict[str, Any]:
    return {key: value for key, value in mapping.items() if key != name}


def _another_value(parameter: Parameter, value: Any) -> Any:
    for example in parameter.examples:
        if json.dumps(example) != json.dumps(value) and example != value:
            return example
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return value * 2 if value else 1
    if isinstance(value, str):
        return f"{value}_old"
    if isinstance(value, dict):
        return {} if value else {"default": True}
    return value[:-1] if value else ["all"]
