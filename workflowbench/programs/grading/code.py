"""Turning an answer to a code problem into a module that can be tested."""

import ast
import re
import textwrap

from workflowbench.programs import syntax
from workflowbench.programs.problems.problem import Problem
from workflowbench.programs.syntax import after_thinking, definition_of, parse, try_parse


class NoSolution(Exception):
    """The answer holds no code worth running."""


def stub_of(problem: Problem) -> str:
    """The problem's text if it is Python to be completed, with its imports and helpers."""
    for ending in ("", "\n    pass"):
        tree = try_parse(problem.text.rstrip() + ending)
        if tree and definition_of(problem.entry_point, tree.body):
            return problem.text.rstrip() + ending + "\n"
    return ""


def solution_module(problem: Problem, answer: str) -> str:
    """The answer's code after the problem's stub. It may be a whole function, or only a body."""
    name, stub = problem.entry_point, stub_of(problem)
    code = syntax.find_code(answer, name)
    tree = try_parse(code)
    if tree and definition_of(name, tree.body):
        tree.body[:0] = parse(stub).body
        tree.body[:0] = _helpers_elsewhere(answer, tree.body)
    else:
        head = stub or _signature_of(problem)
        tree = (
            _completed(head, after_thinking(answer), name) or _completed(head, code, name) or tree
        )
    if tree is None:
        try:
            tree = parse(code)
        except SyntaxError as error:
            raise NoSolution(f"the code is not valid Python: {error}") from None
    function = definition_of(name, tree.body)
    if function is None:
        raise NoSolution(f"the code does not define {name}")
    if isinstance(function, ast.FunctionDef) and all(map(_does_nothing, function.body)):
        raise NoSolution(f"the body of {name} is empty")
    kept = [node for node in tree.body if not _is_a_demonstration(node)]
    kept.sort(key=lambda node: getattr(node, "module", None) != "__future__")
    return ast.unparse(ast.Module(kept, []))


def _signature_of(problem: Problem) -> str:
    """The ``def`` line that ends a problem in prose, as in MBPP."""
    head = problem.text.rstrip().rpartition("\n")[2] + "\n    pass\n"
    tree = try_parse(head)
    return head if tree and definition_of(problem.entry_point, tree.body) else ""


def _completed(stub: str, body: str, name: str) -> ast.Module | None:
    """The stub with `body` as the rest of its function, however the body is indented."""
    body = body.replace("\r\n", "\n")
    body = re.sub(r"\A(?:[ \t]*(?:#.*)?\n)+", "", body)
    if not stub or not body.strip():
        return None
    if body[0].isspace():
        if continued := try_parse(stub + body):
            return continued
        forms = [body, body.expandtabs(4)]
    elif try_parse(body):  # a module; a body has a `return` or a `yield`, and does not compile
        return None
    else:  # flush left, or with the first line alone stripped of its indent
        forms = [textwrap.indent(body, " "), *(indent + body for indent in ("    ", "  ", "\t"))]
    tree = parse(stub)
    function = definition_of(name, tree.body)
    if not isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef):
        return None
    for form in forms:
        match try_parse(f"async def _():\n{form}") or try_parse(f"def _():\n{form}"):
            case ast.Module([ast.FunctionDef(body=rest) | ast.AsyncFunctionDef(body=rest), *after]):
                function.body += rest
                tree.body += after
                return tree
    return None


def _helpers_elsewhere(answer: str, body: list[ast.stmt]) -> list[ast.stmt]:
    """The imports and definitions in the answer's other fenced blocks that `body` uses."""
    trees = filter(None, map(try_parse, syntax.fenced_blocks(after_thinking(answer))))
    offered = [node for tree in trees for node in tree.body]
    sources = {name: node for node in offered for name in _names_bound(node)}
    known = {name for node in body for name in _names_bound(node)}
    taken: set[ast.stmt] = set()
    waiting = list(body)
    while waiting:
        used = {node.id for node in ast.walk(waiting.pop()) if isinstance(node, ast.Name)}
        found = {sources[name] for name in used & sources.keys() - known} - taken
        taken |= found
        waiting += found
    return [node for node in offered if node in taken]


def _names_bound(node: ast.stmt) -> list[str]:
    match node:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            return [name]
        case ast.Import(aliases) | ast.ImportFrom(_, aliases):
            return [alias.asname or alias.name.partition(".")[0] for alias in aliases]
    return []


def _does_nothing(node: ast.stmt) -> bool:
    match node:
        case ast.Pass() | ast.Expr(ast.Constant()):
            return True
    return False


def _is_a_demonstration(node: ast.stmt) -> bool:
    """Models end with examples of use, and a slip in one says nothing about the function."""
    match node:
        case ast.Assert() | ast.Expr(ast.Call(ast.Name("print"))):
            return True
        case ast.Expr(ast.Call(ast.Attribute(ast.Name("unittest" | "pytest" | "doctest")))):
            return True
    return False
