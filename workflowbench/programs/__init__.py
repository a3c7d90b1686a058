"""Workflow programs in the style of AFlow: problem sets, validation, running and grading.

with ProgramRunner("openai:gpt-4o-mini") as runner:
    print(score(runner.run_all(read_program("graph.py"), load_problems("gsm8k.jsonl"))))
"""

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
