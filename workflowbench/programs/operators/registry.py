"""The operators that programs can name: the stock ones, and users' own."""

import inspect
import typing
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.plugins import import_attribute
from workflowbench.programs.operators import stock
from workflowbench.programs.operators.context import OperatorRefusal
from workflowbench.programs.problems.problem import DOMAINS
from workflowbench.programs.sandboxed.stand_ins import MODEL_CALL

Function = Callable[..., Awaitable[Mapping[str, Any]]]


@dataclass(frozen=True)
class OperatorSpec:
    """`arguments` are given when it is called, and `settings` when it is built."""

    name: str
    function: Function
    arguments: inspect.Signature
    settings: inspect.Signature
    returns: tuple[str, ...]
    domains: tuple[str, ...]

    @staticmethod
    def of(
        name: str, function: Function, returns: Iterable[str], domains: Iterable[str] = DOMAINS
    ) -> "OperatorSpec":
        _, *parameters = inspect.signature(function, eval_str=True).parameters.values()
        settings = [
            each.replace(kind=each.POSITIONAL_OR_KEYWORD)
            for each in parameters
            if each.kind is each.KEYWORD_ONLY
        ]
        arguments = [each for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD]
        if len(arguments) + len(settings) < len(parameters):
            raise WorkflowBenchError(f"every parameter of the operator {name} needs a name")
        settings.sort(key=lambda each: each.default is not each.empty)
        signatures = inspect.Signature(arguments), inspect.Signature(settings)
        return OperatorSpec(name, function, *signatures, tuple(returns), tuple(domains))

    def bind(
        self, signature: inspect.Signature, values: Sequence[Any], keywords: Mapping[str, Any]
    ) -> dict[str, Any]:
        """A program's values by name, in the types that the function declares."""
        try:
            bound = signature.bind(*values, **keywords).arguments
        except TypeError as error:
            raise OperatorRefusal(f"{error}; it is {self.usage()}") from None
        return {name: _converted(signature.parameters[name], bound[name]) for name in bound}

    def usage(self) -> str:
        """As in ``Programmer(problem, analysis='None')``."""
        return f"{self.name}({_listed(self.arguments)})"


def _listed(signature: inspect.Signature) -> str:
    shown = [each for each in signature.parameters.values() if each.annotation is not stock.Mode]
    return ", ".join(str(each.replace(annotation=each.empty)) for each in shown)


def _converted(parameter: inspect.Parameter, value: Any) -> Any:
    wanted = parameter.annotation
    if wanted is str:
        return "" if value is None else str(value)
    kind = typing.get_origin(wanted) or wanted
    if kind in (int, bool, list, dict) and not isinstance(value, kind):
        raise OperatorRefusal(
            f"{parameter.name} must be {kind.__name__}, not {type(value).__name__}"
        )
    return [str(each) for each in value] if wanted == list[str] else value


_STOCK = [
    OperatorSpec.of("Custom", stock.custom, ["response"]),
    OperatorSpec.of("CustomCodeGenerate", stock.custom_code_generate, ["response"], ["code"]),
    OperatorSpec.of("AnswerGenerate", stock.answer_generate, ["thought", "answer"]),
    OperatorSpec.of("Programmer", stock.programmer, ["code", "output"]),
    OperatorSpec.of("Test", stock.run_tests, ["result", "solution"], ["code"]),
    OperatorSpec.of("Review", stock.review, ["review_result", "feedback"]),
    OperatorSpec.of("Revise", stock.revise, ["solution"]),
    OperatorSpec.of("ScEnsemble", stock.sc_ensemble, ["response"]),
    OperatorSpec.of("MdEnsemble", stock.md_ensemble, ["solution"]),
    OperatorSpec.of("Format", stock.format_answer, ["response"]),
    OperatorSpec.of("Decompose", stock.decompose, ["subproblems", "reasoning", "count"]),
    OperatorSpec.of(
        "Verify", stock.verify, ["is_valid", "issues", "corrected_answer", "original_answer"]
    ),
]

OPERATORS = {operator.name: operator for operator in _STOCK}
MODEL = OperatorSpec.of(MODEL_CALL, stock.model_call, ["response"])


def register_operator(
    name: str,
    function: Function,
    *,
    returns: Iterable[str],
    domains: Iterable[str] = DOMAINS,
    replace: bool = False,
) -> None:
    """Make an operator available to programs as `operator.NAME`, in this process.

    Args:
        name: The operator's name: an identifier that starts with a capital letter.
        function: An ``async def f(context, ...)``, whose keyword-only parameters are given when the
            operator is built. It runs outside the sandbox, on arguments that a model chose.
        returns: The keys of the JSON object that it returns.
        domains: The kinds of problem on which it may be used.
        replace: Whether to replace an existing operator of that name.
    """
    if not (name.isidentifier() and name[0].isupper()):
        raise WorkflowBenchError(f"an operator's name must be a capitalised identifier: {name!r}")
    if name in OPERATORS and not replace:
        raise WorkflowBenchError(f"there is an operator {name} already; pass replace=True")
    if not inspect.iscoroutinefunction(function) or not inspect.signature(function).parameters:
        raise WorkflowBenchError(f"the operator {name} must be `async def f(context, ...)`")
    returns, domains = (
        [each] if isinstance(each, str) else list(each) for each in (returns, domains)
    )
    for domain in domains:
        check_choice("domain", domain, DOMAINS)
    OPERATORS[name] = OperatorSpec.of(name, function, returns, domains)


def describe_operators(domain: str | None = None) -> str:
    """Return a line on each operator, for the prompt of a model that writes programs.

    Args:
        domain: If given, only the operators that this kind of problem allows.
    """
    if domain is not None:
        check_choice("domain", domain, DOMAINS)
    lines = []
    for operator in OPERATORS.values():
        if domain is None or domain in operator.domains:
            purpose = (inspect.getdoc(operator.function) or "").partition("\n")[0]
            settings = operator.settings
            built = f" Built with {_listed(settings)}." if settings.parameters else ""
            keys = ", ".join(operator.returns)
            lines.append(f"{operator.usage()} -> {{{keys}}}: {purpose}{built}".rstrip(": "))
    return "\n".join(lines)


def register_operators(specs: Iterable[str]) -> None:
    """Call each ``module:function``, which registers operators."""
    for spec in specs:
        register = import_attribute(spec)
        if not callable(register):
            raise WorkflowBenchError(f"{spec} is not a function")
        try:
            register()
        except WorkflowBenchError:
            raise
        except Exception as error:
            raise WorkflowBenchError(
                f"{spec}() failed ({type(error).__name__}: {error}); name a function that takes "
                "no arguments and calls register_operator"
            ) from error
