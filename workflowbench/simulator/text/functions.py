"""Tools and actions as functions with JSON schemas, and a call's arguments as a plan's step.

What a tool needs is learnt by checking or by calling, so its schema names its literal parameters
and leaves its inputs open.
"""

import contextlib
import math
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from workflowbench.documents import parse_json
from workflowbench.simulator.kernel.codes import ActionType, Fault, action_parts
from workflowbench.simulator.kernel.layout import AgentState
from workflowbench.simulator.simulation import Simulation
from workflowbench.simulator.text.calls import Call, as_mapping
from workflowbench.tools.tool import Tool
from workflowbench.workflows.plan import Step, step_for
from workflowbench.workflows.task import Task

INPUTS = "inputs"
INVOKE = "invoke_tool"
SEARCH = "search_tools"
FINISH = "finish"

_NATIVE_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


@dataclass(frozen=True)
class Function:
    """Something that an agent can call. `parameters` is a JSON schema."""

    name: str
    description: str
    parameters: Mapping[str, Any]

    def for_openai(self) -> dict[str, Any]:
        return {"type": "function", "function": dict(vars(self))}


def _schema(properties: Mapping[str, Any], required: list[str]) -> dict[str, Any]:
    return {"type": "object", "properties": dict(properties), "required": required}


def _action(name: str, description: str, **parameters: str) -> Function:
    properties = {key: {"type": kind} for key, kind in parameters.items()}
    return Function(name, description, _schema(properties, list(parameters)))


ACTIONS = {
    action.name: action
    for action in (
        _action(INVOKE, "Calls any tool by its name.", tool="string", arguments="object"),
        _action("validate_output", "Tells whether a tool's output is right.", tool="string"),
        _action("check_dependencies", "Tells which inputs a tool needs.", tool="string"),
        _action(
            "retry_tool", "Waits, then repeats the last failed call without repeating its effect."
        ),
        _action("recover_error", "Renews the session of the tool that last failed."),
        _action("create_checkpoint", "Saves your artifacts, in case of a crash."),
        _action("restore_checkpoint", "Brings back the saved artifacts."),
        _action("parallel_execute", "Runs the plan's next independent steps together."),
        _action(
            "conditional_branch",
            "Runs the plan's next step and, if it fails, the most similar tool.",
        ),
        _action(FINISH, "Hands in the goal artifacts and ends the task."),
        _action(SEARCH, "Finds tools by what they do.", query="string"),
    )
}


def is_called_directly(tool: Tool) -> bool:
    """Whether the tool's name can be a function's. Any other is called through `invoke_tool`."""
    return tool.name not in ACTIONS and _NATIVE_NAME.fullmatch(tool.name) is not None


def reliabilities(task: Task, agent_state: AgentState) -> dict[str, float]:
    """Return each tool's probability that a call meets no fault, from its stated risks.

    An outage strikes only a tool that has an alternative, and which of the tools that give one
    artifact are alternatives is for the agent to work out. So it counts for all of them.
    """
    givers = Counter(tool.gives for tool in task.toolbox)
    return {
        tool.name: math.prod(
            1 - risk
            for fault, risk in enumerate(risks)
            if fault != Fault.UNAVAILABLE or givers[tool.gives] > 1
        )
        for tool, risks in zip(task.toolbox, agent_state["risk"].tolist(), strict=False)
    }


def traits(tool: Tool, reliability: float) -> str:
    """What is said of a tool beside its description."""
    stated = min(reliability, 0.99) if reliability < 1 else 1  # never rounded up to certainty
    return f"{stated:.0%} reliable{', irreversible' if tool.side_effect else ''}"


def function_of(tool: Tool, reliability: float) -> Function:
    properties: dict[str, Any] = {
        INPUTS: {
            "type": "object",
            "description": "Each input's name, with the name of the artifact to feed it.",
            "additionalProperties": {"type": "string"},
        }
    }
    for parameter in tool.parameters:
        items: dict[str, Any] = {"items": {}} if parameter.type == "array" else {}
        described = {"description": parameter.description} if parameter.description else {}
        properties[parameter.name] = {"type": parameter.type, **described, **items}
    required = [parameter.name for parameter in tool.parameters if parameter.required]
    schema = _schema(properties, required) | {"additionalProperties": {"type": "string"}}
    description = f"{tool.description} Gives {tool.gives}; {traits(tool, reliability)}."
    return Function(tool.name, description, schema)


def strict_schema(schema: Mapping[str, Any]) -> dict[str, Any]:
    """The schema as strict function calling asks: objects are closed, and every property is
    required, an optional one by admitting null."""
    strict = {key: part for key, part in schema.items() if key != "default"}
    if "items" in schema:
        strict["items"] = strict_schema(schema["items"])
    if "anyOf" in schema:
        strict["anyOf"] = list(map(strict_schema, schema["anyOf"]))
    if "$defs" in schema:
        strict["$defs"] = {name: strict_schema(part) for name, part in schema["$defs"].items()}
    if schema.get("type") == "object":
        required = schema.get("required", ())
        strict["properties"] = {
            name: strict_schema(part) if name in required else _or_null(strict_schema(part))
            for name, part in schema.get("properties", {}).items()
        }
        strict |= {"required": list(strict["properties"]), "additionalProperties": False}
    return strict


def _or_null(schema: dict[str, Any]) -> dict[str, Any]:
    if {"type": "null"} in schema.get("anyOf", ()):
        return schema
    about = {"description": schema.pop("description")} if "description" in schema else {}
    return {"anyOf": [*schema.get("anyOf", [schema]), {"type": "null"}], **about}


def is_strict(schema: Mapping[str, Any]) -> bool:
    """Whether the schema is already as `strict_schema` makes it."""
    try:
        return strict_schema(schema) == schema
    except (AttributeError, TypeError):  # a part of it is `true`, or a list of schemas
        return False


def strict_function(function: Function) -> Function:
    """Return a simulated tool or an action in the form that strict function calling asks for.

    That form has no object or list of unstated contents, and naming a tool's inputs would give away
    what it needs. So such an argument is written as JSON in a string, which `decoded` reads.
    """
    properties = dict(function.parameters["properties"])
    for name in _free_form(function):
        said = properties[name].get("description", "")
        form = f"A JSON {properties[name]['type']}, written in a string."
        properties[name] = {"type": "string", "description": f"{said} {form}".lstrip()}
    schema = strict_schema({**function.parameters, "properties": properties})
    return Function(function.name, function.description, schema)


def decoded(function: Function, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return the arguments of a call to `strict_function(function)`, as `function` takes them."""
    found = dict(arguments)
    for name in _free_form(function):
        if isinstance(found.get(name), str):
            with contextlib.suppress(ValueError):  # the tool refuses it, as any other bad argument
                found[name] = parse_json(found[name], name)
    return found


def _free_form(function: Function) -> list[str]:
    properties = function.parameters["properties"]
    return [name for name, schema in properties.items() if schema["type"] in ("object", "array")]


def step_of(tool: Tool, arguments: Mapping[str, Any]) -> Step:
    """Sort a call's arguments into inputs, which may stand under `inputs`, and literals."""
    literal = {parameter.name for parameter in tool.parameters}
    optional = {parameter.name for parameter in tool.parameters if not parameter.required}
    given = dict(arguments)
    nested = as_mapping(given.get(INPUTS) or {}) if _can_nest(tool) else None
    if nested is not None:
        given.pop(INPUTS, None)
    # Models write null for an optional parameter that they mean to leave out.
    given = {name: v for name, v in given.items() if not (v is None and name in optional)}
    inputs = {name: value for name, value in given.items() if name not in literal} | (nested or {})
    literals = {name: value for name, value in given.items() if name in literal}
    return Step(tool.name, tool.gives, inputs, literals)


def call_of(tool: Tool, step: Step, *, nested: bool = False) -> Call:
    """The call that `step_of` reads back as this step."""
    inputs = {INPUTS: dict(step.inputs)} if nested and _can_nest(tool) else step.inputs
    arguments = {**inputs, **step.arguments}
    if is_called_directly(tool):
        return Call(tool.name, arguments)
    return Call(INVOKE, {"tool": tool.name, "arguments": arguments})


def _can_nest(tool: Tool) -> bool:
    return INPUTS not in (*tool.needs, *(parameter.name for parameter in tool.parameters))


def call_for(simulation: Simulation, action: int) -> Call:
    """Return the text call that does what a discrete action does.

    It has the plan's arguments where the action would, and else the right ones. Those come from
    the hidden task, so this is for demonstrations, and never for an agent that is scored.
    """
    task = simulation.task
    action_type, slot = action_parts(int(action), simulation.packed.width)
    if slot is None:
        return Call(action_type.name.lower())
    tool = task.toolbox[slot]
    if action_type != ActionType.INVOKE_TOOL:
        return Call(action_type.name.lower(), {"tool": tool.name})
    if (planned := simulation.wiring(slot)) is not None:
        return call_of(tool, simulation.plan.steps[planned])
    stage = task.stages.get(tool.capability)
    asked = {} if stage is None else task.plan.steps[stage].arguments
    return call_of(tool, step_for(tool, {**task.values, **asked}))
