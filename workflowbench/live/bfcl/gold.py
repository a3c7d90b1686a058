"""Turning BFCL's gold calls into a plan whose arguments refer to earlier results."""

import ast
import contextlib
import inspect
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from workflowbench.executor.toolset.failures import ToolError
from workflowbench.live.bfcl.services import Scenario, Services
from workflowbench.live.plan import LiveStep
from workflowbench.live.world import LiveTool


def _parsed(call: str, scenario: Scenario) -> tuple[str, dict[str, Any]]:
    """A gold call's tool and arguments. Only literals are read, and nothing is evaluated."""
    with contextlib.suppress(SyntaxError, ValueError):
        match ast.parse(call.strip(), mode="eval").body:
            case ast.Call(ast.Name(name), given, keywords) if name in scenario.tools:
                method = getattr(scenario.classes[scenario.methods[name][0]], name)
                names = list(inspect.signature(method).parameters)[1 : len(given) + 1]
                nodes = [*zip(names, given, strict=True), *((k.arg, k.value) for k in keywords)]
                values = {str(key): ast.literal_eval(node) for key, node in nodes}
                return name, {key: value for key, value in values.items() if value is not None}
    raise ToolError("bad_arguments", f"{call:.80} is not a call of one of its tools on literals")


def plan_from_gold(
    scenario: Scenario, requests: Sequence[str], gold: Sequence[Sequence[str]]
) -> tuple[LiveStep, ...]:
    """Run the gold calls, note in the scenario what they show, and return them as a plan."""
    services = Services(scenario, is_gold=True)
    steps: list[LiveStep] = []
    # Each value that a result was the first to tell: its reference, and the tool that gave it.
    told: dict[Any, list[tuple[str, LiveTool]]] = {}
    made_up = set()
    for turn, calls in enumerate(gold):
        said = "\n".join(requests[: turn + 1])
        for call in calls:
            name, arguments = _parsed(call, scenario)
            tool, gives = scenario.tools[name], f"step{len(steps) + 1}"
            before = services.shown(tool, arguments)
            result = services.call(name, arguments)
            if not tool.idempotent and services.shown(tool, arguments) == before:
                scenario.tools[name] = replace(tool, shown_by=None)
            sources = {
                n: _source(n, value, tool, told.get(value, ()), said)
                for n, value in arguments.items()
                if type(value) in (str, int, float)
            }
            inputs = {n: source for n, source in sources.items() if source}
            literals = {n: value for n, value in arguments.items() if n not in inputs}
            steps.append(LiveStep(name, gives, inputs, literals, turn=turn))
            text = literals.get("content", "") if name == "echo" else ""
            if text.strip() not in said and text not in map(str, told):
                made_up.add(text)
            for reference, value in _leaves(gives, result):
                if value not in arguments.values() or _is_id(reference):
                    told.setdefault(value, []).append((reference, tool))
    scenario.gold_tools = {step.tool for step in steps}
    scenario.free_files = {path for path, text in services.files() if text in made_up}
    return tuple(steps)


def _leaves(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            if "." not in str(key):
                yield from _leaves(f"{path}.{key}", part)
    elif type(value) in (str, int, float):
        yield path, value


def _is_id(name: str) -> bool:
    return re.search(r"(^|[._])(id|access_token)$", name) is not None


def _source(
    name: str, value: Any, tool: LiveTool, places: Sequence[tuple[str, LiveTool]], said: str
) -> str | None:
    """The earlier result from which an argument was taken, unless that could be chance."""
    if _is_id(name):
        made = [r for r, giver in places if giver.side_effect and _is_id(r)]
        if made and not tool.name.endswith("_login"):
            return made[0]
    spelled = re.escape(f"{value:.12g}" if isinstance(value, float) else str(value))
    known = f"{said} {tool.properties.get(name)}".replace(",", "")
    if re.search(rf"(?<!\w){spelled}(?!\w)", f"{said} {known}", re.IGNORECASE):
        return None
    if not isinstance(value, str) and value == int(value) and abs(value) < 100:
        places = [place for place in places if _is_id(name) and _is_id(place[0])]
    fields = {(giver.name, reference.partition(".")[2]) for reference, giver in places}
    return places[-1][0] if len(fields) == 1 else None
