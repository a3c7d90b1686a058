"""Picking a step's arguments out of earlier results. What is not certain is an error."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from workflowbench.command_lines import command_line
from workflowbench.executor.definition.picks import EVERY_ITEM, FIRST_ITEM, Pick
from workflowbench.executor.definition.spec import StepSpec, WorkflowSpec
from workflowbench.executor.definition.values import Absent, is_same
from workflowbench.planning.fields import ANY_ITEM, FieldPath, fields_of, parts_of, paths_for
from workflowbench.tools.formats.guesses import identifier_named
from workflowbench.tools.tool import in_words

_MOST_SHOWN = 5
_MORE_PAGES = re.compile(r"(?:has )?next(?: page)?(?: cursor| token| url| link)?|has more")
_LABELS = ("name", "title", "label")


@dataclass(frozen=True)
class _Candidate:
    """A value at the end of a path, with the positions and the records on the way to it."""

    value: Any
    positions: tuple[int, ...] = ()
    records: tuple[Mapping[Any, Any], ...] = ()  # from the list's item down, if there is a list


@dataclass(frozen=True)
class _Selection:
    path: FieldPath
    items: list[_Candidate]
    is_partial: bool

    @property
    def listing(self) -> FieldPath | None:
        """The path of the list that its items are in, if they are in one."""
        if self.items and not self.items[0].positions:
            return None
        stars = [at for at, key in enumerate(self.path) if key == ANY_ITEM]
        return tuple(key for key in self.path[: max(stars, default=0)] if key != ANY_ITEM)


class Picker:
    """Picks from the results as they are now. `value` reads one, as `StepInputs.value` does."""

    def __init__(self, spec: WorkflowSpec, value: Callable[[str, int | None], Any]) -> None:
        self._spec, self._value = spec, value
        self._parts: dict[tuple[str, Pick, int | None], _Selection] = {}

    def items(self, artifact: str) -> Sequence[Any]:
        """Return the items of a result for which `each` was chosen. All its users share them."""
        parts = [
            self._part(step, name, pick, None)
            for step in self._spec.steps.values()
            for name, pick in step.picks.items()
            if pick.source == artifact
        ]
        if any(part.is_partial for part in parts):
            raise _first_page(artifact)
        listed = [part for part in parts if part.listing is not None]
        if len({(p.listing, tuple(item.positions for item in p.items)) for p in listed}) > 1:
            raise Absent(f"{artifact} has several lists, so `each` does not say which is meant")
        return (listed or parts)[0].items

    def arguments(self, step: StepSpec, position: int | None) -> dict[str, Any]:
        """Return the step's picked arguments; in a loop, those for the item at `position`."""
        picked: dict[str, Any] = {}
        found: dict[tuple[str, FieldPath], str] = {}
        for name, pick in step.picks.items():
            giver = self._spec.steps.get(pick.source)
            in_step = giver and giver.picks and giver.for_each  # it has a result for each item
            part = self._part(step, name, pick, position if in_step else None)
            is_searched = pick.path is None and bool(part.items)
            if is_searched and found.setdefault((pick.source, part.path), name) != name:
                other = found[pick.source, part.path]
                raise _unclear(step, name, f"{pick.source} has one value for {other} and {name}")
            items = self._chosen(pick, part, position)
            picked[name] = _argument(step, name, pick, items)
        return picked

    def _part(self, step: StepSpec, name: str, pick: Pick, position: int | None) -> _Selection:
        if (key := (name, pick, position)) not in self._parts:
            reference = pick.source if position is None else f"{pick.source}.{ANY_ITEM}"
            result = self._value(reference, position)
            if pick.path is None:
                path = _search(step, name, pick, result)
            else:
                path = tuple(pick.path.split(".")) if pick.path else ()
            items = list(_walk(_Candidate(result), path))
            self._parts[key] = _Selection(path, items, _has_more_pages(result, path))
        return self._parts[key]

    def _chosen(self, pick: Pick, part: _Selection, position: int | None) -> list[_Candidate]:
        choice = self._spec.choices.get(pick.source)
        if choice and part.listing is None and isinstance(part.items[0].value, list | tuple):
            raise Absent(f"{pick.source} is passed on whole, so no item of it can be chosen")
        if choice == EVERY_ITEM:
            return part.items if part.listing is None else [part.items[position or 0]]
        if choice == FIRST_ITEM:
            return [item for item in part.items if not any(item.positions)]
        if isinstance(choice, dict):
            matching = [item for item in part.items if _matches(item, choice)]
            if not matching:
                wanted = " and ".join(f"{key} {value!r:.60}" for key, value in choice.items())
                has = f"; it has {_listed(part.items)}" if part.items else ""
                raise Absent(f"no item of {pick.source} has {wanted}{has}")
            if part.is_partial and pick.type == "array":
                raise _first_page(pick.source)
            return matching
        if part.is_partial:
            raise _first_page(pick.source)
        return part.items


def _search(step: StepSpec, name: str, pick: Pick, result: Any) -> FieldPath:
    paths = paths_for(name, pick.type or "", result, pick.of or pick.source)
    is_text = isinstance(result, str) and (pick.type or identifier_named(name))
    if is_text and len(result.split()) != 1:
        raise _unclear(step, name, f"{pick.source} is text, {result!r:.80}, and not one {name}")
    if not paths:
        parts = parts_of(result)
        has = [".".join([pick.source, *p]) for p in parts if p and p[-1] != ANY_ITEM][:12]
        shown = f"it has {', '.join(has)}" if has else f"it is {result!r:.60}"
        raise _unclear(step, name, f"no part of {pick.source} is named as {name}; {shown}")
    first, *others = ([item.value for item in _walk(_Candidate(result), path)] for path in paths)
    if not all(is_same(first, other) for other in others):
        options = " or ".join(".".join([pick.source, *path]) for path in paths[:_MOST_SHOWN])
        raise _unclear(step, name, f"{name} could be {options}")
    return paths[0]


def _walk(item: _Candidate, path: FieldPath) -> Iterator[_Candidate]:
    """Yield what is at the path, or None where that is missing.

    Tools are loose about lists: a server sends a list of one as that item, and a schema may give
    one record where a list of them comes. So a list and its `*` each do without the other.
    """
    if not path:
        yield item
        return
    value, key = item.value, path[0]
    if isinstance(value, list | tuple):
        if key.isdecimal():
            inner = value[int(key)] if int(key) < len(value) else None
            yield from _walk(_Candidate(inner, item.positions, item.records), path[1:])
            return
        records = item.records if item.positions else ()
        for at, inner in enumerate(value):
            yield from _walk(
                _Candidate(inner, (*item.positions, at), records), path[key == ANY_ITEM :]
            )
    elif key == ANY_ITEM:
        yield from _walk(item, path[1:])
    else:
        fields = fields_of(value) or {}
        yield from _walk(
            _Candidate(fields.get(key), item.positions, (*item.records, fields)), path[1:]
        )


def _has_more_pages(result: Any, path: FieldPath) -> bool:
    """Whether the result says that the list on this path goes on."""
    if ANY_ITEM not in path or fields_of(result) is None:
        return False
    return any(
        _MORE_PAGES.fullmatch(in_words(at[-1])) and isinstance(value, str | int) and value
        for at, values in parts_of(result).items()
        if at and ANY_ITEM not in at
        for value in values
    )


def _records(item: _Candidate) -> list[Mapping[Any, Any]]:
    return [*item.records, fields_of(item.value) or {}]


def _matches(item: _Candidate, wanted: Mapping[str, Any]) -> bool:
    """A field is read in the outermost record that has it, so that all picks agree on the item."""
    for key, value in wanted.items():
        holder = next((record for record in _records(item) if key in record), None)
        if holder is not None:
            if str(holder[key]) != str(value):
                return False
        elif item.positions or not _lists(_records(item)[0], key):
            return False
    return True


def _lists(record: Mapping[Any, Any], key: str) -> bool:
    """Whether it has items with this field. Its own fields then hold for whichever is chosen."""
    return any(path[-2:] == (ANY_ITEM, key) for path in parts_of(record))


def _argument(step: StepSpec, name: str, pick: Pick, items: list[_Candidate]) -> Any:
    values = [item.value for item in items]
    if any(value is None for value in values):
        where = ".".join(filter(None, [pick.source, pick.path]))
        raise _unclear(step, name, f"{name} is missing or null in {where}")
    if pick.type == "array":
        is_whole = len(items) == 1 and not items[0].positions
        return values[0] if is_whole and isinstance(values[0], list | tuple) else values
    if not values:
        raise Absent(f"{pick.source} has no items, so there is no {name}")
    if not all(is_same(values[0], other) for other in values[1:]):
        field = _label(items[0]) or ("FIELD", "VALUE")
        option = command_line(f"{pick.source}.{field[0]}={field[1]}")
        raise Absent(
            f"{step.tool} takes one {name}, and {pick.source} has {len(items)}: {_listed(items)}. "
            f"Pass --choose {option}, --choose {pick.source}={FIRST_ITEM}, "
            f"--choose {pick.source}={EVERY_ITEM}, or --set {step.gives}.{name}=VALUE"
        )
    value = values[0]
    is_nested = isinstance(value, list | tuple) or fields_of(value) is not None
    if is_nested and pick.type not in (None, "object"):
        raise _unclear(step, name, f"{name} must be of type {pick.type}, and is {value!r:.60}")
    # One tool's id is often a number where the next takes it as text.
    if pick.type == "string" and type(value) is int:
        return str(value)
    is_whole_number = isinstance(value, str) and re.fullmatch(r"0|[1-9][0-9]{0,30}", value)
    return int(value) if pick.type in ("integer", "number") and is_whole_number else value


def _label(item: _Candidate) -> tuple[str, Any] | None:
    """The field by which a person would know the item."""
    named = (
        (key, record[key]) for key in (*_LABELS, "id") for record in _records(item) if key in record
    )
    return next(named, None)


def _listed(items: Sequence[_Candidate]) -> str:
    shown = []
    for item in items[:_MOST_SHOWN]:
        label = _label(item)
        is_new = label is not None and label[1] is not item.value
        shown.append(f"{item.value!r:.40}" + (f" ({label[1]!s:.40})" if label and is_new else ""))
    return ", ".join(shown) + ", ..." * (len(items) > _MOST_SHOWN)


def _unclear(step: StepSpec, name: str, problem: str) -> Absent:
    key = f"{step.gives}.{name}"
    return Absent(f"{problem}. Pass --pick {key}=PART or --set {key}=VALUE")


def _first_page(artifact: str) -> Absent:
    return Absent(
        f"{artifact} is only the first page of a list. Give its step `pages`, or choose one item "
        f"with --choose {artifact}.FIELD=VALUE or --choose {artifact}={FIRST_ITEM}"
    )
