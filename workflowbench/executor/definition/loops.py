"""Steps that make several calls: one for each item of a list, and one for each page."""

from collections.abc import Mapping, Sequence
from typing import Any

from workflowbench.executor.definition.values import part_of

EACH = "*"

NO_RESULT: Any = object()  # in place of the result of a call that was not made


class Skipped(Exception):
    """A call's condition is false, or it reads the result of a call that was not made."""


def follow(value: Any, path: Sequence[str], name: str, position: int | None = None) -> Any:
    """Follow a path into the artifact `name`.

    In a loop, the first ``*`` stands for the item's `position`. Any other gathers from every item.
    """
    for at, key in enumerate(path):
        if value is NO_RESULT:
            break
        if key == EACH and isinstance(value, list | tuple):
            if position is None:
                made = [item for item in value if item is not NO_RESULT]
                return [follow(item, path[at + 1 :], name) for item in made]
            key, position = str(position), None
        value, name = part_of(value, [key], name), f"{name}.{key}"
    if value is NO_RESULT:
        raise Skipped
    if isinstance(value, list) and any(item is NO_RESULT for item in value):
        return [None if item is NO_RESULT else item for item in value]
    return value


def next_page(pages: Mapping[str, str], page: Any) -> dict[str, Any] | None:
    """The arguments that ask for the page after this one, or None if it is the last."""
    onward = {n: page.get(key) if isinstance(page, dict) else None for n, key in pages.items()}
    return onward if onward and all(each not in (None, "") for each in onward.values()) else None


def join_pages(result: dict[str, Any], page: Any) -> dict[str, Any]:
    """Add a page's lists to those of the pages before it. Its other fields replace theirs."""
    joined = dict(result)
    for key, part in page.items() if isinstance(page, dict) else ():
        if not isinstance(result.get(key), list):
            joined[key] = part
        elif isinstance(part, list):
            joined[key] = result[key] + part
    return joined
