"""The office's tools: those of its four departments, its handbook, and signing in."""

import functools
from pathlib import Path

from workflowbench.documents import read_document
from workflowbench.live.office.database import Database, Row
from workflowbench.live.office.tools import access, orders, stock, support  # noqa: F401
from workflowbench.live.office.tools.registry import TOOLS, read, sign_in_tool
from workflowbench.live.search import TextIndex

__all__ = ["TOOLS"]

_SECTIONS_FOUND = 3


@functools.cache
def _handbook() -> tuple[list[tuple[str, str]], TextIndex]:
    sections = list(read_document(Path(__file__).parents[1] / "handbook.yaml").items())
    return sections, TextIndex([f"{title} {title} {title} {text}" for title, text in sections])


@read
def search_handbook(db: Database, query: str) -> Row:
    """Find the company's procedures and rules, which say what each kind of request calls for."""
    sections, index = _handbook()
    found = [sections[row] for row in index.search(query, _SECTIONS_FOUND)]
    return {"sections": [{"title": title, "text": text} for title, text in found]}


@sign_in_tool
def sign_in(db: Database) -> Row:
    """Start a new session."""
    return {"signed_in": True}
