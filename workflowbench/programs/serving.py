"""The host's answers to one program's operator calls."""

from typing import Any

from pydantic import BaseModel, ValidationError

from workflowbench.errors import WorkflowBenchError
from workflowbench.llm.messages import well_formed
from workflowbench.programs.operators.context import (
    Budget,
    OperatorContext,
    OperatorRefusal,
    TooManyModelCalls,
)
from workflowbench.programs.operators.registry import MODEL, OPERATORS, OperatorSpec
from workflowbench.programs.results import OperatorCall


class _Request(BaseModel):
    operator: str
    settings: tuple[list[Any], dict[str, Any]]
    arguments: list[Any]
    keywords: dict[str, Any]


class OperatorServer:
    """Runs the operators that a program calls, and checks each request again."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._calls: list[OperatorCall | None] = []

    @property
    def trace(self) -> tuple[OperatorCall, ...]:
        """In the order in which the calls began."""
        return tuple(filter(None, self._calls))

    async def serve(self, message: Any) -> dict[str, Any]:
        try:
            request = _Request.model_validate(well_formed(message))  # validation can be dodged
        except (ValidationError, RecursionError):
            return self._reply(None, "that is not an operator call")
        operator = MODEL if request.operator == MODEL.name else OPERATORS.get(request.operator)
        domain = self._budget.problem.domain
        if operator is None or domain not in operator.domains:
            return self._reply(None, f"there is no operator {request.operator:.80} for {domain}")
        place = len(self._calls)
        self._calls.append(None)
        call = self._calls[place] = await self._call(operator, request)
        return self._reply(call.result, call.error)

    async def _call(self, operator: OperatorSpec, request: _Request) -> OperatorCall:
        context = OperatorContext(self._budget)
        arguments, result, error = {}, None, ""
        try:
            arguments = operator.bind(operator.arguments, request.arguments, request.keywords)
            arguments |= operator.bind(operator.settings, *request.settings)
            result = await operator.function(context, **arguments)
        except (WorkflowBenchError, TooManyModelCalls):
            raise
        except OperatorRefusal as refusal:
            error = f"{operator.name}: {refusal}"
        except Exception as failure:  # a user's operator, on arguments that it did not expect
            error = f"{operator.name}: {type(failure).__name__}: {failure}"
        else:
            result = _checked(operator, result)
        return OperatorCall(operator.name, arguments, result, error, context.usage)

    def _reply(self, result: Any, error: str) -> dict[str, Any]:
        usage = self._budget.usage
        summary = {
            "total_cost": usage.cost or 0.0,
            "total_input_tokens": usage.input_tokens,
            "total_output_tokens": usage.output_tokens,
            "total_tokens": usage.tokens,
            "call_count": usage.calls,
        }
        return {"result": result, "error": error, "usage": summary}


def _checked(operator: OperatorSpec, result: Any) -> Any:
    """A faulty operator is its author's to mend, and must not count against programs."""
    try:
        copy = well_formed(result)
    except (TypeError, ValueError):
        copy = None
    if not isinstance(copy, dict) or not copy.keys() >= set(operator.returns):
        keys = ", ".join(operator.returns)
        raise WorkflowBenchError(f"the operator {operator.name} must return JSON with {keys}")
    return copy
