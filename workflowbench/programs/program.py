"""Workflow programs as text: reading them from disk, and the examples."""

from dataclasses import dataclass
from pathlib import Path

from workflowbench.documents import read_text
from workflowbench.errors import WorkflowBenchError, check_choice

# The examples are text, because they only run in the sandbox.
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

EXAMPLES = {
    "direct": _START + _DIRECT,
    "self-consistency": "import asyncio\n\n\n" + _START + _SELF_CONSISTENCY,
    "review-and-revise": _START + _REVIEW_AND_REVISE,
    "test-and-repair": _START + _TEST_AND_REPAIR,
}


@dataclass(frozen=True)
class Program:
    """A workflow program, as text.

    Attributes:
        source: The content of graph.py.
        prompts: The content of the prompt.py beside it, if it has one.
    """

    source: str
    prompts: str = ""


def read_program(path: Path | str) -> Program:
    """Read a program, with the prompt.py in the same folder if it uses one.

    Args:
        path: A Python file, or a folder with a graph.py.

    Returns:
        The program, not yet validated.
    """
    graph = Path(path)
    if graph.is_dir():
        graph = graph / "graph.py"
        if not graph.exists():
            raise WorkflowBenchError(f"{path} is a folder without a graph.py")
    source = read_text(graph)
    prompts = graph.with_name("prompt.py")
    imported = prompts != graph and prompts.is_file() and "prompt" in source
    return Program(source, read_text(prompts) if imported else "")


def example_program(name: str) -> Program:
    """Return one of the example programs.

    Args:
        name: `direct`, `self-consistency`, `review-and-revise` or, for code, `test-and-repair`.
    """
    check_choice("example program", name, EXAMPLES)
    return Program(EXAMPLES[name])


def find_program(name: str) -> Program:
    """Read the program at this path or, if there is none, return the example of this name."""
    if Path(name).exists() or Path(name).suffix or Path(name).name != name:
        return read_program(name)
    check_choice("file, folder or example", name, EXAMPLES)
    return example_program(name)
