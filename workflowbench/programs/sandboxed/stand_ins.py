"""What a program finds in place of AFlow's model object, operators and formatters."""

import dataclasses
import logging
import re
from collections.abc import Mapping
from typing import Any, Self

from workflowbench.sandbox.messages import call_host_async

MODEL_CALL = "llm"

# The host's count, as of its last reply. A program can read it, and nothing is taken from it.
_usage: dict[str, Any] = dict.fromkeys(
    ["total_cost", "total_input_tokens", "total_output_tokens", "total_tokens", "call_count"], 0
)


class OperatorError(Exception):
    """An operator could not do as it was asked."""


class FormatError(Exception):
    """A reply was not in the form that a formatter asked for."""


async def _call(name: str, settings: Any, arguments: Any, keywords: Any) -> Any:
    request = {"operator": name, "settings": settings, "arguments": arguments, "keywords": keywords}
    reply = await call_host_async(_plain(request))
    _usage.update(reply["usage"])
    if reply["error"]:
        raise OperatorError(reply["error"])
    return reply["result"]


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset | type({}.values()) | type({}.keys())):
        return [_plain(item) for item in value]
    if hasattr(value, "__await__"):
        raise TypeError("an operator was given a call that has not been awaited")
    return value if isinstance(value, str | int | float | None) else str(value)


class Operator:
    def __init__(self, llm: Any = None, name: str = "", *options: Any, **settings: Any) -> None:
        self.llm, self.name = llm, name or type(self).__name__
        self._settings = [options, settings]

    async def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return await _call(type(self).__name__, self._settings, arguments, keywords)


class CostManager:
    total_cost = property(lambda _: _usage["total_cost"])
    total_prompt_tokens = property(lambda _: _usage["total_input_tokens"])
    total_completion_tokens = property(lambda _: _usage["total_output_tokens"])


class LanguageModel:
    def __init__(self, llm_config: Any = None) -> None:
        self.config = llm_config
        self.cost_manager = CostManager()

    async def __call__(self, prompt: Any) -> str:
        return str((await _call(MODEL_CALL, [[], {}], [prompt], {}))["response"])

    aask = __call__

    async def call_with_format(self, prompt: str, formatter: Any = None) -> Any:
        formatter = formatter or TextFormatter()
        is_valid, parsed = formatter.validate_response(await self(formatter.prepare_prompt(prompt)))
        if not is_valid:
            raise FormatError("the reply is not in the form that was asked for")
        return parsed

    def get_usage_summary(self) -> dict[str, Any]:
        return dict(_usage)


class Workflow:
    def __init__(self, name: str, llm_config: Any, dataset: str) -> None:
        self.name, self.dataset, self.llm = name, dataset, LanguageModel(llm_config)


class TextFormatter:
    def prepare_prompt(self, prompt: str) -> str:
        return prompt

    def validate_response(self, response: str) -> tuple[bool, Any]:
        return True, response


@dataclasses.dataclass
class XmlFormatter:
    fields: Mapping[str, str]

    @classmethod
    def from_dict(cls, fields: Mapping[str, str]) -> Self:
        return cls(fields)

    def prepare_prompt(self, prompt: str) -> str:
        form = "\n".join(f"<{name}>{meaning}</{name}>" for name, meaning in self.fields.items())
        return f"{prompt}\n\nReply in this form:\n{form}"

    def validate_response(self, response: str) -> tuple[bool, Any]:
        found = {name: re.search(f"<{name}>(.*?)</{name}>", response, re.S) for name in self.fields}
        parsed = {name: match[1].strip() for name, match in found.items() if match}
        return len(parsed) == len(found), parsed


@dataclasses.dataclass
class CodeFormatter:
    function_name: str = ""

    def prepare_prompt(self, prompt: str) -> str:
        defining = f" that defines {self.function_name}" if self.function_name else ""
        return f"{prompt}\n\nReply with one block of Python{defining}."

    def validate_response(self, response: str) -> tuple[bool, Any]:
        block = re.search(r"```\w*\n(.*?)```", response, re.S)
        code = block[1] if block else response
        return bool(code.strip()) and self.function_name in code, {"response": code}


class _Logger(logging.Logger):
    success = logging.Logger.info  # AFlow's logger has loguru's levels


logger = _Logger("program")
logger.addHandler(logging.NullHandler())
