"""Workflow programs in the style of AFlow: problem sets, validation, running and grading.

with ProgramRunner("openai:gpt-4o-mini") as runner:
    print(score(runner.run_all(read_program("graph.py"), load_problems("gsm8k.jsonl"))))
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from workflowbench.programs.execution import ProgramLimits
    from workflowbench.programs.operators.context import OperatorContext
    from workflowbench.programs.operators.registry import describe_operators, register_operator
    from workflowbench.programs.problems.loading import load_problems
    from workflowbench.programs.problems.problem import Problem
    from workflowbench.programs.problems.sampling import sample_problems
    from workflowbench.programs.program import Program, example_program, read_program
    from workflowbench.programs.results import ProgramResult, score
    from workflowbench.programs.runner import ProgramRunner
    from workflowbench.programs.validation.validate import validate_program

__all__ = [
    "OperatorContext",
    "Problem",
    "Program",
    "ProgramLimits",
    "ProgramResult",
    "ProgramRunner",
    "describe_operators",
    "example_program",
    "load_problems",
    "read_program",
    "register_operator",
    "sample_problems",
    "score",
    "validate_program",
]

_MODULES = {
    "execution": ("ProgramLimits",),
    "operators.context": ("OperatorContext",),
    "operators.registry": ("describe_operators", "register_operator"),
    "problems.loading": ("load_problems",),
    "problems.problem": ("Problem",),
    "problems.sampling": ("sample_problems",),
    "program": ("Program", "example_program", "read_program"),
    "results": ("ProgramResult", "score"),
    "runner": ("ProgramRunner",),
    "validation.validate": ("validate_program",),
}


def __getattr__(name: str) -> Any:
    # Lazy, because the sandbox's warm process imports this package and must stay small.
    for module, names in _MODULES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
