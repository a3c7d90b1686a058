"""Scripted tools, and a short way to run steps on them."""

import asyncio

from workflowbench.executor import RealTool, execute_workflow


class Script:
    """Gives its answers in turn, and the last for ever. An exception is raised."""

    def __init__(self, *answers):
        self.answers, self.calls = answers, []

    def tool(self, **options):
        async def function(**arguments):
            self.calls.append(arguments)
            answer = self.answers[min(len(self.calls), len(self.answers)) - 1]
            if isinstance(answer, BaseException):
                raise answer
            return answer

        return RealTool("script", function, **{"side_effect": False, **options})


def step(tool, gives=None, **keys):
    return {"tool": tool, "gives": gives or tool, **keys}


def workflow(*steps, **keys):
    return {"defaults": {"backoff": 0}, "steps": list(steps), **keys}


def run(steps, tools, **options):
    return asyncio.run(execute_workflow(workflow(*steps), tools, **options))


def outcomes(report, name):
    return [call.outcome for call in report.steps[name].calls]


def statuses(report):
    return {name: step.status for name, step in report.steps.items()}
