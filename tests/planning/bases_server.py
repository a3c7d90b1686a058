"""An MCP server with bases and tables. With `typed`, it declares the schemas of its results."""

import json
import sys
from pathlib import Path

from mcp.server import MCPServer
from pydantic import BaseModel

server = MCPServer("bases", log_level="WARNING")
OUTPUT = {"structured_output": "typed" in sys.argv}
READS = {"annotations": {"readOnlyHint": True}, **OUTPUT}


class Owner(BaseModel):
    id: str


class Base(BaseModel):
    owner: Owner
    id: str
    name: str


class Bases(BaseModel):
    bases: list[Base]


class Table(BaseModel):
    id: int
    name: str


@server.tool(**READS)
def list_bases() -> Bases:
    """List the bases."""
    names = {"b1": "Sales", "b2": "Staff"}
    return Bases(bases=[Base(owner=Owner(id="u9"), id=id, name=n) for id, n in names.items()])


@server.tool(**READS)
def list_tables(base_id: str, view: str = "all") -> list[Table]:
    """List the tables of a base."""
    return {"b1": [Table(id=11, name="Leads")], "b2": [Table(id=21, name="People")]}[base_id]


@server.tool(**OUTPUT)
def write_note(base_id: str, table_id: str, table_name: str, text: str, pin: bool = False) -> str:
    """Write a note on a table."""
    with Path("notes.jsonl").open("a") as notes:
        notes.write(json.dumps([base_id, table_id, table_name, text, pin]) + "\n")
    return "written"


server.run("stdio")
