"""A scripted player that reads nothing but the text, and follows the plan."""

import difflib
import re

_STEP = re.compile(r"^\d+\. (\w+)(\(.*\)) -> (\w+)(, then validate it)?$", re.MULTILINE)
_TOOL = re.compile(r"^- (\w+)\(.*\) -> (\w+): (.*)$", re.MULTILINE)


def play(opening):
    """Yields calls, and is sent their results."""
    steps = [list(step) for step in _STEP.findall(opening)]
    tools = {name: (gives, text) for name, gives, text in _TOOL.findall(opening)}
    held = set()
    while step := next((step for step in steps if step[2] not in held), None):
        name, arguments, gives, validate = step
        result = yield name + arguments
        while re.search("error (401|429|504)", result):
            if "401" in result:
                yield "recover_error()"
            result = yield "retry_tool()"
        if "error 500" in result:
            held = set(re.search("You hold: (.*)", result)[1].split(", "))
        elif "error 503" in result and name in tools:
            _, text = tools.pop(name)
            rivals = {words: other for other, (kind, words) in tools.items() if kind == gives}
            for words in difflib.get_close_matches(text, rivals, 1, 0):
                step[0] = rivals[words]
        elif ": ok" in result:
            verdict = (yield f'validate_output(tool="{name}")') if validate else ""
            if "is wrong" not in verdict:
                held.add(gives)
    while True:
        yield "finish()"


def next_call(messages):
    """What it says next in a conversation, so that a server can play with no memory."""
    opening, *results = [m["content"] for m in messages if m["role"] in ("user", "tool")]
    player = play(opening)
    call = next(player)
    for result in results:
        call = player.send(result)
    return call
