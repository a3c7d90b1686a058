"""The example programs. They are text, because they only run in the sandbox."""

_START = """\
class Workflow:
    def __init__(self, name, llm_config, dataset):
        self.llm = create_llm_instance(llm_config)
"""

_DIRECT = """\
        self.custom = operator.Custom(self.llm)

    async def __call__(self, problem, entry_point=None):
        solution = await self.custom(input=problem, instruction="")
        return solution["response"]
"""

_SELF_CONSISTENCY = """\
        self.custom = operator.Custom(self.llm)
        self.ensemble = operator.ScEnsemble(self.llm)

    async def __call__(self, problem, entry_point=None):
        drafts = [self.custom(input=problem, instruction="") for _ in range(3)]
        solutions = [draft["response"] for draft in await asyncio.gather(*drafts)]
        chosen = await self.ensemble(solutions=solutions, problem=problem)
        return chosen["response"]
"""

_REVIEW_AND_REVISE = """\
        self.custom = operator.Custom(self.llm)
        self.review = operator.Review(self.llm)
        self.revise = operator.Revise(self.llm)

    async def __call__(self, problem, entry_point=None):
        solution = (await self.custom(input=problem, instruction=""))["response"]
        review = await self.review(problem=problem, solution=solution)
        if review["review_result"]:
            return solution
        revised = await self.revise(problem=problem, solution=solution, feedback=review["feedback"])
        return revised["solution"]
"""

_TEST_AND_REPAIR = """\
        self.generate = operator.CustomCodeGenerate(self.llm)
        self.test = operator.Test(self.llm)

    async def __call__(self, problem, entry_point):
        draft = await self.generate(problem=problem, entry_point=entry_point, instruction="")
        tested = await self.test(problem, draft["response"], entry_point)
        return tested["solution"]
"""

SOURCES = {
    "direct": _START + _DIRECT,
    "self-consistency": "import asyncio\n\n\n" + _START + _SELF_CONSISTENCY,
    "review-and-revise": _START + _REVIEW_AND_REVISE,
    "test-and-repair": _START + _TEST_AND_REPAIR,
}
