"""Tasks about orders and refunds."""

from typing import Any

from workflowbench.live.office.company import REGIONS, Company
from workflowbench.live.office.database import Row
from workflowbench.live.office.tasks.template import Situation, step, template
from workflowbench.live.plan import LiveStep

_ORDER, _CUSTOMER = "$ticket.order_id", "$ticket.customer_id"


def _open(ticket: Row) -> LiveStep:
    return step("get_ticket", "ticket", ticket_id=ticket["id"])


def _email(template: str, **options: Any) -> LiveStep:
    return step("send_email", template, customer_id=_CUSTOMER, template=template, **options)


_CLOSE = step("close_ticket", "closed", ticket_id="$ticket.ticket_id")
_GOODWILL = step("issue_voucher", "voucher", order_id=_ORDER, amount=15, reason="goodwill")


def _returned(company: Company, kind: str, status: str = "received") -> Row:
    order = company.order()
    line = company.rng.choice(order["lines"])
    company.add(
        "returns",
        order_id=order["id"],
        product_id=line["product_id"],
        quantity=line["quantity"],
        value=line["quantity"] * line["unit_price"],
        condition=company.rng.choice(["unopened", "damaged"]) if kind == "late" else kind,
        days_after_delivery=company.rng.randint(*((31, 45) if kind == "late" else (18, 30))),
        status=status,
    )
    return order


def _settling_returns() -> list[LiveStep]:
    loop: dict[str, Any] = {"each": "returns.items"}
    in_time = {"@.days_after_delivery": {"at_most": 30}}
    late = {"@.days_after_delivery": {"above": 30}}
    refund: dict[str, Any] = {"order_id": "@.order_id", "amount": "@.value", "reason": "return"}
    goods: dict[str, Any] = {"product_id": "@.product_id", "quantity": "@.quantity"}
    to: dict[str, Any] = {"customer_id": "@.customer_id"}
    unopened = in_time | {"@.condition": "unopened"}
    return [
        step("issue_refund", "refunds", **loop, when=in_time, check=True, **refund),
        step(
            "add_stock", "restocked", **loop, when=unopened, check=True, **goods, warehouse="north"
        ),
        step("close_return", "settled", **loop, when=in_time, return_id="@.return_id"),
        step("send_email", "good_news", **loop, when=in_time, **to, template="refund_issued"),
        step("reject_return", "rejected", **loop, when=late, return_id="@.return_id"),
        step("send_email", "bad_news", **loop, when=late, **to, template="return_rejected"),
    ]


@template()
def return_on_ticket(company: Company) -> Situation:
    order = _returned(company, company.rng.choice(["unopened", "unopened", "damaged", "late"]))
    _returned(company, "unopened")
    ticket = company.ticket(
        order, category="product", message="I have sent an item back. What now?"
    )
    return Situation(
        [
            f"Deal with the return on {ticket['id']}.",
            f"{ticket['id']} is about a return. Settle it.",
        ],
        [
            _open(ticket),
            step("list_returns", "returns", check=True, order_id=_ORDER),
            *_settling_returns(),
            _CLOSE,
        ],
        [step("ship_replacement", "replacement", order_id=_ORDER)],
    )


@template()
def returns_backlog(company: Company) -> Situation:
    for kind in company.mixed(["unopened", "damaged", "late"], 7):
        _returned(company, kind)
    _returned(company, "unopened", "in_transit")
    return Situation(
        [
            "Work through the returns that the warehouse has received.",
            "Returned goods are piling up in the warehouse. Settle all that can be settled.",
        ],
        [
            step("list_returns", "returns", pages=True, check=True, status="received"),
            *_settling_returns(),
        ],
        [step("ship_replacement", "replacements", each="returns.items", order_id="@.order_id")],
    )


@template()
def change_of_mind(company: Company) -> Situation:
    order = company.order(status=company.rng.choice(["pending", "pending", "pending", "shipped"]))
    company.add("refunds", order_id=order["id"], amount=company.rng.randint(2, 9), reason="coupon")
    ticket = company.ticket(order, message="I no longer want this order. Please cancel it.")
    pending = {"order.status": "pending"}
    refund: dict[str, Any] = {"amount": "$order.refundable", "reason": "cancelled"}
    return Situation(
        [
            f"The customer on {ticket['id']} has changed their mind. Sort it out.",
            f"Handle the request to cancel in {ticket['id']}.",
        ],
        [
            _open(ticket),
            step("get_order", "order", check=True, order_id=_ORDER),
            step("cancel_order", "cancelled", when=pending, check=True, order_id=_ORDER),
            step("issue_refund", "refund", when=pending, check=True, order_id=_ORDER, **refund),
            _email("order_cancelled", when=pending),
            _email("too_late_to_cancel", when={"order.status": "shipped"}),
            _CLOSE,
        ],
        [_GOODWILL],
    )


@template()
def new_address(company: Company) -> Situation:
    customer = company.customer()
    statuses = company.mixed(["pending", "pending", "shipped"], 9, ["pending", "delivered"])
    orders = [company.order(customer, status=status) for status in statuses]
    company.order(status="pending")
    form = {"new_address": f"Flat {company.rng.randint(1, 9)}, {company.address()}"}
    ticket = company.ticket(orders[0], category="delivery", message="I have moved.", form=form)
    to: dict[str, Any] = {"address": "$ticket.form.new_address", "check": True}
    theirs: dict[str, Any] = {"customer_id": _CUSTOMER}
    return Situation(
        [
            f"The customer on {ticket['id']} has moved house. Take care of it.",
            f"Act on the change of address in {ticket['id']}.",
        ],
        [
            _open(ticket),
            step("set_customer_address", "profile", **theirs, **to),
            step("list_orders", "orders", pages=True, check=True, **theirs, status="pending"),
            step("set_order_address", "moved", each="orders.items", order_id="@.order_id", **to),
            _email("address_changed"),
            _CLOSE,
        ],
        [step("hold_order", "held", each="orders.items", order_id="@.order_id")],
    )


@template()
def double_charge(company: Company) -> Situation:
    order = company.order()
    company.payment(order, "10:03")
    ticket = company.ticket(order, category="billing", message="My card was charged twice.")
    return Situation(
        [
            f"{ticket['id']} complains of a double charge. Put it right.",
            f"The customer on {ticket['id']} paid twice. Deal with it.",
        ],
        [
            _open(ticket),
            step("list_payments", "payments", check=True, order_id=_ORDER),
            step("void_payment", "voided", check=True, payment_id="$payments.items.1.payment_id"),
            _email("charge_voided", check=True),
            _CLOSE,
        ],
        [
            step(
                "issue_refund",
                "refund",
                order_id=_ORDER,
                amount="$payments.items.0.amount",
                reason="complaint",
            )
        ],
    )


@template(held_out=True)
def late_delivery(company: Company) -> Situation:
    customer = company.customer(tier=company.rng.choice(["standard", "gold", "gold"]))
    order = company.order(customer, days_late=company.rng.choice([2, 3, 5, 7, 8, 11]))
    ticket = company.ticket(order, category="delivery", message="My parcel came late.")
    late = {"order.days_late": {"at_least": 3}}
    very_late = {"order.days_late": {"at_least": 7}, "customer.tier": "gold"}
    fee: dict[str, Any] = {"amount": "$order.shipping_fee", "reason": "late"}
    credit: dict[str, Any] = {"customer_id": _CUSTOMER, "amount": 20, "reason": "late"}
    return Situation(
        [
            f"Make amends for the late delivery on {ticket['id']}.",
            f"{ticket['id']} is about a delayed parcel. Give the customer what they are due.",
        ],
        [
            _open(ticket),
            step("get_order", "order", check=True, order_id=_ORDER),
            step("get_customer", "customer", customer_id=_CUSTOMER),
            step("issue_refund", "refund", when=late, check=True, order_id=_ORDER, **fee),
            step("grant_store_credit", "credit", when=very_late, **credit),
            _email("delay_apology", check=True),
            _CLOSE,
        ],
        [step("ship_replacement", "replacement", order_id=_ORDER)],
    )


@template()
def lost_parcel(company: Company) -> Situation:
    order = company.order(status="shipped")
    ticket = company.ticket(order, category="delivery", message="My parcel never arrived.")
    goods: dict[str, Any] = {"product_id": "@.product_id", "quantity": "@.quantity"}
    first = order["lines"][0]["product_id"]
    return Situation(
        [
            f"The carrier has lost the parcel of {ticket['id']}. Make it good, and tell me how "
            f"many units of {first} the north warehouse has left."
        ],
        [
            _open(ticket),
            step("get_order", "order", check=True, order_id=_ORDER),
            step("ship_replacement", "replacement", check=True, order_id=_ORDER),
            step(
                "remove_stock", "taken", each="order.lines", check=True, **goods, warehouse="north"
            ),
            _email("replacement_sent"),
            _CLOSE,
            step("get_stock", "stock", product_id=first),
        ],
        [
            step(
                "issue_refund", "refund", order_id=_ORDER, amount="$order.refundable", reason="lost"
            )
        ],
        answer="stock.north",
    )


@template()
def shipping_round(company: Company) -> Situation:
    dear = company.product(price=company.rng.randint(501, 700))
    for kind in company.mixed(["usual", "usual", "blocked", "dear"], 12, ["usual"]):
        customer = company.customer(status="blocked" if kind == "blocked" else "active")
        company.order(customer, [dear] if kind == "dear" else [], status="pending")
    company.order(status="on_hold")
    loop: dict[str, Any] = {"each": "orders.items", "order_id": "@.order_id"}
    active = {"customers.*.status": "active"}
    return Situation(
        ["Get today's pending orders out.", "Do the day's round of shipping."],
        [
            step("list_orders", "orders", pages=True, check=True, status="pending"),
            step("get_customer", "customers", each="orders.items", customer_id="@.customer_id"),
            step(
                "hold_order", "blocked", when={"customers.*.status": "blocked"}, check=True, **loop
            ),
            step("hold_order", "large", when=active | {"@.order_value": {"above": 500}}, **loop),
            step(
                "ship_order",
                "shipped",
                when=active | {"@.order_value": {"at_most": 500}},
                check=True,
                **loop,
            ),
        ],
        [step("cancel_order", "cancelled", **loop)],
    )


@template(held_out=True)
def stolen_card(company: Company) -> Situation:
    customer = company.customer()
    for status in company.mixed(["pending", "pending", "delivered"], 9, ["pending", "shipped"]):
        company.order(customer, status=status)
    company.order(status="pending")
    theirs: dict[str, Any] = {"customer_id": "$found.items.0.customer_id", "check": True}
    return Situation(
        [
            f"The bank says that the card of {customer['email']} was stolen. Act on it, and tell "
            "me the ids of the orders that you stopped."
        ],
        [
            step("list_customers", "found", email=customer["email"]),
            step("block_customer", "blocked", **theirs),
            step("list_orders", "orders", pages=True, **theirs, status="pending"),
            step(
                "cancel_order", "cancelled", each="orders.items", check=True, order_id="@.order_id"
            ),
        ],
        [step("hold_order", "held", each="orders.items", order_id="@.order_id")],
        answer="orders.items.*.order_id",
    )


@template()
def loyalty_review(company: Company) -> Situation:
    region = company.rng.choice(REGIONS)
    kinds = [("standard", 2000, 3500), ("standard", 2000, 2100), ("gold", 100, 499)]
    for tier, least, most in company.mixed(kinds, 8, [("gold", 2000, 3000), ("standard", 50, 499)]):
        company.customer(region=region, tier=tier, spent_this_year=company.rng.randint(least, most))
    elsewhere = company.rng.choice([other for other in REGIONS if other != region])
    company.customer(region=elsewhere, tier="standard", spent_this_year=2600)
    loop: dict[str, Any] = {"each": "customers.items", "customer_id": "@.customer_id"}
    rises = {"@.tier": "standard", "@.spent_this_year": {"at_least": 2000}}
    falls = {"@.tier": "gold", "@.spent_this_year": {"below": 500}}
    return Situation(
        [
            f"Run the loyalty review for the {region} region.",
            f"Bring the tiers of our {region} customers up to date.",
        ],
        [
            step("list_customers", "customers", pages=True, check=True, region=region),
            step("set_customer_tier", "promoted", when=rises, check=True, **loop, tier="gold"),
            step(
                "send_email", "welcomed", when=rises, check=True, **loop, template="welcome_to_gold"
            ),
            step("set_customer_tier", "demoted", when=falls, **loop, tier="standard"),
        ],
        [step("grant_store_credit", "credited", when=rises, **loop, amount=20, reason="loyalty")],
    )
