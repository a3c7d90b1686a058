"""Problems, programs and a scripted executor under which the best program is known.

The executor adds rightly if it is told to be careful, and if a reviser checks it. With only one
of the two, it gets the even or the odd problems right.
"""

import json
import re

from workflowbench.programs import Problem

OPENING = """\
class Workflow:
    def __init__(self, name, llm_config, dataset):
        llm = create_llm_instance(llm_config)
        self.custom = operator.Custom(llm)
        self.revise = operator.Revise(llm)

    async def __call__(self, problem):
"""
PLAIN = '        a = (await self.custom(problem, ""))["response"]\n'
CAREFUL = '        a = (await self.custom(problem, "Be careful."))["response"]\n'
REVISE = '        a = (await self.revise(problem, a, "Check."))["solution"]\n'
SPOIL = '        a = "0"\n'
RETURN = "        return a\n"


def program(*lines):
    return OPENING + "".join(lines) + RETURN


def sums(count):
    return [
        Problem(f"sum-{n}", f"What is {n} + 1000?", "qa", (str(n + 1000),)) for n in range(count)
    ]


def write_problems(path, problems):
    path.write_text("".join(json.dumps(problem.to_row()) + "\n" for problem in problems))
    return str(path)


def answer(prompt):
    asked = re.search(r"What is (\d+)", prompt)
    if not asked:
        return "OK"
    number = int(asked[1])
    right = str(number + 1000)
    earned = "Check." in prompt if number % 2 else "careful" in prompt
    return right if earned or right in prompt.partition("Earlier solution")[2] else "no idea"
