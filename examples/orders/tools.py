"""The tools of workflow.yaml: read a CSV, fetch over HTTP, join, validate, write to SQLite.

From the root of the checkout:

    workflowbench execute examples/orders/workflow.yaml --tools examples/orders/tools.py
"""

import contextlib
import csv
import json
import math
import sqlite3
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rates_service import RatesService

from workflowbench.executor import Plugin, ToolError, tool

Row = dict[str, Any]

COLUMNS = ["order_id", "customer", "amount", "currency"]
SCHEMA = """
    CREATE TABLE IF NOT EXISTS orders (order_id TEXT, customer TEXT, euros REAL);
    CREATE TABLE IF NOT EXISTS rejects (batch TEXT, order_id TEXT, reason TEXT);
"""


def are_complete(rows: list[Row]) -> bool:
    return all(None not in row.values() for row in rows)


def are_positive(rates: dict[str, float]) -> bool:
    return all(rate > 0 for rate in rates.values())


@tool(side_effect=False, validate=are_complete)
def read_orders(path: str) -> list[Row]:
    """Reads the orders from a comma-separated file."""
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        lines = [[cell.strip() for cell in line] for line in csv.reader(file)]
    header, *rows = [line for line in lines if any(line)] or [[]]
    header = [name.lower() for name in header]
    if any(header.count(name) != 1 for name in COLUMNS):
        raise ToolError("bad_arguments", f"{path} must start with {','.join(COLUMNS)}")
    if any(len(row) > len(header) for row in rows):
        raise ToolError("bad_arguments", f"{path} has a row of over {len(header)} cells")
    padded = [row + [""] * len(header) for row in rows]
    return [{name: row[header.index(name)] for name in COLUMNS} for row in padded]


class Rates(Plugin):
    """Starts the service, and holds its token."""

    def initialise(self) -> None:
        self.service, self.token = RatesService(), ""
        self.renew()

    def renew(self) -> None:
        self.token = self._get("/token")

    def clean_up(self) -> None:
        self.service.stop()

    @tool(side_effect=False, validate=are_positive)
    def fetch_rates(self) -> Any:
        """Fetches the day's exchange rates."""
        return self._get("/rates")

    @tool(side_effect=False, validate=are_positive)
    def fetch_rates_from_mirror(self) -> Any:
        """Fetches the day's exchange rates from the mirror."""
        return self._get("/mirror/rates")

    def _get(self, path: str) -> Any:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        headers = {"Authorization": self.token}
        request = urllib.request.Request(self.service.url + path, headers=headers)
        with direct.open(request, timeout=60) as response:
            return json.load(response)


@tool(side_effect=False)
async def join_rates(orders: list[Row], rates: dict[str, float]) -> list[Row]:
    """Sets each order's rate beside it; 0 if its currency has none."""
    return [{**order, "rate": rates.get(order["currency"].upper(), 0)} for order in orders]


@tool(side_effect=False, validate=lambda checked: all(map(are_complete, checked.values())))
def validate_orders(orders: list[Row]) -> dict[str, list[Row]]:
    """Splits the orders into those that can be booked, in euros, and those that cannot."""
    accepted, rejected = [], []
    for order in orders:
        try:
            amount = float(order["amount"])
        except ValueError:
            amount = math.nan
        if not 0 < amount < math.inf:
            rejected.append({**order, "reason": "the amount is not a positive number"})
        elif not order["rate"]:
            rejected.append({**order, "reason": "the currency is unknown"})
        else:
            accepted.append({**order, "euros": round(amount * order["rate"], 2)})
    return {"accepted": accepted, "rejected": rejected}


@contextlib.contextmanager
def transaction(database: str) -> Iterator[sqlite3.Connection]:
    Path(database).parent.mkdir(parents=True, exist_ok=True)
    with contextlib.closing(sqlite3.connect(database)) as connection, connection:
        connection.executescript(SCHEMA)
        yield connection


@tool(side_effect=True)
def store_orders(orders: list[Row], database: str) -> int:
    """Appends the orders. A second call would book them twice."""
    with transaction(database) as connection:
        connection.executemany("INSERT INTO orders VALUES (:order_id, :customer, :euros)", orders)
    return len(orders)


@tool(side_effect=True)
def store_rejects(rejects: list[Row], database: str, idempotency_key: str) -> int:
    """Sets the rejects aside. A second call with the same key replaces the first."""
    with transaction(database) as connection:
        connection.execute("DELETE FROM rejects WHERE batch = ?", [idempotency_key])
        rows = [(idempotency_key, row["order_id"], row["reason"]) for row in rejects]
        connection.executemany("INSERT INTO rejects VALUES (?, ?, ?)", rows)
    return len(rejects)


@tool(side_effect=False, validate=lambda summary: are_complete([summary]))
def summarise(database: str) -> Row:
    """Counts what the database holds."""
    with transaction(database) as connection:
        orders, euros = connection.execute("SELECT count(*), total(euros) FROM orders").fetchone()
        (rejects,) = connection.execute("SELECT count(*) FROM rejects").fetchone()
    return {"orders": orders, "euros": round(euros, 2), "rejects": rejects}
