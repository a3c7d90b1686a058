"""Grading on the outcome: what an episode changed, against what the reference changes."""

import json
import re
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple

_DEEPEST_REFERENCE = 4
_NUMBER = re.compile(r"-?(\d{1,3}(,\d{3})+|\d+)(\.\d+)?")
_WORD = re.compile(rf"(?<![\w.@/-])(?:{_NUMBER.pattern}(?![\w@/-]|\.\w)|\w(?:[\w.@/+-]*\w)?)")


@dataclass(frozen=True)
class StateTable:
    """One table of a world's state, as returned by `Instance.snapshot`.

    Attributes:
        columns: The column names.
        rows: A tuple of hashable cells for each row. Row order is not graded.
        key: The primary key's columns. Without a key, a changed row counts as a new row.
        generated: Whether the world generates the keys of new rows, which are then not graded.
        references: Foreign keys, as a mapping from a column to the table that it refers to.
    """

    columns: tuple[str, ...]
    rows: Sequence[tuple[Any, ...]]
    key: tuple[str, ...] = ()
    generated: bool = False
    references: Mapping[str, str] = field(default_factory=dict)

    def records(self) -> list[dict[str, Any]]:
        """Each row as a mapping from column to value."""
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]


State = Mapping[str, StateTable]


class StateChange(NamedTuple):
    """A row that was added or removed, or one cell of a row that was updated."""

    table: str
    kind: str
    row: str
    cell: str = ""

    def __str__(self) -> str:
        detail = f": {self.cell}" if self.cell else ""
        return f"{self.table}: {self.kind} {self.row}{detail}"


def sqlite_layout(connection: sqlite3.Connection) -> dict[str, StateTable]:
    """Each table of a database, with its keys and no rows.

    A key is taken as generated if it is SQLite's row id or is named ``id``, unless it refers to
    another table.
    """
    listed = connection.execute("SELECT name, type FROM pragma_table_list WHERE schema = 'main'")
    names = [
        n for n, kind in listed if kind in ("table", "virtual") and not n.startswith("sqlite_")
    ]
    layout = {}
    for name in sorted(names):
        columns = connection.execute("SELECT name, type, pk FROM pragma_table_info(?)", [name])
        found = columns.fetchall()
        links = connection.execute('SELECT "from", "table" FROM pragma_foreign_key_list(?)', [name])
        spelling = {other.casefold(): other for other in names}
        references = {column: spelling.get(other.casefold(), other) for column, other in links}
        key = [(column, kind.upper()) for column, kind, place in found if place]
        generated = len(key) == 1 and key[0][0] not in references
        layout[name] = StateTable(
            columns=tuple(column for column, _, _ in found),
            rows=(),
            key=tuple(column for column, _ in key),
            generated=generated and (key[0][1] == "INTEGER" or key[0][0].casefold() == "id"),
            references=references,
        )
    return layout


def sqlite_table(connection: sqlite3.Connection, name: str, layout: StateTable) -> StateTable:
    """A table of `sqlite_layout` with the rows that it holds now."""
    columns = ", ".join(map(_quoted, layout.columns))
    rows = connection.execute(f"SELECT {columns} FROM {_quoted(name)}").fetchall()
    return StateTable(layout.columns, rows, layout.key, layout.generated, layout.references)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def json_tables(name: str, value: Any, ignore: Collection[str] = ()) -> dict[str, StateTable]:
    """A JSON value as tables: one for each list of objects, and one of the other values by path."""
    tables, leaves = {}, []

    def cell(part: Any) -> Any:
        return _as_text(without_keys(part, ignore)) if isinstance(part, dict | list) else part

    def walk(path: str, part: Any) -> None:
        if isinstance(part, dict) and part:
            for key, inner in part.items():
                if key not in ignore:
                    walk(f"{path}.{key}", inner)
        elif isinstance(part, list) and all(isinstance(item, dict) for item in part):
            columns = tuple(sorted({key for item in part for key in item}))
            rows = [tuple(cell(item.get(column)) for column in columns) for item in part]
            keyed = "id" in columns and len({cell(item.get("id")) for item in part}) == len(part)
            tables[path] = StateTable(columns, rows, ("id",) * keyed, keyed)
        elif part != {}:
            leaves.append((path, cell(part)))

    walk(name, value)
    return tables | {f"{name} values": StateTable(("path", "value"), leaves, ("path",))}


def without_keys(value: Any, ignore: Collection[str]) -> Any:
    """Return a JSON value without these keys, at any depth."""
    if isinstance(value, dict):
        return {key: without_keys(part, ignore) for key, part in value.items() if key not in ignore}
    return [without_keys(part, ignore) for part in value] if isinstance(value, list) else value


def _as_text(value: Any) -> str:
    if isinstance(value, float):
        value = int(value) if value.is_integer() else float(f"{value:.12g}")  # sums in any order
    return json.dumps(value, ensure_ascii=False, sort_keys=True, default=repr)


def changes_between(
    before: State, after: State, ignore: Collection[str] = (), request: str = ""
) -> Counter[StateChange]:
    """What happened to the state, in terms that do not depend on the order of the calls.

    A generated key, and each reference to it, is replaced by its row's content. A text key that
    the `request` states was not generated.
    """
    changed = {
        name: (before.get(name), after.get(name))
        for name in sorted({*before, *after}.difference(ignore))
        if before.get(name) is not after.get(name) and before.get(name) != after.get(name)
    }
    return Counter(_Comparison(changed, ignore, request).changes())


class _Comparison:
    def __init__(
        self,
        changed: Mapping[str, tuple[StateTable | None, StateTable | None]],
        ignore: Collection[str],
        request: str,
    ) -> None:
        self._ignore = ignore
        stated = _words(request)
        self._tables: dict[str, StateTable] = {}
        self._rows: dict[str, tuple[list[dict[str, Any]], list[dict[str, Any]]]] = {}
        self._new: dict[tuple[str, Any], dict[str, Any]] = {}
        for name, (old, new) in changed.items():
            table = new if new is not None and (new.rows or old is None) else old
            assert table is not None
            self._tables[name], self._rows[name] = table, (_only_in(old, new), _only_in(new, old))
            if len(table.key) == 1 and (table.generated or self._is_ignored(name, table.key[0])):
                gone, come = self._rows[name]
                known = {row.get(table.key[0]) for row in gone}
                for row in come:
                    key = row[table.key[0]]
                    is_stated = isinstance(key, str) and key.casefold() in stated
                    if key not in known and not is_stated:
                        self._new[name, key] = row

    def changes(self) -> Iterator[StateChange]:
        for name, (gone, come) in self._rows.items():
            key = self._tables[name].key
            earlier = {self._described(name, row, key): row for row in gone} if key else {}
            if not key:
                removed = Counter(self._content(name, row) for row in gone)
                added = Counter(self._content(name, row) for row in come)
                yield from (
                    StateChange(name, "removed", row) for row in (removed - added).elements()
                )
                yield from (StateChange(name, "added", row) for row in (added - removed).elements())
                continue
            for row in come:
                label = self._described(name, row, key)
                if (old := earlier.pop(label, None)) is None:
                    yield StateChange(name, "added", self._content(name, row))
                    continue
                for column in self._graded(name, {**old, **row}):
                    was, now = old.get(column), row.get(column)
                    if repr(was) != repr(now) and _as_text(was) != _as_text(now):
                        yield StateChange(
                            name, "updated", label, self._described(name, row, [column])
                        )
            yield from (StateChange(name, "removed", label) for label in earlier)

    def _is_ignored(self, table: str, column: str) -> bool:
        return column in self._ignore or f"{table}.{column}" in self._ignore

    def _graded(self, table: str, row: Mapping[str, Any]) -> list[str]:
        return [column for column in row if not self._is_ignored(table, column)]

    def _content(self, name: str, row: Mapping[str, Any], depth: int = 0) -> str:
        key = self._tables[name].key
        made_up = key if key and (name, row.get(key[0])) in self._new else ()
        shown = [c for c in self._graded(name, row) if c not in made_up and row[c] is not None]
        return self._described(name, row, shown, depth)

    def _described(
        self, name: str, row: Mapping[str, Any], columns: Sequence[str], depth: int = 0
    ) -> str:
        return ", ".join(f"{c}={self._cell(name, c, row.get(c), depth)}" for c in columns)

    def _cell(self, name: str, column: str, value: Any, depth: int) -> str:
        table = self._tables[name]
        if table.key != (column,) or column in table.references:
            for other in self._targets(table, column, value):
                if (other, value) in self._new:
                    is_deep = depth >= _DEEPEST_REFERENCE
                    inner = (
                        "" if is_deep else self._content(other, self._new[other, value], depth + 1)
                    )
                    return f"new {other}({inner})"
        return _as_text(value)

    def _targets(self, table: StateTable, column: str, value: Any) -> Collection[str]:
        """A text may be any table's new key. A number is one only if its column says so."""
        if column in table.references:
            return [table.references[column]]
        if isinstance(value, str):
            return self._tables
        stem = column.casefold().removesuffix("id").removesuffix("_")
        names = (
            (stem, f"{stem}s", f"{stem}es", f"{stem[:-1]}ies") if stem != column.casefold() else ()
        )
        return [other for other in self._tables if re.split(r"[:.]", other)[-1].casefold() in names]


def _only_in(table: StateTable | None, other: StateTable | None) -> list[dict[str, Any]]:
    if table is None:
        return []
    shared = other.rows if other is not None and other.columns == table.columns else ()
    rows = (Counter(table.rows) - Counter(shared)).elements()
    return [dict(zip(table.columns, row, strict=True)) for row in rows]


def is_right_answer(given: object, expected: Any, request: str) -> bool:
    """Whether an answer states the expected value, or set of values, and no rival to it.

    Prose around the value is allowed where the value is a number or an id. Then every other word
    of its shape is a rival, unless the request holds it too.
    """
    said = given if isinstance(given, str) else "" if given is None else _as_text(given)
    items = expected if isinstance(expected, list) else [expected]
    wanted = [_words(item if isinstance(item, str) else _as_text(item)) for item in items]
    words = _words(said)
    if not items or expected is None:
        return words in (["none"], ["null"]) or said.strip() == "[]"
    if isinstance(expected, bool):
        return words in (wanted[0], ["yes" if expected else "no"])
    flat = [word for item in wanted for word in item]
    if not all(len(item) == 1 and re.search(r"\d|@", item[0]) for item in wanted):
        kept = [word for word in words if word != "and" or word in flat]
        return words == flat if len(items) == 1 else Counter(kept) == Counter(flat)
    shapes = set(map(_shape, flat))
    stated = {word for word in words if _shape(word) in shapes}
    return stated.issuperset(flat) and stated.issubset([*flat, *_words(request)])


def _words(text: str) -> list[str]:
    """In lower case, with each number in one spelling."""
    found = (match[0] for match in _WORD.finditer(text.casefold().replace("−", "-")))
    return [
        f"{Decimal(word.replace(',', '')).normalize():f}" if _NUMBER.fullmatch(word) else word
        for word in found
    ]


def _shape(word: str) -> str:
    return "@" if "@" in word else "0" if _NUMBER.fullmatch(word) else re.sub(r"\d+", "0", word)


@dataclass(frozen=True)
class StateGrade:
    """How an episode ended.

    Attributes:
        right: The state and the answer are as they should be.
        progress: The share of the reference's changes, and of its answer, that are there.
        harm: How many changes were made that the reference never makes; None for a check function.
        differences: Between the end state and the right one, in words.
    """

    right: bool
    progress: float
    harm: int | None
    differences: tuple[str, ...]
