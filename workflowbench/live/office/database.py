"""The company's SQLite database, and the few kinds of query that its tools make."""

import functools
import json
import sqlite3
import threading
from collections.abc import Mapping, Sequence
from typing import Any

from workflowbench.executor.toolset.failures import ToolError
from workflowbench.live.grading import State, StateTable, sqlite_layout, sqlite_table

PAGE_SIZE = 5

_MOST_ANSWERS = 200  # kept for a table

Row = dict[str, Any]
_Answers = dict[str, dict[tuple[Any, ...], list[Row]]]

# Each table's columns. A leading `id` is its key, and the others' keys are marked with `*`.
_TABLES = {
    "customers": "id name email region tier status address spent_this_year",
    "store_credits": "id customer_id amount reason",
    "emails": "id customer_id template",
    "orders": "id customer_id status address placed_address shipping_fee days_late",
    "order_lines": "order_id* product_id* quantity unit_price",
    "payments": "id order_id amount status paid_at",
    "refunds": "id order_id amount reason",
    "vouchers": "id order_id amount reason",
    "shipments": "id order_id kind",
    "returns": "id order_id product_id quantity value condition days_after_delivery status",
    "suppliers": "id name status backup_supplier_id",
    "supplier_claims": "id purchase_order_id",
    "products": "id name category price supplier_id status reorder_point reorder_quantity",
    "price_lists": "supplier_id* product_id* suggested_price rise_percent",
    "stock": "product_id* warehouse* on_hand",
    "stock_counts": "id product_id warehouse counted gap recount",
    "purchase_orders": "id supplier_id warehouse status",
    "purchase_lines": "purchase_order_id* product_id* quantity",
    "deliveries": "purchase_order_id* product_id* quantity",
    "tickets": "id customer_id order_id category message form status priority assignee_id "
    "idle_days escalated merged_into",
    "ticket_notes": "id ticket_id note",
    "rota": "category* employee_id",
    "teams": "team* manager_id groups needs_api_key",
    "employees": "id name team manager_id cover_id status on_leave mfa idle_days "
    "must_reset_password",
    "memberships": "employee_id* group_name*",
    "api_keys": "id employee_id label status age_days",
    "access_requests": "id employee_id group_name manager_approved status",
}
ID_PREFIXES = {
    "customers": "C",
    "store_credits": "SC",
    "emails": "EM",
    "orders": "O",
    "payments": "PAY",
    "refunds": "RF",
    "vouchers": "V",
    "shipments": "SH",
    "returns": "RT",
    "suppliers": "S",
    "supplier_claims": "CL",
    "products": "P",
    "stock_counts": "CT",
    "purchase_orders": "PO",
    "tickets": "T",
    "ticket_notes": "N",
    "employees": "E",
    "api_keys": "K",
    "access_requests": "AR",
}
LAST_STARTING_ID = 899

_MOST_SPARE = 8
_SPARE: list[tuple["StartingData", sqlite3.Connection]] = []
_LOCK = threading.Lock()

_FLAGS = ("recount", "escalated", "needs_api_key", "on_leave", "mfa", "must_reset_password")
_DECODERS: dict[str, Any] = {
    **dict.fromkeys([*_FLAGS, "manager_approved"], bool),
    **dict.fromkeys(["form", "groups"], json.loads),
}
_COLUMNS = {name: columns.replace("*", "").split() for name, columns in _TABLES.items()}
_FIELDS = {
    name: [f"{name[:-1]}_id" if column == "id" else column for column in columns]
    for name, columns in _COLUMNS.items()
}
_DECODED = {
    name: [(field, _DECODERS[field]) for field in fields if field in _DECODERS]
    for name, fields in _FIELDS.items()
}


@functools.cache
def _empty() -> tuple[bytes, Mapping[str, StateTable]]:
    connection = sqlite3.connect(":memory:")
    connection.execute("PRAGMA page_size = 1024")
    for name, columns in _TABLES.items():
        key = [each[:-1] for each in columns.split() if each.endswith("*")] or ["id"]
        listed = ", ".join(f'"{column}"' for column in _COLUMNS[name])
        connection.execute(
            f"CREATE TABLE {name} ({listed}, PRIMARY KEY ({', '.join(key)})) WITHOUT ROWID"
        )
    return connection.serialize(), sqlite_layout(connection)


def _connect(image: bytes) -> sqlite3.Connection:
    connection = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    connection.deserialize(image)
    return connection


@functools.cache
def _closed() -> sqlite3.Connection:
    """What a closed `Database` holds, so that it cannot reach a connection that was lent again."""
    connection = sqlite3.connect(":memory:")
    connection.close()
    return connection


class StartingData:
    """A database from which any number of episodes start.

    Attributes:
        answers: What queries of it have found, which holds for any table that is not yet written.
    """

    def __init__(self, rows: Mapping[str, Sequence[Row]]) -> None:
        empty, layout = _empty()
        connection = _connect(empty)
        for name, own in rows.items():
            values = [[_stored(row.get(column)) for column in _COLUMNS[name]] for row in own]
            marks = ", ".join("?" * len(_COLUMNS[name]))
            connection.executemany(f"INSERT INTO {name} VALUES ({marks})", values)
        self._image = connection.serialize()
        self.answers: _Answers = {name: {} for name in layout}
        self.state = {name: sqlite_table(connection, name, layout[name]) for name in layout}
        connection.close()

    def lend(self) -> sqlite3.Connection:
        """A connection to a copy of the data."""
        with _LOCK:
            spare = next((each for each in _SPARE if each[0] is self), None)
            if spare:
                _SPARE.remove(spare)
        connection = spare[1] if spare else _connect(self._image)
        connection.execute("BEGIN")
        return connection

    def take_back(self, connection: sqlite3.Connection) -> None:
        """Keep the latest copies for reuse: a new connection compiles each statement again."""
        connection.rollback()
        with _LOCK:
            _SPARE.append((self, connection))
            if len(_SPARE) > _MOST_SPARE:
                _SPARE.pop(0)[1].close()


def _stored(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, dict | list) else value


def not_found(what: str) -> ToolError:
    """The error for a record that does not exist."""
    return ToolError("bad_arguments", f"404 Not Found: there is no {what:.100}")


def conflict(why: str) -> ToolError:
    """The error for a call that the record's state forbids."""
    return ToolError("bad_arguments", f"409 Conflict: {why}")


class Database:
    """One episode's copy. In its rows, a table's `id` has the name that other tables know it by."""

    def __init__(self, start: StartingData) -> None:
        self._start, self._connection, self._state = start, start.lend(), dict(start.state)
        self._written: set[str] = set()
        self._answers = dict(start.answers)

    def rows(self, table: str, **wanted: Any) -> list[Row]:
        """The rows that have these values, in the order of their keys. None matches any value."""
        answers, query = self._answers[table], tuple(wanted.items())
        if (rows := answers.get(query)) is None:
            rows = self._select(table, wanted)
            if len(answers) < _MOST_ANSWERS:
                answers[query] = rows
        rows = list(map(dict, rows))
        for column, decode in _DECODED[table]:
            for row in rows:
                row[column] = decode(row[column])
        return rows

    def _select(self, table: str, wanted: Mapping[str, Any]) -> list[Row]:
        given = {column: value for column, value in wanted.items() if value is not None}
        found = self._connection.execute(f"SELECT * FROM {table}{_where(given)}", [*given.values()])
        return [dict(zip(_FIELDS[table], values, strict=True)) for values in found]

    def one(self, table: str, key: str) -> Row:
        """The row with this id, or a `ToolError`."""
        if found := self.rows(table, id=key):
            return found[0]
        raise not_found(f"{table[:-1].replace('_', ' ')} {key}")

    def insert(self, table: str, **values: Any) -> Row:
        """Add a row, with the next id if its table has ids."""
        if table in ID_PREFIXES:
            (count,) = self._connection.execute(f"SELECT count(*) FROM {table}").fetchone()
            values["id"] = f"{ID_PREFIXES[table]}{LAST_STARTING_ID + 1 + count}"
        stored = [values.get(column) for column in _COLUMNS[table]]
        self._write(table, f"REPLACE INTO {table} VALUES ({', '.join('?' * len(stored))})", stored)
        row = dict(zip(_FIELDS[table], stored, strict=True))
        return row | {name: bool(row[name]) for name in _FLAGS if name in row}

    def update(self, table: str, key: str, **values: Any) -> Row:
        """Change the row with this id, and return it."""
        row = self.one(table, key)
        changes = ", ".join(f'"{column}" = ?' for column in values)
        self._write(table, f"UPDATE {table} SET {changes} WHERE id = ?", [*values.values(), key])
        return row | values

    def move(self, table: str, key: str, to: str, allowed: Sequence[str]) -> Row:
        """Change a row's status, if it is one of `allowed` or is `to` already."""
        status = self.one(table, key)["status"]
        if status != to and status not in allowed:
            raise conflict(f"{key} is {status.replace('_', ' ')}")
        return self.update(table, key, status=to)

    def delete(self, table: str, **wanted: Any) -> None:
        """Remove the rows that have these values."""
        self._write(table, f"DELETE FROM {table}{_where(wanted)}", [*wanted.values()])

    def _write(self, table: str, statement: str, values: Sequence[Any]) -> None:
        self._written.add(table)
        self._answers[table] = {}
        self._connection.execute(statement, values)

    def snapshot(self) -> State:
        """Every table. Only those written since the last snapshot are read."""
        for name in self._written:
            self._state[name] = sqlite_table(self._connection, name, self._state[name])
        self._written.clear()
        return dict(self._state)

    def close(self) -> None:
        """Free the database."""
        if self._connection is not _closed():
            connection, self._connection = self._connection, _closed()
            self._start.take_back(connection)


def _where(values: Mapping[str, Any]) -> str:
    return " WHERE " + " AND ".join(f'"{column}" = ?' for column in values) if values else ""


def page(rows: Sequence[Row], cursor: str | None) -> Row:
    """The page of `rows` that follows the one whose last id is `cursor`."""
    left = [row for row in rows if cursor is None or _id_of(row) > cursor]
    more = _id_of(left[PAGE_SIZE - 1]) if len(left) > PAGE_SIZE else None
    return {"items": left[:PAGE_SIZE], "total": len(rows), "next_cursor": more}


def listing(rows: Sequence[Row]) -> Row:
    """Rows that are few enough to need no pages."""
    return {"items": list(rows), "total": len(rows)}


def named(rows: Sequence[Row], name: str | None) -> list[Row]:
    """Those whose name holds `name`, in any case."""
    return [row for row in rows if (name or "").casefold() in row["name"].casefold()]


def _id_of(row: Row) -> str:
    return str(next(iter(row.values())))
