"""The class `Workflow`, and the signatures by which it is built and called."""

import ast
from dataclasses import dataclass

from workflowbench.programs.syntax import definition_of
from workflowbench.programs.validation.findings import Findings
from workflowbench.programs.validation.imports import bound_names

_BUILT_WITH = ("name", "llm_config", "dataset")
_INIT = "def __init__(self, name, llm_config, dataset)"


@dataclass(frozen=True)
class Shape:
    """`classes` are `Workflow` and those of the program's classes that it inherits from."""

    classes: list[ast.ClassDef]
    init: ast.FunctionDef
    call: ast.AsyncFunctionDef


def check_shape(tree: ast.Module, domain: str, findings: Findings) -> Shape | None:
    call_form = f"async def __call__(self, problem{', entry_point' * (domain == 'code')})"
    workflow = definition_of("Workflow", tree.body)
    if not isinstance(workflow, ast.ClassDef):
        findings.error(None, f"define `class Workflow`, with `{_INIT}` and `{call_form}`")
        return None
    classes = [workflow]
    for each in classes:
        bases = (definition_of(ast.unparse(base), tree.body) for base in each.bases)
        classes += [
            base for base in bases if isinstance(base, ast.ClassDef) and base not in classes
        ]
    body = [statement for each in reversed(classes) for statement in each.body]
    init, call = definition_of("__init__", body), definition_of("__call__", body)
    if not isinstance(init, ast.FunctionDef) or not _takes_the_keywords(init.args):
        findings.error(init or workflow, f"Workflow needs `{_INIT}`")
        init = None
    if not isinstance(call, ast.AsyncFunctionDef) or not _takes_the_problem(call, domain, findings):
        findings.error(call or workflow, f"Workflow needs `{call_form}`")
        return None
    if not any(isinstance(node, ast.Return) and node.value for node in ast.walk(call)):
        findings.error(call, "__call__ must return the answer")
    return Shape(classes, init, call) if init else None


def _takes_the_keywords(arguments: ast.arguments) -> bool:
    positional = [*arguments.posonlyargs, *arguments.args]
    accepted = {each.arg for each in [*positional[1:], *arguments.kwonlyargs]}
    required = {each.arg for each in positional[1 : len(positional) - len(arguments.defaults)]}
    takes_all = arguments.kwarg is not None or accepted >= set(_BUILT_WITH)
    return bool(positional) and takes_all and required <= set(_BUILT_WITH)


def _takes_the_problem(call: ast.AsyncFunctionDef, domain: str, findings: Findings) -> bool:
    arguments = call.args
    positional = len(arguments.posonlyargs) + len(arguments.args)
    given = 3 if domain == "code" else 2
    if domain == "code" and positional == 2 and not (arguments.vararg or arguments.kwonlyargs):
        if "entry_point" in bound_names(arguments):
            return False
        arguments.args.append(ast.arg("entry_point"))
        arguments.defaults.append(ast.Constant(None))
        findings.repair(call, "added the parameter entry_point to __call__")
        return True
    enough = positional >= given or arguments.vararg is not None
    return enough and positional - len(arguments.defaults) <= given
