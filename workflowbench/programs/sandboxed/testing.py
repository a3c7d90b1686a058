"""Running a model's solution. One child loads it (`offer`), and another tests it (`examine`).

`rehearse` first runs the tests without any solution, to find errors in the tests themselves.
"""

import ast
import builtins
import contextlib
import importlib
import random
import sys
import types
from collections.abc import Iterator
from typing import Any

from workflowbench.programs.sandboxed.peer import Peer, PeerEnded
from workflowbench.sandbox.child import describe

_MOST_FAILURES = 5
_LONGEST_QUOTE = 300
# Through these, a statement may reach the solution without naming it.
_INDIRECT = {"eval", "exec", "globals", "locals", "vars", "super", "__main__", "doctest", "sys"}
_ALWAYS_EVALUATED = (
    *(ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Expr, ast.Call, ast.keyword, ast.Starred),
    *(ast.BinOp, ast.UnaryOp, ast.Subscript, ast.Attribute, ast.Tuple, ast.List, ast.Set, ast.Dict),
)


def load(source: str, name: str, given: dict[str, Any] | None = None) -> types.ModuleType:
    """Run `source` as a module. It is registered, since dataclasses look their module up."""
    module = sys.modules[name] = types.ModuleType(name)
    vars(module).update(given or {})
    exec(compile(source, f"<{name}>", "exec", dont_inherit=True), vars(module))
    return module


def solve(code: str) -> str:
    """Run the `solve()` that a model wrote."""
    random.seed(0)
    result = load(code, "solution").solve()
    if result is None:
        raise ValueError("solve() returned nothing")
    return str(result)


def offer(code: str) -> None:
    """Load the solution, and answer calls to it until the host ends this child."""
    random.seed(0)
    peer = Peer(trusting=True)
    peer.exchange(["returned", peer.encode(load(code, "solution"))])


def examine(job: dict[str, Any]) -> dict[str, Any]:
    """Run the steps. If a setup statement fails, the tests after it fail too."""
    random.seed(0)
    peer = Peer(trusting=False)
    passed, ended = 0, False
    failures: list[str] = []
    try:
        scope = outer = _namespace(job, peer.decode(peer.exchange(None)[0]))
        calls_before = peer.calls
        for source, is_test, in_check in job["steps"]:
            if in_check and scope is outer:
                scope = dict(outer)  # the locals of `check` must not replace the helpers' globals
            try:
                _run(source, scope if in_check else outer)
                passed += is_test
            except Exception as error:
                failures.append(f"{source[:_LONGEST_QUOTE]}\n{describe(error)[:_LONGEST_QUOTE]}")
                if not is_test:
                    break
        if job["steps"] and peer.calls == calls_before:
            passed, failures = 0, failures or ["the tests never called the solution"]
    except PeerEnded:
        ended = True
    return {"passed": passed, "failures": failures[:_MOST_FAILURES], "ended": ended}


def _namespace(job: dict[str, Any], solution: Any) -> dict[str, Any]:
    """The problem's own helpers, the function, and whatever else the tests take for granted."""
    namespace = vars(load(job["stub"], "__main__"))
    namespace["candidate"] = namespace[job["entry_point"]] = getattr(solution, job["entry_point"])
    names = [
        node
        for source, *_ in job["steps"]
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Name)
    ]
    assigned = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    for name in {node.id for node in names} - assigned - namespace.keys() - vars(builtins).keys():
        with contextlib.suppress(AttributeError, ImportError):
            standard = name in sys.stdlib_module_names
            namespace[name] = importlib.import_module(name) if standard else getattr(solution, name)
    return namespace


def _run(source: str, scope: dict[str, Any]) -> None:
    """A failed ``assert f(x) == y`` also says what came out, which is what a repair needs."""
    match ast.parse(source).body:
        case [ast.Assert(ast.Compare(left, [ast.Eq()], [right]))]:
            got, wanted = (
                eval(compile(ast.Expression(side), "<test>", "eval"), scope)
                for side in (left, right)
            )
            if not got == wanted:
                raise AssertionError(f"got {got!r}")
        case _:
            exec(source, scope)


def rehearse(job: dict[str, Any]) -> str:
    """Run every part of the tests that needs no solution, and return its fault or "".

    A name that the tests do not define is the solution's to define if it is in `job["mentioned"]`.
    The fault names no expected value.
    """
    random.seed(0)
    try:
        scope = vars(load(job["stub"], "__main__"))
        return _fault([ast.parse(source).body[0] for source, *_ in job["steps"]], scope, job)
    except (ImportError, NameError) as error:
        return f"they raise {type(error).__name__} on their own: {error}"
    except (Exception, SystemExit) as error:
        return f"they raise {type(error).__name__} on their own"


def _fault(steps: list[ast.stmt], scope: dict[str, Any], job: dict[str, Any]) -> str:
    nodes = [node for step in steps for node in ast.walk(step)]
    imported = {name for node in nodes if isinstance(node, ast.alias) for name in _bound(node)}
    variables = {name for node in nodes if type(node) is not ast.alias for name in _bound(node)}
    used = set().union(*map(_used, steps))
    free = used - imported - variables - scope.keys() - vars(builtins).keys()
    for name in free & sys.stdlib_module_names:
        with contextlib.suppress(ImportError):
            scope[name] = importlib.import_module(name)
    helpers = {name for node in ast.parse(job["stub"]).body for name in _bound(node)}
    solution = {job["entry_point"], "candidate"} | (free - scope.keys()) & set(job["mentioned"])
    if not (used | imported) & (solution | helpers | _INDIRECT):
        return f"they never call {job['entry_point']}"
    scope[job["entry_point"]] = None  # for `from __main__ import`
    always_unknown = unknown = solution | helpers | _INDIRECT
    for step in steps:
        if _used(step) & unknown or not _used(step) <= {*scope, *vars(builtins), *variables}:
            unknown = unknown | variables  # the solution may have changed any of them
            known = scope.keys() | vars(builtins).keys()
            for part in _independent_parts(step, known - unknown):
                exec(ast.unparse(part), scope)
        else:
            exec(ast.unparse(step), scope)
            if isinstance(step, ast.Assign):
                fresh = {name for target in step.targets for name in _bound(target)}
                unknown = unknown - fresh | always_unknown
    missing = free - solution - scope.keys()
    return f"they use {min(missing)}, which nothing defines" if missing else ""


def _independent_parts(node: ast.AST, known: set[str], nested: bool = False) -> Iterator[ast.AST]:
    """The imports, and expressions of `known` names, that a right solution would let run."""
    parts: list[ast.AST] = []
    match node:
        case ast.Import() | ast.ImportFrom():
            yield node
        case ast.Call() | ast.BinOp() | ast.Subscript() | ast.Attribute() if (
            _used(node) <= known and type(getattr(node, "ctx", ast.Load())) is ast.Load
        ):
            yield node
        case ast.Assert(test):
            parts = [test]
        case ast.Compare(left, _, [right, *_]):
            parts = [left, right]
        case ast.For(iter=source, body=body):
            parts = [source, *body]
        case ast.ClassDef(body=body) if not nested:
            for method in body:
                yield from _independent_parts(method, known)
        case ast.FunctionDef(name, body=body) if not nested and name.startswith(("test", "setUp")):
            parts = [*body]
        case _ if isinstance(node, _ALWAYS_EVALUATED):
            parts = list(ast.iter_child_nodes(node))
    for part in parts:
        yield from _independent_parts(part, known, nested=True)


def _used(node: ast.AST) -> set[str]:
    """The names that `node` reads. An assertion's message is read only once it has failed."""
    match node:
        case ast.Name(name, ast.Load() | ast.Del()):
            return {name}
        case ast.Assert(test):
            return _used(test)
        case ast.AugAssign(ast.Name(name), _, value):
            return {name} | _used(value)
    return set().union(*map(_used, ast.iter_child_nodes(node)))


def _bound(node: ast.AST) -> list[str]:
    match node:
        case ast.Name(name, ast.Store()) | ast.arg(name):
            return [name]
        case ast.alias(name, alias):
            return [alias or name.partition(".")[0]]
    label = getattr(node, "name", None)  # of a function, a class or a caught exception
    return [label] if isinstance(label, str) else []
