"""Checking and repairing how operators are named, built, called and awaited."""

import ast
import inspect
from collections import defaultdict
from collections.abc import Iterator

from workflowbench.errors import unknown_name
from workflowbench.programs import dialects
from workflowbench.programs.operators.registry import OPERATORS, OperatorSpec
from workflowbench.programs.validation.structure import (
    Names,
    ProgramFindings,
    Shape,
    is_standard_operator,
)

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


def check_names(
    tree: ast.Module, names: Names, domain: str, findings: ProgramFindings
) -> list[str]:
    """The operators that the program names, after putting their spelling right."""
    allowed = [name for name, operator in OPERATORS.items() if domain in operator.domains]
    used = []
    for node in ast.walk(tree):
        written = names.member_of(dialects.OPERATORS, node)
        if written is None or is_standard_operator(written):
            continue
        name = _operator_spelt(written) if isinstance(node, ast.Attribute) else written
        if name not in OPERATORS:
            findings.error(node, str(unknown_name("operator", written, allowed)))
            continue
        if name != written and isinstance(node, ast.Attribute):
            findings.repair(node, f"changed operator.{written} to operator.{name}")
            node.attr = name
        if name not in allowed:
            findings.error(node, f"remove {name}: it cannot be used on {domain} problems")
        used.append(name)
    return list(dict.fromkeys(used))


def _operator_spelt(written: str) -> str:
    """``sc_ensemble`` is ScEnsemble. What is no operator's name comes back as it is."""
    plain = written.replace("_", "").lower()
    spellings = {name.replace("_", "").lower(): name for name in OPERATORS}
    return written if written in OPERATORS else spellings.get(plain, written)


def build_missing(tree: ast.Module, shape: Shape, findings: ProgramFindings) -> None:
    """Build ``self.review`` in __init__, if it is called and never set."""
    known = {getattr(node, "name", "") for node in ast.walk(tree)}
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(_, name, ast.Store()) | ast.Name(name, ast.Store()) if not (
                isinstance(node, ast.Name) and _is_local(node, shape)
            ):
                known.add(name)
            case ast.ImportFrom(str(module)) if "Workflow" in dialects.MEMBERS.get(module, ()):
                known.add("llm")  # AFlow's base class builds it
            case ast.Call(ast.Name("setattr")):
                return  # attributes are made as it runs, so none is known to be missing
    this = [*shape.init.args.posonlyargs, *shape.init.args.args][0].arg
    model = f"{this}.llm" if "llm" in known else "create_llm_instance({})"
    for node in (node for each in shape.classes for node in ast.walk(each)):
        match node:
            case ast.Call(ast.Attribute(ast.Name("self"), attribute)) if attribute not in known:
                known.add(attribute)
                name = _operator_spelt(attribute.removesuffix("_operator").removesuffix("_op"))
                if name not in OPERATORS:
                    findings.error(node, f"self.{attribute} is called but never set in __init__")
                    continue
                (built,) = ast.parse(f"{this}.{attribute} = operator.{name}({model})").body
                for part in ast.walk(built):
                    ast.copy_location(part, node)
                shape.init.body.append(built)
                findings.repair(node, f"built self.{attribute} as operator.{name} in __init__")


def _is_local(name: ast.Name, shape: Shape) -> bool:
    """Whether it is anything but an attribute that the class body sets."""
    statements = (each for workflow in shape.classes for each in workflow.body)
    return not any(
        name in ast.walk(each)
        for each in statements
        if isinstance(each, ast.Assign | ast.AnnAssign)
    )


def operator_calls(tree: ast.Module, names: Names) -> Iterator[tuple[ast.Call, OperatorSpec]]:
    """Calls of built operators. A variable that may hold two things is left to run time."""
    holders: dict[str, set[str | None]] = defaultdict(set)
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign | ast.AnnAssign):
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                holders[ast.unparse(target)].add(names.built_by(node.value))
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            held = holders.get(ast.unparse(node.func), {names.built_by(node.func)})
            if len(held) == 1 and (name := next(iter(held))) in OPERATORS:
                yield node, OPERATORS[name]


def check_building(tree: ast.Module, names: Names, findings: ProgramFindings) -> None:
    model = inspect.Parameter("llm", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    label = model.replace(name="name", default="")
    for node in ast.walk(tree):
        name = names.built_by(node)
        if isinstance(node, ast.Call) and name in OPERATORS:
            settings = OPERATORS[name].settings.parameters.values()
            optional = [each.replace(default=None) for each in settings]
            if fault := _misfit(node, inspect.Signature([model, label, *optional])):
                findings.error(
                    node,
                    f"{fault}: build it as operator.{name}(self.llm), then await that with "
                    f"({', '.join(OPERATORS[name].arguments.parameters)})",
                )


def check_arguments(
    call: ast.Call, operator: OperatorSpec, shape: Shape, findings: ProgramFindings
) -> None:
    fault = _misfit(call, operator.arguments)
    parameters = [*shape.call.args.posonlyargs, *shape.call.args.args]
    if fault and len(parameters) > 2 and call in ast.walk(shape.call):
        added = ast.keyword("entry_point", ast.Name(parameters[2].arg, ast.Load()))
        if not _misfit(ast.Call(call.func, call.args, [*call.keywords, added]), operator.arguments):
            call.keywords.append(added)
            findings.repair(call, f"passed entry_point to {operator.name}")
            return
    if fault:
        findings.error(call, f"{fault}: call it as {operator.usage()}")


def _misfit(call: ast.Call, signature: inspect.Signature) -> str | None:
    keywords = [keyword.arg for keyword in call.keywords if keyword.arg]
    unpacks = len(keywords) < len(call.keywords) or any(type(a) is ast.Starred for a in call.args)
    if unknown := [name for name in keywords if name not in signature.parameters]:
        return f"there is no argument {unknown[0]!r}"
    try:
        if len(set(keywords)) < len(keywords):
            raise TypeError("an argument is repeated")
        if not unpacks:
            signature.bind(*call.args, **dict.fromkeys(keywords))
    except TypeError as error:
        return str(error)
    return None


def add_awaits(tree: ast.Module, calls: list[ast.Call], findings: ProgramFindings) -> None:
    """Add a missing `await`, where the call is surely not meant to be awaited later.

    `calls` are those of operators; those of the model and of async methods are found here.
    """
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
    call: ast.Call, parents: dict[ast.AST, ast.AST], findings: ProgramFindings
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
