"""Scripted planners for tests. They know the reference plans, so their scores mean nothing."""

import json


def reference_calls(task):
    return [
        {
            "tool": s.tool,
            "inputs": dict(s.inputs),
            "arguments": dict(s.arguments),
            "reason": "Asked.",
        }
        for s in task.plan.steps
    ]


def answer(calls):
    return json.dumps({"steps": calls})


def request_in(messages):
    """The request of a planning conversation; None for any other."""
    lines = [line for message in messages[1:2] for line in message["content"].split("\n")]
    is_planning = lines[:1] == ["Tools:"]
    return json.loads(lines[-1].removeprefix("Request: ")) if is_planning else None


def knowing(tasks, change=lambda task, calls: answer(calls)):
    """A script for `scripted_model` that answers with what `change` makes of the reference."""
    by_request = {task.request: task for task in tasks}

    def script(request):
        task = by_request[request_in(request.messages)]
        return change(task, reference_calls(task))

    return script
