"""A help desk on SQLite."""

import sqlite3
import time

from workflowbench.executor import tool

database = sqlite3.connect("tickets.db", isolation_level=None)
database.row_factory = sqlite3.Row


@tool(side_effect=False)
def list_tickets(after: int = 0):
    """List the tickets, two to a page."""
    rows = database.execute("SELECT * FROM tickets WHERE id > ? LIMIT 3", [after]).fetchall()
    return {"tickets": rows[:2], "next": rows[1]["id"] if rows[2:] else None}


@tool
def get_ticket(ticket_id: int):
    """Show a ticket with its notes."""
    ticket = database.execute("SELECT * FROM tickets WHERE id = ?", [ticket_id]).fetchone()
    if ticket is None:
        raise LookupError(f"no ticket {ticket_id}")
    notes = database.execute("SELECT text FROM notes WHERE ticket_id = ?", [ticket_id])
    return {**ticket, "notes": notes.fetchall()}


@tool
def close_ticket(ticket_id: int):
    """Close a ticket."""
    database.execute("UPDATE tickets SET status = 'closed' WHERE id = ?", [ticket_id])
    return {"id": ticket_id}


@tool
def add_note(ticket_id: int, text: str):
    """Add a note to a ticket."""
    values = [ticket_id, text, str(time.time_ns())]
    return {"id": database.execute("INSERT INTO notes VALUES (NULL, ?, ?, ?)", values).lastrowid}


def has_a_note(rows, answer):
    return any(note["ticket_id"] == 3 for note in rows["notes"])
