"""Tools for employees' accounts and access."""

from typing import Literal

from workflowbench.live.office.database import Database, Row, named, page
from workflowbench.live.office.tools.registry import Cursor, Key, read, with_standby, write

Team = Literal["support", "finance", "engineering", "warehouse"]
Group = Literal[
    "helpdesk",
    "crm",
    "ledger",
    "payroll",
    "source_code",
    "production",
    "scanners",
    "purchasing",
    "wiki",
    "analytics",
]


@with_standby
@read
def get_employee(db: Database, employee_id: str) -> Row:
    """An employee's account, with its groups. `idle_days` counts from the last sign-in."""
    groups = [row["group_name"] for row in db.rows("memberships", employee_id=employee_id)]
    return db.one("employees", employee_id) | {"groups": groups}


@read
def list_employees(
    db: Database, name: str | None = None, team: Team | None = None, cursor: Cursor = None
) -> Row:
    """Employees' accounts, by a part of their name or by team."""
    return page(named(db.rows("employees", team=team), name), cursor)


@read
def get_team(db: Database, team: Team) -> Row:
    """A team's manager, the groups that its members get, and whether they get an API key."""
    return db.rows("teams", team=team)[0]


@write(list_employees, idempotent=False)
def create_employee(
    db: Database, name: str, team: Team, manager_id: str, idempotency_key: Key = None
) -> Row:
    """Open an account, in no group and without multi-factor sign-in."""
    db.one("employees", manager_id)
    unset = dict.fromkeys(["on_leave", "mfa", "idle_days", "must_reset_password"], 0)
    given = {"name": name.strip(), "team": team, "manager_id": manager_id}
    return db.insert("employees", **given, status="active", **unset)


@write(get_employee, idempotent=True)
def set_employee_team(db: Database, employee_id: str, team: Team, manager_id: str) -> Row:
    """Change an employee's team and manager. Their groups stay as they are."""
    db.one("employees", manager_id)
    return db.update("employees", employee_id, team=team, manager_id=manager_id)


@write(get_employee, idempotent=True)
def set_employee_leave(db: Database, employee_id: str, on_leave: bool) -> Row:
    """Record that an employee is away, or back."""
    return db.update("employees", employee_id, on_leave=on_leave)


@write(get_employee, idempotent=True)
def suspend_employee(db: Database, employee_id: str) -> Row:
    """Lock an employee's account until IT unlocks it."""
    return db.move("employees", employee_id, "suspended", ["active"])


@write(get_employee, idempotent=True)
def deactivate_employee(db: Database, employee_id: str) -> Row:
    """Close an employee's account for good. It cannot be undone."""
    return db.update("employees", employee_id, status="deactivated")


@write(get_employee, idempotent=True)
def require_mfa(db: Database, employee_id: str) -> Row:
    """Turn on multi-factor sign-in for an account."""
    return db.update("employees", employee_id, mfa=True)


@write(get_employee, idempotent=True)
def require_password_reset(db: Database, employee_id: str) -> Row:
    """Make an account's owner choose a new password."""
    return db.update("employees", employee_id, must_reset_password=True)


@write(get_employee, idempotent=True)
def add_to_groups(db: Database, employee_id: str, groups: list[Group]) -> Row:
    """Give an employee the access of these groups."""
    db.one("employees", employee_id)
    for group in groups:
        db.insert("memberships", employee_id=employee_id, group_name=group)
    return get_employee(db, employee_id)


@write(get_employee, idempotent=True)
def remove_from_groups(db: Database, employee_id: str, groups: list[Group]) -> Row:
    """Take the access of these groups from an employee."""
    db.one("employees", employee_id)
    for group in groups:
        db.delete("memberships", employee_id=employee_id, group_name=group)
    return get_employee(db, employee_id)


@read
def list_api_keys(
    db: Database,
    employee_id: str | None = None,
    status: Literal["active", "paused", "revoked"] | None = None,
    cursor: Cursor = None,
) -> Row:
    """API keys, by owner or by status."""
    return page(db.rows("api_keys", employee_id=employee_id, status=status), cursor)


@read
def get_api_key(db: Database, api_key_id: str) -> Row:
    """One API key's owner, label, status and age."""
    return db.one("api_keys", api_key_id)


@write(list_api_keys, idempotent=False)
def create_api_key(db: Database, employee_id: str, label: str, idempotency_key: Key = None) -> Row:
    """Make a new API key for an employee."""
    db.one("employees", employee_id)
    return db.insert("api_keys", employee_id=employee_id, label=label, status="active", age_days=0)


@write(get_api_key, idempotent=True)
def revoke_api_key(db: Database, api_key_id: str) -> Row:
    """Make an API key useless for good."""
    return db.update("api_keys", api_key_id, status="revoked")


@write(get_api_key, idempotent=True)
def pause_api_key(db: Database, api_key_id: str) -> Row:
    """Stop an API key for a day, after which it works again."""
    return db.move("api_keys", api_key_id, "paused", ["active"])


@read
def get_access_request(db: Database, access_request_id: str) -> Row:
    """An employee's request to join a group."""
    return db.one("access_requests", access_request_id)


@read
def list_access_requests(
    db: Database,
    status: Literal["pending", "approved", "denied"] | None = None,
    cursor: Cursor = None,
) -> Row:
    """Employees' requests to join groups, by status."""
    return page(db.rows("access_requests", status=status), cursor)


@write(get_access_request, idempotent=True)
def approve_access_request(db: Database, access_request_id: str) -> Row:
    """Grant a pending request, which puts the employee in the group."""
    request = db.move("access_requests", access_request_id, "approved", ["pending"])
    db.insert("memberships", employee_id=request["employee_id"], group_name=request["group_name"])
    return request


@write(get_access_request, idempotent=True)
def deny_access_request(db: Database, access_request_id: str) -> Row:
    """Refuse a pending request."""
    return db.move("access_requests", access_request_id, "denied", ["pending"])
