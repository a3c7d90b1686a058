"""How a model is asked, and shown how, to write a workflow program, in training and in search."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from workflowbench.errors import WorkflowBenchError
from workflowbench.llm import Message
from workflowbench.programs import Problem, describe_operators, example_program

_BRIEF = "Write a Python class Workflow that solves the problem by awaiting these operators:\n{}"

_FULL = """\
Write a workflow: a Python program that solves a problem by calling operators, each of which has \
a language model behind it. Do not solve the problem yourself. A workflow has this form:

```python
{form}```

Build each operator in `__init__` as `operator.Name(self.llm)`, await it with its arguments, and \
read the dictionary that it returns. `entry_point` is the name of the function that a code \
problem asks for. Return the answer as text. These are the operators:

{operators}"""
_FORM = """\
class Workflow:
    def __init__(self, name, llm_config, dataset):
        llm = create_llm_instance(llm_config)
{built}
    async def __call__(self, problem{entry_point}):
{body}"""
_INSTRUCTIONS = ("", "Answer briefly.", "Think step by step.")
_SECOND_STAGE_PROBABILITY = 0.5
_ATTRIBUTES = {"AnswerGenerate": "answer", "CustomCodeGenerate": "code"}


def program_rules(
    domain: str | None, operators: Collection[str] | None = None, *, brief: bool = False
) -> str:
    """Return the system prompt. `brief` omits the program's form, which a warm start teaches."""
    lines = describe_operators(domain).splitlines()
    lines = [line for line in lines if operators is None or line.partition("(")[0] in operators]
    if brief:
        return _BRIEF.format("\n".join(line.partition(": ")[0] for line in lines))
    return _FULL.format(form=example_program("direct").source, operators="\n".join(lines))


def program_messages(problem: Problem, rules: str, examples: Sequence[str] = ()) -> list[Message]:
    shown = "".join(f"A workflow that did well:\n{example.strip()}\n\n" for example in examples)
    request = f"{problem.text.strip()}\n\nWrite the workflow for this {problem.domain} problem."
    return [{"role": "system", "content": rules}, {"role": "user", "content": shown + request}]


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


def demonstration(domain: str, operators: Collection[str], random: np.random.Generator) -> str:
    """A valid program for the warm start: a first answer, then perhaps one more stage.

    It uses only `operators`, and is drawn evenly: which does well is left for the reward to teach.
    """
    first, second = (
        [each for each in stages if domain in each.domains and {*each.operators} <= {*operators}]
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
