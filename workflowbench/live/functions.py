"""Python functions as a world's tools: a schema from each signature, and checked calls."""

import inspect
import typing
from collections.abc import Callable, Mapping
from typing import Any

from pydantic import ConfigDict, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema

from workflowbench.executor.toolset.failures import ToolError


class _WithoutTitles(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


class Signature:
    """The arguments that a function takes, after its first `skip`.

    Attributes:
        schema: Their JSON schema. ``Annotated[str, Field(description=...)]`` describes one.
    """

    def __init__(self, function: Callable[..., Any], skip: int = 0) -> None:
        hints = typing.get_type_hints(function, include_extras=True)
        parameters = list(inspect.signature(function).parameters.values())[skip:]
        named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        # By alias, because a parameter may have the name of one of pydantic's own attributes.
        self._names = {f"field{number}": each.name for number, each in enumerate(named)}
        fields: dict[str, Any] = {
            field: (hints.get(each.name, Any), ... if each.default is each.empty else each.default)
            for field, each in zip(self._names, named, strict=True)
        }
        takes_more = any(each.kind is each.VAR_KEYWORD for each in parameters)
        config = ConfigDict(
            extra="allow" if takes_more else "forbid", alias_generator=self._names.__getitem__
        )
        self._model = create_model("Arguments", __config__=config, **fields)
        self.schema = self._model.model_json_schema(schema_generator=_WithoutTitles)
        del self.schema["title"]

    def checked(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments as the function takes them, or a `ToolError` that says what is wrong."""
        try:
            parsed = self._model.model_validate(arguments)
        except ValidationError as error:
            problems = [
                f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:3]
            ]
            raise ToolError("bad_arguments", f"400 Bad Request: {'; '.join(problems)}") from None
        given = {self._names[field]: value for field, value in vars(parsed).items()}
        return given | (parsed.model_extra or {})
