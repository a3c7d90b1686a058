"""Valid programs for the warm start: a first answer, then perhaps one more stage.

They are drawn evenly, with no knowledge of which does well. That is left for the reward to teach.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from workflowbench.errors import WorkflowBenchError

_FORM = """\
class Workflow:
    def __init__(self, name, llm_config, dataset):
        llm = create_llm_instance(llm_config)
{built}
    async def __call__(self, problem{entry_point}):
{body}"""

_INSTRUCTIONS = ("", "Answer briefly.", "Think step by step.")
_SECOND_STAGE_PROBABILITY = 0.5


@dataclass(frozen=True)
class _Stage:
    """A first stage leaves its answer in `a[key]`; a second reads `{draft}` and leaves `b[key]`."""

    operators: tuple[str, ...]
    lines: str
    key: str
    domains: tuple[str, ...] = ("math", "code", "qa")


_FIRST = (
    _Stage(("Custom",), 'a = await self.custom(problem, "{instruction}")', "response"),
    _Stage(("AnswerGenerate",), "a = await self.answer(problem)", "answer", ("math", "qa")),
    _Stage(("Programmer",), "a = await self.programmer(problem)", "output", ("math",)),
    _Stage(
        ("CustomCodeGenerate",),
        'a = await self.code(problem, entry_point, "{instruction}")',
        "response",
        ("code",),
    ),
    _Stage(
        ("Custom", "ScEnsemble"),
        'drafts = [await self.custom(problem, "{instruction}") for _ in range(3)]\n'
        'a = await self.scensemble([draft["response"] for draft in drafts], problem)',
        "response",
    ),
)
_SECOND = (
    _Stage(("Format",), "b = await self.format(problem, {draft})", "response"),
    _Stage(("Revise",), 'b = await self.revise(problem, {draft}, "Check it.")', "solution"),
    _Stage(
        ("Verify",), "b = await self.verify(problem, {draft})", "corrected_answer", ("math", "qa")
    ),
    _Stage(("Test",), "b = await self.test(problem, {draft}, entry_point)", "solution", ("code",)),
    _Stage(
        ("Review", "Revise"),
        "review = await self.review(problem, {draft})\n"
        'if review["review_result"]:\n'
        "    return {draft}\n"
        'b = await self.revise(problem, {draft}, review["feedback"])',
        "solution",
    ),
)
_ATTRIBUTES = {"AnswerGenerate": "answer", "CustomCodeGenerate": "code"}


def demonstration(domain: str, operators: Collection[str], random: np.random.Generator) -> str:
    """A program for `domain` that uses no others than `operators`."""
    first, second = (
        [
            stage
            for stage in stages
            if domain in stage.domains and {*stage.operators} <= {*operators}
        ]
        for stages in (_FIRST, _SECOND)
    )
    if not first:
        raise WorkflowBenchError(f"the warm start has no {domain} program with these operators")
    stage = first[random.integers(len(first))]
    used, answer = stage.operators, f'a["{stage.key}"]'
    lines = stage.lines.format(instruction=random.choice(_INSTRUCTIONS)).splitlines()
    if second and random.random() < _SECOND_STAGE_PROBABILITY:
        stage = second[random.integers(len(second))]
        lines += stage.lines.format(draft=answer).splitlines()
        used, answer = used + stage.operators, f'b["{stage.key}"]'
    built = [f"self.{_ATTRIBUTES.get(name, name.lower())} = operator.{name}(llm)" for name in used]
    return _FORM.format(
        built=_indented(built),
        entry_point=", entry_point" if domain == "code" else "",
        body=_indented([*lines, f"return {answer}"]),
    )


def _indented(lines: list[str]) -> str:
    return "".join(f"        {line}\n" for line in lines)
