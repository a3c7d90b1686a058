"""Adding a missing `await`, where the call is surely not meant to be awaited later."""

import ast

from workflowbench.programs.validation.findings import Findings

_SCHEDULERS = {
    "gather",
    "wait",
    "wait_for",
    "as_completed",
    "create_task",
    "ensure_future",
    "shield",
}
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.GeneratorExp, ast.ClassDef)


def add_awaits(tree: ast.Module, calls: list[ast.Call], findings: Findings) -> None:
    """`calls` are those of operators; those of the model and of async methods are found here."""
    parents = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}
    methods = {node.name for node in ast.walk(tree) if isinstance(node, ast.AsyncFunctionDef)}
    waited_for = {f"self.{name}" for name in (*methods, "llm", "llm.aask", "llm.call_with_format")}
    others = [
        n for n in ast.walk(tree) if type(n) is ast.Call and ast.unparse(n.func) in waited_for
    ]
    calls = list(dict.fromkeys([*calls, *others]))
    for call in calls:
        _move_misplaced_await(call, parents, findings)
    # Without any of these, nothing in the program could await a call later.
    defers = any(
        (isinstance(node, ast.Await) and node.value not in calls)
        or getattr(node, "attr", getattr(node, "id", None)) in _SCHEDULERS
        for node in ast.walk(tree)
    )
    for call in calls:
        scope: ast.AST = call
        while scope in parents and not isinstance(scope, _SCOPES):
            scope = parents[scope]
        if not isinstance(scope, ast.AsyncFunctionDef) or isinstance(parents[call], ast.Await):
            continue
        passed_on = isinstance(parent := parents[call], ast.Call) and parent in others
        if (not defers and not passed_on) or _is_used_at_once(parent, scope):
            _replace(call, ast.Await(call), parents)
            findings.repair(call, f"added await before {ast.unparse(call.func)}(...)")


def _move_misplaced_await(
    call: ast.Call, parents: dict[ast.AST, ast.AST], findings: Findings
) -> None:
    """``await f()["key"]`` indexes the coroutine, where ``(await f())["key"]`` was meant."""
    index = parents[call]
    if (
        isinstance(index, ast.Subscript)
        and index.value is call
        and type(parents[index]) is ast.Await
    ):
        _replace(parents[index], index, parents)
        _replace(call, ast.Await(call), parents)
        findings.repair(call, f"put `await {ast.unparse(call.func)}(...)` in parentheses")


def _is_used_at_once(parent: ast.AST, scope: ast.AsyncFunctionDef) -> bool:
    match parent:
        case ast.Subscript() | ast.Attribute() | ast.Expr() | ast.FormattedValue():
            return True
        case ast.Return():
            return scope.name == "__call__"
        case ast.Assign([ast.Name(name)]):
            uses = [
                node
                for node in ast.walk(scope)
                for child in ast.iter_child_nodes(node)
                if isinstance(child, ast.Name) and child.id == name and type(child.ctx) is ast.Load
            ]
            return all(isinstance(use, ast.Subscript | ast.Attribute) for use in uses)
    return False


def _replace(old: ast.AST, new: ast.AST, parents: dict[ast.AST, ast.AST]) -> None:
    parent = parents[new] = parents[old]
    for name, value in ast.iter_fields(parent):
        if value is old:
            setattr(parent, name, new)
        elif isinstance(value, list):
            value[:] = [new if each is old else each for each in value]
    parents.update(dict.fromkeys(ast.iter_child_nodes(new), new))
