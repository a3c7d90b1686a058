"""Checking a program's imports and prompts, and the shape of its class `Workflow`."""

import ast
import operator as standard_operator
from collections.abc import Iterator
from dataclasses import dataclass, field

from workflowbench.errors import unknown_name
from workflowbench.programs import dialects
from workflowbench.programs.operators.registry import OPERATORS
from workflowbench.programs.syntax import definition_of

_FORBIDDEN_CALLS = ("__import__", "open", "input", "breakpoint")
_ANY_PROMPTS = "workspace.any.workflows.round_0.prompt"
_BUILT_WITH = ("name", "llm_config", "dataset")
_INIT = "def __init__(self, name, llm_config, dataset)"


@dataclass
class ProgramFindings:
    """Errors say what to change, and repairs what was changed. Lines are those of the author."""

    errors: list[str] = field(default_factory=list)
    repairs: list[str] = field(default_factory=list)
    file: str = ""

    def error(self, node: ast.AST | None, message: str) -> None:
        self.errors.append(self._placed(node, message))

    def repair(self, node: ast.AST | None, message: str) -> None:
        self.repairs.append(self._placed(node, message))

    def _placed(self, node: ast.AST | None, message: str) -> str:
        line = getattr(node, "lineno", None)
        place = ", ".join(filter(None, [self.file, line and f"line {line}"]))
        return f"{place}: {message}" if place else message


class Names:
    """Resolves an expression such as ``operator.Custom`` to (role, member)."""

    def __init__(self, tree: ast.Module) -> None:
        self._paths = {"operator": "operator", "prompt_custom": _ANY_PROMPTS}
        if "prompt_custom" in bound_names(tree):
            del self._paths["prompt_custom"]
        for node, module, member, alias in _imports(tree):
            if member == "*" and dialects.role_of(module) == dialects.OPERATORS:
                self._paths |= {name: f"{module}.{name}" for name in OPERATORS}
            elif isinstance(node, ast.ImportFrom):
                self._paths[alias or member] = dialects.dotted(module, member)
            elif alias:
                self._paths[alias] = module

    def member_of(self, role: str, node: ast.AST) -> str | None:
        """The name that `node` takes from the operators' or the prompts' module."""
        module, _, member = self._path(node).rpartition(".")
        return member if dialects.role_of(module) == role else None

    def built_by(self, node: ast.AST | None) -> str | None:
        """The operator that a call such as ``operator.Custom(llm)`` builds."""
        return self.member_of(dialects.OPERATORS, node.func) if isinstance(node, ast.Call) else None

    def _path(self, node: ast.AST) -> str:
        if isinstance(node, ast.Attribute):
            return f"{self._path(node.value)}.{node.attr}"
        return self._paths.get(node.id, node.id) if isinstance(node, ast.Name) else "?"


def check_imports(tree: ast.Module, findings: ProgramFindings) -> None:
    for node, module, member, _ in _imports(tree):
        offered = dialects.MEMBERS.get(module)
        if offered and member not in ("", "*", *offered):
            findings.error(node, f"{module} has no {member}; it offers {', '.join(offered)}")
        elif dialects.role_of(module) == dialects.OPERATORS and not (
            member in ("", "*", *OPERATORS) or is_standard_operator(member)
        ):
            findings.error(node, str(unknown_name("operator", member, OPERATORS)))
        elif not (
            module.partition(".")[0] in dialects.STANDARD_MODULES
            or dialects.is_provided(module)
            or dialects.is_provided(dialects.dotted(module, member))
        ):
            findings.error(
                node,
                f"remove the import of {module}: `operator`, `create_llm_instance` and "
                "`DatasetType` are in scope already, and only plain standard modules such as "
                "asyncio, collections, json, math and re can be imported",
            )
    own = bound_names(tree)
    for each in ast.walk(tree):
        match each:
            case ast.Call(ast.Name(name)) if name in _FORBIDDEN_CALLS and name not in own:
                findings.error(each, f"remove the call of {name}(): a program has no use of it")


def check_prompts(
    tree: ast.Module, prompts: ast.Module, names: Names, findings: ProgramFindings
) -> None:
    defined = bound_names(prompts) | {alias or member for _, _, member, alias in _imports(prompts)}
    for node in ast.walk(tree):
        name = names.member_of(dialects.PROMPTS, node)
        if name and name not in defined and not name.startswith("__"):
            advice = "define it in prompt.py" if prompts.body else "there is no prompt.py"
            findings.error(node, f"the prompt {name} is missing ({advice}); or write it in place")


def is_standard_operator(name: str) -> bool:
    return name in standard_operator.__all__


def bound_names(tree: ast.AST) -> set[str]:
    """Every name that is assigned, defined or a parameter, in any scope."""
    found = set()
    for node in ast.walk(tree):
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name) | ast.ClassDef(name):
                found.add(name)
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                found.add(name)
    return found


def _imports(tree: ast.Module) -> Iterator[tuple[ast.stmt, str, str, str | None]]:
    """Each import's statement, module, member ("" for the module itself) and alias."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((node, each.name, "", each.asname) for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            yield from ((node, module, each.name, each.asname) for each in node.names)


@dataclass(frozen=True)
class Shape:
    """`classes` are `Workflow` and those of the program's classes that it inherits from."""

    classes: list[ast.ClassDef]
    init: ast.FunctionDef
    call: ast.AsyncFunctionDef


def check_shape(tree: ast.Module, domain: str, findings: ProgramFindings) -> Shape | None:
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


def _takes_the_problem(call: ast.AsyncFunctionDef, domain: str, findings: ProgramFindings) -> bool:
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
