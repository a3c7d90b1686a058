"""Which imports are allowed, and which names they give to the operators and the prompts."""

import ast
import operator as standard_operator
from collections.abc import Iterator

from workflowbench.errors import unknown_name
from workflowbench.programs import dialects
from workflowbench.programs.operators.registry import OPERATORS
from workflowbench.programs.validation.findings import Findings

_FORBIDDEN_CALLS = ("__import__", "open", "input", "breakpoint")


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

    def _path(self, node: ast.AST) -> str:
        if isinstance(node, ast.Attribute):
            return f"{self._path(node.value)}.{node.attr}"
        return self._paths.get(node.id, node.id) if isinstance(node, ast.Name) else "?"


_ANY_PROMPTS = "workspace.any.workflows.round_0.prompt"


def check_imports(tree: ast.Module, findings: Findings) -> None:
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


def check_prompts(tree: ast.Module, prompts: ast.Module, names: Names, findings: Findings) -> None:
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
