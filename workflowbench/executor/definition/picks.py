"""An argument that is picked out of a result, and the user's choice among a result's items."""

from collections.abc import Collection, Iterable, Mapping
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from workflowbench.errors import WorkflowBenchError, unknown_name
from workflowbench.executor.definition.values import split_reference
from workflowbench.tools.formats.native import one_of
from workflowbench.tools.tool import PARAMETER_TYPES

FIRST_ITEM = "first"
EVERY_ITEM = "each"

Choice = str | dict[str, Any]  # one of the two words, or the fields of the item


class Pick(BaseModel):
    """With no `path`, the part is found by the argument's name. `of` is what the result lists."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    source: str = Field(alias="from", min_length=1)
    path: str | None = None
    of: str | None = None
    type: Annotated[str, one_of("type", PARAMETER_TYPES)] | None = None


def choices_from(
    layers: Iterable[Mapping[str, Any]], picked: Collection[str], source: str
) -> dict[str, Choice]:
    """Read `ARTIFACT: CHOICE` and `ARTIFACT.FIELD: VALUE`. A later layer's choice wins whole."""
    choices: dict[str, Choice] = {}
    for layer in layers:
        made: dict[str, Choice] = {}
        for key, value in layer.items():
            artifact, path = split_reference(key, picked)
            if artifact not in picked:
                problem = unknown_name("artifact to choose from", artifact, sorted(picked))
                raise WorkflowBenchError(f"{source}: {problem}")
            choice = {".".join(path): value} if path else value
            earlier = made.get(artifact, {})
            if isinstance(choice, Mapping) and choice and isinstance(earlier, dict):
                made[artifact] = earlier | dict(choice)
            elif choice in (FIRST_ITEM, EVERY_ITEM) and not earlier:
                made[artifact] = choice
            else:
                raise WorkflowBenchError(
                    f"{source}: choose one of {artifact}.FIELD=VALUE, {artifact}={FIRST_ITEM} and "
                    f"{artifact}={EVERY_ITEM}; got {key}={value!r:.60}"
                )
        choices |= made
    return choices
