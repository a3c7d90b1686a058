"""Tools for support tickets."""

from typing import Literal

from workflowbench.live.office.database import Database, Row, conflict, page
from workflowbench.live.office.tools.registry import Cursor, read, with_standby, write


@with_standby
@read
def get_ticket(db: Database, ticket_id: str) -> Row:
    """A support ticket, with the customer's message, the form that they filled in, and notes."""
    return db.one("tickets", ticket_id) | {"notes": db.rows("ticket_notes", ticket_id=ticket_id)}


def _brief(ticket: Row) -> Row:
    return {name: value for name, value in ticket.items() if name not in ("message", "form")}


@with_standby
@read
def list_tickets(
    db: Database,
    status: Literal["new", "open", "waiting", "closed"] | None = None,
    order_id: str | None = None,
    assignee_id: str | None = None,
    cursor: Cursor = None,
) -> Row:
    """Tickets, by status, order or assignee. A new one has no assignee yet, and a waiting one
    waits for the customer."""
    found = db.rows("tickets", status=status, order_id=order_id, assignee_id=assignee_id)
    return page([_brief(ticket) for ticket in found], cursor)


@read
def get_rota(db: Database) -> Row:
    """The employee who is on duty today for each category of ticket."""
    return {row["category"]: row["employee_id"] for row in db.rows("rota")}


@write(get_ticket, idempotent=True)
def assign_ticket(db: Database, ticket_id: str, employee_id: str) -> Row:
    """Give a ticket to an employee. A new ticket becomes open."""
    db.one("employees", employee_id)
    status = db.one("tickets", ticket_id)["status"].replace("new", "open")
    return _brief(db.update("tickets", ticket_id, assignee_id=employee_id, status=status))


@write(get_ticket, idempotent=True)
def set_ticket_priority(db: Database, ticket_id: str, priority: Literal["normal", "high"]) -> Row:
    """Change a ticket's priority."""
    return _brief(db.update("tickets", ticket_id, priority=priority))


@write(get_ticket, idempotent=True)
def close_ticket(db: Database, ticket_id: str) -> Row:
    """Mark a ticket as dealt with."""
    return _brief(db.update("tickets", ticket_id, status="closed"))


@write(get_ticket, idempotent=True)
def reopen_ticket(db: Database, ticket_id: str) -> Row:
    """Mark a closed or waiting ticket as open again."""
    return _brief(db.move("tickets", ticket_id, "open", ["closed", "waiting"]))


@write(get_ticket, idempotent=True)
def escalate_ticket(db: Database, ticket_id: str) -> Row:
    """Bring a ticket to the head of support's attention. It cannot be undone."""
    return _brief(db.update("tickets", ticket_id, escalated=True))


@write(get_ticket, idempotent=True)
def merge_ticket(db: Database, ticket_id: str, into_ticket_id: str) -> Row:
    """Close a ticket as a duplicate of another. It cannot be undone."""
    db.one("tickets", into_ticket_id)
    earlier = db.one("tickets", ticket_id)["merged_into"]
    if ticket_id == into_ticket_id or earlier not in (None, into_ticket_id):
        raise conflict(f"{ticket_id} cannot be merged into {into_ticket_id}")
    return _brief(db.update("tickets", ticket_id, status="closed", merged_into=into_ticket_id))


@write(get_ticket, idempotent=False)
def add_ticket_note(db: Database, ticket_id: str, note: str) -> Row:
    """Leave a note for colleagues on a ticket. The customer does not see it."""
    db.one("tickets", ticket_id)
    return db.insert("ticket_notes", ticket_id=ticket_id, note=note)
