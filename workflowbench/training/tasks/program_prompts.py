"""How a model is asked to write a workflow program, in training and in search."""

from collections.abc import Collection, Sequence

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
