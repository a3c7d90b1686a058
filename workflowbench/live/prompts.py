"""What a language model is told: the rules, the tools, the request and the plan."""

import functools
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from workflowbench.live.episode import WAIT, LiveState
from workflowbench.live.search import TextIndex
from workflowbench.live.world import LiveTool
from workflowbench.simulator.text.calls import as_json
from workflowbench.simulator.text.functions import FINISH, SEARCH, Function, strict_schema
from workflowbench.simulator.text.prompts import LISTED_TOOLS, Protocol

CALL_FORM = 'CALL: tool_name(argument="text", number=3)'
LONGEST_WAIT = 3600

_RULES = """\
Do what the request asks, with the tools. They act on real records, and some changes cannot be \
undone: make every change that the request calls for, and no other.
The services are unreliable. A call may fail, even after it has taken effect. With no error at \
all, a result may be out of date, lack a row or hold a wrong number, and a write that was \
acknowledged may be missing or incomplete.
When you are done, call {finish}, and say truthfully whether you succeeded."""

_HOW_TO_CALL: dict[Protocol, str] = {
    "text": f"Write each call on a line of its own, and then wait for the results:\n{CALL_FORM}",
    "native": "Act through function calls.",
    "mcp": "Act through this server's tools.",
}
_REASON_FIRST = (
    "Before each call, reason step by step: what the request needs, what you have learnt, whether "
    "the plan's next step is right, and whether the last result can be trusted. Then make the call."
)
_PLAN_KEY = (
    "A plan, which may have mistakes. <a.b> is the field b of the result a, and * stands for the "
    "position in a list. To check a step is to make sure that its result is true, or that its "
    "change was made:"
)


def _action(name: str, description: str, **properties: Any) -> LiveTool:
    required = [key for key, schema in properties.items() if "anyOf" not in schema]
    schema = {"type": "object", "properties": properties, "required": required}
    return LiveTool(name, description, schema, side_effect=False)


_ACTIONS = (
    _action(
        FINISH,
        "Hands in the request. If it asked for a value, give the value alone as the answer, and "
        "several with commas between them.",
        success={"type": "boolean"},
        answer={"anyOf": [{"type": "string"}, {"type": "null"}]},
    ),
    _action(WAIT, "Lets time pass.", seconds={"type": "number"}),
    _action(SEARCH, "Finds tools by what they do.", query={"type": "string"}),
)


def actions_beside(tools: Mapping[str, LiveTool]) -> dict[str, LiveTool]:
    """The episode's own actions by their usual names. One whose name a tool has gets a prefix."""
    return {
        action.name: LiveTool(
            f"benchmark_{action.name}" if action.name in tools else action.name,
            action.description,
            action.parameters,
            side_effect=False,
        )
        for action in _ACTIONS
    }


def opening(state: LiveState, protocol: Protocol, reason_first: bool) -> str:
    """The first message of an episode."""
    actions = actions_beside(state.tools)
    rules = f"{state.introduction} {_RULES.format(finish=actions[FINISH].name)}"
    parts = [rules.lstrip(), _HOW_TO_CALL[protocol]]
    parts += [_REASON_FIRST] * reason_first
    if protocol == "text":
        listed = _listed_tools(state)
        parts += [f"Actions:\n{tool_lines(actions.values())}", f"Tools:\n{tool_lines(listed)}"]
        if unlisted := [name for name, tool in state.tools.items() if tool not in listed]:
            parts.append(
                f"More tools, which {actions[SEARCH].name} describes: {', '.join(unlisted)}"
            )
    return "\n\n".join([*parts, request_text(state), f"Calls left: {state.calls_left}"])


def request_text(state: LiveState) -> str:
    """The latest request, with its part of the plan."""
    steps = [str(step) for step in state.plan if step.turn == len(state.requests) - 1]
    steps += [f"answer with <{state.answer}>"] if state.answer else []
    numbered = [f"{number}. {step}" for number, step in enumerate(steps, start=1)]
    plan = ["\n".join([_PLAN_KEY, *numbered])] if steps else []
    return "\n\n".join([f"Request: {state.requests[-1]}", *plan])


def _listed_tools(state: LiveState) -> list[LiveTool]:
    """Those nearest to the request, and those that the plan or the introduction names."""
    tools = list(state.tools.values())
    if len(tools) <= LISTED_TOOLS:
        return tools
    names = {tool.name for tool in nearest_tools(tools, state.requests[0], LISTED_TOOLS)}
    names.update([step.tool for step in state.plan], re.findall(r"\w+", state.introduction))
    return [tool for tool in tools if tool.name in names]


def nearest_tools(tools: Sequence[LiveTool], query: str, k: int) -> list[LiveTool]:
    """The `k` tools that best fit the query."""
    index = _index_of(tuple(f"{tool.name} {tool.name} {tool.description}" for tool in tools))
    return [tools[row] for row in index.search(query, k)]


@functools.lru_cache(maxsize=32)
def _index_of(texts: tuple[str, ...]) -> TextIndex:
    return TextIndex(texts)


def tool_lines(tools: Iterable[LiveTool]) -> str:
    """Each tool as a signature with its description."""
    return "\n".join(map(_tool_line, tools))


def _tool_line(tool: LiveTool) -> str:
    parameters, notes = [], []
    for name, schema in tool.properties.items():
        parameters.append(f"{name}{'' if name in tool.required else '?'}: {_type_of(schema)}")
        if isinstance(schema, dict) and schema.get("description"):
            notes.append(f"{name}: {schema['description']}")
    if definitions := tool.parameters.get("$defs"):
        notes.append(f"$defs: {as_json(definitions)}")
    line = " ".join([f"- {tool.name}({', '.join(parameters)}):", tool.description, *notes])
    return re.sub(r"\s+", " ", line).strip()


def _type_of(schema: Any) -> str:
    if not isinstance(schema, dict):
        return "any"
    if "enum" in schema:
        return "|".join(map(as_json, schema["enum"]))
    if "anyOf" in schema:
        return "|".join(kind for kind in map(_type_of, schema["anyOf"]) if kind != "null")
    if schema.get("type") == "array":
        return f"[{_type_of(schema.get('items'))}]"
    if isinstance(schema.get("type"), str) and "properties" not in schema:
        return str(schema["type"])
    return as_json({key: part for key, part in schema.items() if key != "description"})


def function_of(tool: LiveTool, strict: bool) -> Function:
    """The tool for native function calling, with its schema unchanged unless `strict`."""
    schema = strict_schema(tool.parameters) if strict else tool.parameters
    return Function(tool.name, tool.description, schema)
