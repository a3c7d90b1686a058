"""Tasks about the queue of support tickets."""

from typing import Any

from workflowbench.live.office.company import TICKET_CATEGORIES, Company
from workflowbench.live.office.tasks.template import Situation, step, template

_EACH_TICKET: dict[str, Any] = {"each": "tickets.items", "ticket_id": "@.ticket_id"}


@template()
def triage(company: Company) -> Situation:
    for number, category in enumerate(company.mixed(TICKET_CATEGORIES, 8)):
        order = company.order(company.customer(tier="gold") if number == 0 else None)
        company.ticket(order, category=category, status="new", assignee_id=None)
    gold = {"customers.*.tier": "gold"}
    return Situation(
        [
            "Triage the new tickets.",
            "Nobody has picked up the tickets that came in overnight. Sort them.",
        ],
        [
            step("list_tickets", "tickets", pages=True, check=True, status="new"),
            step("get_rota", "rota"),
            step("get_customer", "customers", each="tickets.items", customer_id="@.customer_id"),
            step(
                "set_ticket_priority",
                "urgent",
                when=gold,
                check=True,
                **_EACH_TICKET,
                priority="high",
            ),
            *(
                step(
                    "assign_ticket",
                    category,
                    when={"@.category": category},
                    check=category == "billing",
                    **_EACH_TICKET,
                    employee_id=f"$rota.{category}",
                )
                for category in TICKET_CATEGORIES
            ),
        ],
        [step("escalate_ticket", "escalated", when=gold, **_EACH_TICKET)],
    )


@template()
def duplicate_tickets(company: Company) -> Situation:
    customer = company.customer()
    order = company.order(customer)
    first = company.ticket(order)["id"]
    for status in company.mixed(["open", "open", "closed"], 7):
        company.ticket(order, status=status, message="Is anyone going to answer about my order?")
    company.ticket(company.order(customer))
    others = {"@.ticket_id": {"not_equals": first}}
    return Situation(
        [
            f"{first} is the first of several tickets about one order. Tidy them up.",
            f"The customer keeps writing in about the order on {first}, which came first. Deal "
            "with the duplicates.",
        ],
        [
            step("get_ticket", "first", ticket_id=first),
            step(
                "list_tickets",
                "tickets",
                pages=True,
                check=True,
                order_id="$first.order_id",
                status="open",
            ),
            step(
                "merge_ticket",
                "merged",
                when=others,
                check=True,
                **_EACH_TICKET,
                into_ticket_id=first,
            ),
            step("set_ticket_priority", "raised", ticket_id=first, priority="high"),
            step(
                "send_email",
                "told",
                check=True,
                customer_id="$first.customer_id",
                template="tickets_merged",
            ),
        ],
        [step("close_ticket", "closed", ticket_id=first)],
    )


@template()
def leave_handover(company: Company) -> Situation:
    cover = company.rng.choice(company.agents)
    employee = company.employee("support", cover_id=cover["id"])
    for status in company.mixed(["open", "open", "waiting"], 10, ["open", "closed"]):
        company.ticket(status=status, assignee_id=employee["id"])
    company.ticket(assignee_id=cover["id"])
    them, their_cover = "$found.items.0.employee_id", "$found.items.0.cover_id"
    return Situation(
        [
            f"{employee['name']} goes on leave today. Arrange the handover, and tell me how many "
            "open tickets their cover then has."
        ],
        [
            step("list_employees", "found", name=employee["name"]),
            step("set_employee_leave", "away", check=True, employee_id=them, on_leave=True),
            step(
                "list_tickets", "tickets", pages=True, check=True, assignee_id=them, status="open"
            ),
            step("assign_ticket", "moved", check=True, **_EACH_TICKET, employee_id=their_cover),
            step("list_tickets", "load", assignee_id=their_cover, status="open"),
        ],
        [step("close_ticket", "closed", **_EACH_TICKET)],
        answer="load.total",
    )


@template(held_out=True)
def unanswered_tickets(company: Company) -> Situation:
    for days in company.mixed([(14, 16), (7, 13), (1, 6)], 11, [(17, 30)]):
        company.ticket(status="waiting", idle_days=company.rng.randint(*days))
    company.ticket(idle_days=18)
    old, ageing = {"@.idle_days": {"at_least": 14}}, {"@.idle_days": {"at_least": 7, "below": 14}}
    to: dict[str, Any] = {"each": "tickets.items", "customer_id": "@.customer_id"}
    return Situation(
        [
            "Chase up or clear out the tickets that are waiting on customers.",
            "Go through the tickets where we are waiting for the customer's reply.",
        ],
        [
            step("list_tickets", "tickets", pages=True, check=True, status="waiting"),
            step("close_ticket", "closed", when=old, check=True, **_EACH_TICKET),
            step("send_email", "farewells", when=old, **to, template="ticket_closed"),
            step(
                "send_email", "reminders", when=ageing, check=True, **to, template="reply_reminder"
            ),
        ],
        [step("escalate_ticket", "escalated", when=ageing, **_EACH_TICKET)],
    )


@template()
def overdue_tickets(company: Company) -> Situation:
    kinds = [("high", 3, 5), ("normal", 6, 12), ("normal", 6, 8), ("normal", 3, 5), ("high", 1, 2)]
    for priority, least, most in company.mixed(kinds, 14):
        company.ticket(priority=priority, idle_days=company.rng.randint(least, most))
    company.ticket(status="waiting", idle_days=6)
    high = {"@.priority": "high", "@.idle_days": {"above": 2}}
    normal = {"@.priority": "normal", "@.idle_days": {"above": 5}}
    return Situation(
        [
            "Act on the open tickets that are overdue.",
            "Some tickets have missed their service level. See to them.",
        ],
        [
            step("list_tickets", "tickets", pages=True, check=True, status="open"),
            step("escalate_ticket", "urgent", when=high, check=True, **_EACH_TICKET),
            step("escalate_ticket", "slow", when=normal, check=True, **_EACH_TICKET),
        ],
        [step("set_ticket_priority", "raised", when=normal, **_EACH_TICKET, priority="high")],
    )
