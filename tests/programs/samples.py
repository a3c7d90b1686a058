"""Problems and programs that several test modules use."""

import textwrap

from workflowbench.programs import Problem

MATH = Problem("m", "What is 6 times 7?", "math", ("42",), source="gsm8k")
QA = Problem("q", "Who wrote the first program?", "qa", ("Ada Lovelace",))
CODE = Problem(
    "c",
    'def double(x):\n    """Twice x."""\n',
    "code",
    entry_point="double",
    test="assert double(0) == 0\nassert double(2) == 4\nassert double(31) == 62",
    public_tests=("assert double(1) == 2",),
)
DOUBLE = "def double(x):\n    return 2 * x\n"


def workflow(call, init="", head="", parameters="problem, entry_point=None"):
    """A program with these bodies. `self.llm` is built."""
    init, call = (textwrap.indent(textwrap.dedent(body), " " * 8) for body in (init, call))
    return (
        f"{head}\nclass Workflow:\n"
        "    def __init__(self, name, llm_config, dataset):\n"
        f"        self.llm = create_llm_instance(llm_config)\n{init}\n"
        f"    async def __call__(self, {parameters}):\n{call}\n"
    )
