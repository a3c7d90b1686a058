"""The two children of a test run: one offers the solution, and the other examines it."""

import ast
import builtins
import contextlib
import importlib
import random
import sys
from typing import Any

from workflowbench.programs.sandboxed.peer import Peer, PeerEnded
from workflowbench.programs.sandboxed.solving import load
from workflowbench.sandbox.child import describe

_MOST_FAILURES = 5
_LONGEST_QUOTE = 300


def offer(code: str) -> None:
    """Load the solution, and answer calls to it until the host ends this child."""
    random.seed(0)
    peer = Peer(trusting=True)
    peer.exchange(["returned", peer.encode(load(code, "solution"))])


def examine(job: dict[str, Any]) -> dict[str, Any]:
    """Run the steps. A preparation that fails takes the tests after it along."""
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
