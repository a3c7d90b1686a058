"""Splitting a test script into steps, so that passed tests can be counted."""

import ast
from typing import NamedTuple

from workflowbench.documents import MAX_BYTES
from workflowbench.errors import WorkflowBenchError
from workflowbench.programs.syntax import definition_of, parse, try_parse

_PREPARATIONS = (
    *(ast.Import, ast.ImportFrom, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef),
    *(ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Delete, ast.Pass),
)


class ScriptStep(NamedTuple):
    """One statement. One that is no test prepares for those after it."""

    source: str
    is_test: bool
    in_check: bool = False


def split_tests(script: str, what: str = "test") -> list[ScriptStep]:
    """The script's own statements, then those of `check`, ``test_*`` functions and test cases."""
    try:
        body = [node for node in parse(script, MAX_BYTES).body if not _is_a_runner(node)]
    except SyntaxError as error:
        raise WorkflowBenchError(f"{what} is not valid Python: {error}") from error
    steps = [_step(node, in_check=False) for node in body]
    check = definition_of("check", body)
    is_helper = any(_calls(node, "check") for node in body if node is not check)
    if isinstance(check, ast.FunctionDef) and not is_helper:
        steps += _steps_of_check(check)
    for node in body:
        if isinstance(node, ast.FunctionDef) and _is_named_test(node) and not node.args.args:
            steps.append(ScriptStep(f"{node.name}()", True))
        elif isinstance(node, ast.ClassDef) and "TestCase" in str([*map(ast.unparse, node.bases)]):
            methods = [each for each in node.body if isinstance(each, ast.FunctionDef)]
            names = [method.name for method in methods if _is_named_test(method)]
            steps += [ScriptStep(f"{node.name}({name!r}).debug()", True) for name in names]
    if not any(step.is_test for step in steps):
        raise WorkflowBenchError(f"{what} checks nothing; give assertions, or a check(candidate)")
    return steps


def _steps_of_check(check: ast.FunctionDef) -> list[ScriptStep]:
    parameters = [argument.arg for argument in check.args.args]
    steps = [_step(node, in_check=True) for node in check.body]
    if len(parameters) > 1 or not all(try_parse(step.source) for step in steps):
        # It has a `return`, so it is run whole.
        return [ScriptStep(f"check({'candidate' if parameters else ''})", True)]
    return [*(ScriptStep(f"{name} = candidate", False, True) for name in parameters), *steps]


def _step(node: ast.stmt, in_check: bool) -> ScriptStep:
    match node:
        case ast.Assert(ast.Constant(True)) | ast.Expr(ast.Constant()):
            is_test = False
        case ast.Expr(ast.Compare() as claim) | ast.Assert(ast.Tuple([ast.Compare() as claim, _])):
            # As written, ``f(2) == 4`` and ``assert (f(2) == 4, "why")`` would pass any solution.
            node, is_test = ast.Assert(claim), True
        case ast.Expr(ast.Call(function)):
            name = ast.unparse(function).lower()
            is_test = any(word in name for word in ("assert", "check", "test", "expect", "verify"))
        case _:
            is_test = not isinstance(node, _PREPARATIONS)
    return ScriptStep(ast.unparse(node), is_test, in_check)


def _is_a_runner(node: ast.stmt) -> bool:
    """``check(f)``, ``unittest.main()``, or either under ``if __name__``: we do the running."""
    match node:
        case ast.Expr(ast.Call(ast.Name("check"), [] | [ast.Name()])):
            return True
        case ast.Expr(ast.Call(ast.Attribute(ast.Name("unittest"), "main"))):
            return True
        case ast.If(ast.Compare(ast.Name("__name__")), body):
            return all(map(_is_a_runner, body))
    return False


def _is_named_test(function: ast.FunctionDef) -> bool:
    return function.name.startswith("test")


def _calls(node: ast.AST, name: str) -> bool:
    calls = (each.func for each in ast.walk(node) if isinstance(each, ast.Call))
    return any(isinstance(function, ast.Name) and function.id == name for function in calls)
