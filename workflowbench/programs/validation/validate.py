"""`validate_program`: all the checks and repairs, in order. It runs none of the program."""

import ast
from dataclasses import dataclass

from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.programs.problems.problem import DOMAINS
from workflowbench.programs.program import Program
from workflowbench.programs.syntax import find_code, parse
from workflowbench.programs.validation import structure, uses
from workflowbench.programs.validation.structure import ProgramFindings

_MOST_ERRORS_SHOWN = 8


@dataclass(frozen=True)
class ProgramValidation:
    """`program` is what will run: out of its fences, and with the `repairs` made."""

    program: Program
    errors: tuple[str, ...] = ()
    repairs: tuple[str, ...] = ()
    operators: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        return not self.errors

    @property
    def message(self) -> str:
        """What to change, an error a line."""
        return "\n".join(self.errors[:_MOST_ERRORS_SHOWN])


def validate_program(program: Program | str, domain: str) -> ProgramValidation:
    """Check a program's shape, imports and operator calls, and repair small mistakes.

    Args:
        program: The program, or its source. None of it is run.
        domain: The kind of problem that it is for: `math`, `code` or `qa`.

    Returns:
        Whether it is `ok`, its `errors` and `repairs`, and the repaired `program`.
    """
    check_choice("domain", domain, DOMAINS)
    if not isinstance(program, Program | str):
        raise WorkflowBenchError(f"a program is Python source, not {type(program).__name__}")
    program = Program(program) if isinstance(program, str) else program
    source = find_code(program.source, "Workflow")
    findings, in_prompts = ProgramFindings(), ProgramFindings(file="prompt.py")
    tree, prompts = _parsed(source, findings), _parsed(program.prompts, in_prompts)
    operators: list[str] = []
    if tree and prompts:
        names = structure.Names(tree)
        structure.check_prompts(tree, prompts, names, findings)
        shape = structure.check_shape(tree, domain, findings)
        if shape:
            uses.build_missing(tree, shape, findings)
        operators = uses.check_names(tree, names, domain, findings)
        uses.check_building(tree, names, findings)
        if shape:
            calls = list(uses.operator_calls(tree, names))
            for call, operator in calls:
                uses.check_arguments(call, operator, shape, findings)
            uses.add_awaits(tree, [call for call, _ in calls], findings)
    errors = tuple(dict.fromkeys(findings.errors + in_prompts.errors))
    if tree and findings.repairs and not errors:
        source = ast.unparse(tree) + "\n"
    repaired = Program(source, program.prompts)
    return ProgramValidation(repaired, errors, tuple(findings.repairs), tuple(operators))


def _parsed(source: str, findings: ProgramFindings) -> ast.Module | None:
    try:
        tree = parse(source)
    except SyntaxError as error:
        quoted = f", in `{error.text.strip():.120}`" if error.text else ""
        findings.error(ast.Pass(lineno=error.lineno or 0), f"not valid Python: {error.msg}{quoted}")
        return None
    structure.check_imports(tree, findings)
    return tree
