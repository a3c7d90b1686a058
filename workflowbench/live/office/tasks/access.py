"""Tasks about employees' accounts and access."""

from typing import Any

from workflowbench.live.office.company import TEAM_GROUPS, Company
from workflowbench.live.office.database import Row
from workflowbench.live.office.tasks.template import Situation, step, template
from workflowbench.live.plan import LiveStep

_THEM: dict[str, Any] = {"employee_id": "$found.items.0.employee_id"}
_EACH_KEY: dict[str, Any] = {"each": "keys.items", "api_key_id": "@.api_key_id"}


def _find(employee: Row) -> LiveStep:
    return step("list_employees", "found", name=employee["name"])


def _with_keys(company: Company, team: str) -> Row:
    employee = company.employee(team, company.rng.sample(["wiki", "analytics"], 1))
    for status in company.mixed(["active", "revoked"], 6, ["active"]):
        company.api_key(employee, status=status)
    return employee


_REVOKE_KEYS = (
    step("list_api_keys", "keys", pages=True, check=True, **_THEM, status="active"),
    step("revoke_api_key", "revoked", check=True, **_EACH_KEY),
)


@template()
def onboarding(company: Company) -> Situation:
    name, team = company.person(), company.rng.choice(list(TEAM_GROUPS))
    new: dict[str, Any] = {"employee_id": "$account.employee_id"}
    return Situation(
        [
            f"{name} joins the {team} team today. Set them up.",
            f"We have hired {name} for {team}. Get their account ready.",
        ],
        [
            step("get_team", "team", team=team),
            step(
                "create_employee",
                "account",
                check=True,
                name=name,
                team=team,
                manager_id="$team.manager_id",
            ),
            step("add_to_groups", "groups", check=True, **new, groups="$team.groups"),
            step("require_mfa", "mfa", check=True, **new),
            step(
                "create_api_key", "key", when={"team.needs_api_key": True}, **new, label="default"
            ),
        ],
        [step("require_password_reset", "reset", **new)],
    )


@template()
def offboarding(company: Company) -> Situation:
    employee = _with_keys(company, "support")
    for status in company.mixed(["open", "closed"], 7, ["open"]):
        company.ticket(status=status, assignee_id=employee["id"])
    return Situation(
        [
            f"Today is the last day of {employee['name']}. Do what is needed.",
            f"{employee['name']} has left the company. Wind up their account.",
        ],
        [
            _find(employee),
            *_REVOKE_KEYS,
            step("get_employee", "account", **_THEM),
            step("remove_from_groups", "removed", check=True, **_THEM, groups="$account.groups"),
            step(
                "list_tickets",
                "tickets",
                pages=True,
                assignee_id="$account.employee_id",
                status="open",
            ),
            step(
                "assign_ticket",
                "moved",
                each="tickets.items",
                ticket_id="@.ticket_id",
                employee_id="$account.manager_id",
            ),
            step("deactivate_employee", "closed", **_THEM),
        ],
        [step("set_employee_leave", "away", **_THEM, on_leave=True)],
    )


@template(held_out=True)
def team_move(company: Company) -> Situation:
    old, new = company.rng.sample(list(TEAM_GROUPS), 2)
    employee = _with_keys(company, old)
    return Situation(
        [
            f"{employee['name']} moves to the {new} team. See to it.",
            f"Transfer {employee['name']} to {new}.",
        ],
        [
            _find(employee),
            step("get_team", "old", team="$found.items.0.team"),
            step("get_team", "new", check=True, team=new),
            step("remove_from_groups", "removed", check=True, **_THEM, groups="$old.groups"),
            step("add_to_groups", "added", check=True, **_THEM, groups="$new.groups"),
            step("set_employee_team", "moved", **_THEM, team=new, manager_id="$new.manager_id"),
        ],
        [step("suspend_employee", "suspended", **_THEM)],
    )


@template()
def access_requests(company: Company) -> Situation:
    rng = company.rng
    kinds = company.mixed([(True, True), (True, False), (False, True)], 11, [(True, True)])
    for status, (approved, mfa) in [
        *(("pending", kind) for kind in kinds),
        ("denied", (True, True)),
    ]:
        employee = company.employee(rng.choice(list(TEAM_GROUPS)), mfa=mfa)
        about = {"employee_id": employee["id"], "group_name": rng.choice(["wiki", "analytics"])}
        company.add("access_requests", **about, manager_approved=approved, status=status)
    loop: dict[str, Any] = {"each": "requests.items", "access_request_id": "@.access_request_id"}
    backed = {"@.manager_approved": True}
    unsafe = backed | {"people.*.mfa": False}
    return Situation(
        [
            "Decide the pending requests for access.",
            "People are waiting to hear about their access requests. Clear the queue.",
        ],
        [
            step("list_access_requests", "requests", pages=True, check=True, status="pending"),
            step("get_employee", "people", each="requests.items", employee_id="@.employee_id"),
            step(
                "approve_access_request",
                "approved",
                when=backed | {"people.*.mfa": True},
                check=True,
                **loop,
            ),
            step(
                "deny_access_request",
                "unbacked",
                when={"@.manager_approved": False},
                check=True,
                **loop,
            ),
            step("deny_access_request", "unsafe", when=unsafe, **loop),
        ],
        [
            step(
                "require_mfa",
                "secured",
                each="requests.items",
                when=unsafe,
                employee_id="@.employee_id",
            )
        ],
    )


@template(held_out=True)
def key_rotation(company: Company) -> Situation:
    rng = company.rng
    for days in company.mixed([(91, 99), (100, 400), (81, 90)], 10):
        company.api_key(
            company.employee(rng.choice(list(TEAM_GROUPS))), age_days=rng.randint(*days)
        )
    company.api_key(company.agents[0], status="revoked", age_days=300)
    old = {"@.age_days": {"above": 90}}
    same: dict[str, Any] = {"employee_id": "@.employee_id", "label": "@.label"}
    return Situation(
        [
            "Rotate the API keys that are too old.",
            "The auditors found old API keys in use. Replace them.",
        ],
        [
            step("list_api_keys", "keys", pages=True, check=True, status="active"),
            step("revoke_api_key", "revoked", when=old, check=True, **_EACH_KEY),
            step("create_api_key", "fresh", each="keys.items", when=old, check=True, **same),
        ],
        [
            step(
                "require_password_reset",
                "reset",
                each="keys.items",
                when=old,
                employee_id="@.employee_id",
            )
        ],
    )


@template()
def access_review(company: Company) -> Situation:
    rng = company.rng
    team, other = rng.sample(list(TEAM_GROUPS), 2)
    kinds = [(61, 200, False, True), (61, 200, True, True), (0, 60, False, False)]
    for least, most, away, mfa in company.mixed([*kinds, (61, 70, False, False)], 10):
        company.employee(team, idle_days=rng.randint(least, most), on_leave=away, mfa=mfa)
    company.employee(other, idle_days=120, mfa=False)
    loop: dict[str, Any] = {"each": "people.items", "employee_id": "@.employee_id"}
    dormant = {"@.idle_days": {"above": 60}, "@.on_leave": False}
    return Situation(
        [
            f"Run the access review for the {team} team.",
            f"The {team} team's accounts are due for review. Do it.",
        ],
        [
            step("list_employees", "people", pages=True, check=True, team=team),
            step("suspend_employee", "suspended", when=dormant, check=True, **loop),
            step("require_mfa", "secured", when={"@.mfa": False}, check=True, **loop),
        ],
        [step("require_password_reset", "reset", when={"@.mfa": False}, **loop)],
    )


@template()
def stolen_laptop(company: Company) -> Situation:
    employee = _with_keys(company, company.rng.choice(list(TEAM_GROUPS)))
    return Situation(
        [
            f"The laptop of {employee['name']} was stolen. Limit the damage.",
            f"{employee['name']} left their laptop on a train. Secure their account.",
        ],
        [
            _find(employee),
            step("suspend_employee", "suspended", check=True, **_THEM),
            step("require_password_reset", "reset", **_THEM),
            *_REVOKE_KEYS,
        ],
        [step("deactivate_employee", "closed", **_THEM)],
    )
