"""The text-only player as a model behind a server, and as an agent with its own loop."""

import json

from tests.llm.loopback import completion
from tests.simulator.text import player
from workflowbench.evaluation.run.episode import EPISODES_FILE, Episode
from workflowbench.runs.lines import read_records
from workflowbench.simulator.text.calls import read_call
from workflowbench.simulator.text.conversation import ENDED


def in_words(body):
    return completion(f"Next, then:\n```\n{player.next_call(body['messages'])}\n```")


def in_tool_calls(body):
    call = read_call(player.next_call(body["messages"]), ())
    function = {"name": call.name, "arguments": json.dumps(call.arguments)}
    made = {"id": f"call_{len(body['messages'])}", "type": "function", "function": function}
    return completion(None, "tool_calls", tool_calls=[made])


async def follow(opening, act):
    moves, result = player.play(opening), None
    while not (result or "").endswith(ENDED):
        call = read_call(moves.send(result), ())
        result = await act(call.name, call.arguments)


async def run(request, tools):
    await follow(request, lambda name, arguments: tools[name](**arguments))


def episodes(folder):
    """Those that count, by agent and id."""
    return {(e.agent, e.id): e for e in read_records(folder / EPISODES_FILE, Episode)}


def outcomes(folder):
    return {e.id: (e.success, e.actions) for e in episodes(folder).values()}
