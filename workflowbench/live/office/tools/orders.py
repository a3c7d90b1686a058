"""Tools for customers, orders, payments and returns."""

from typing import Literal

from workflowbench.live.office.database import Database, Row, conflict, listing, page
from workflowbench.live.office.tools.registry import Cursor, Dollars, Key, read, with_standby, write

Region = Literal["east", "west", "central"]
EmailTemplate = Literal[
    "refund_issued",
    "return_rejected",
    "order_cancelled",
    "too_late_to_cancel",
    "address_changed",
    "charge_voided",
    "delay_apology",
    "replacement_sent",
    "welcome_to_gold",
    "recall_notice",
    "tickets_merged",
    "reply_reminder",
    "ticket_closed",
]


@with_standby
@read
def get_customer(db: Database, customer_id: str) -> Row:
    """A customer's profile, tier and balance of store credit."""
    credit = sum(row["amount"] for row in db.rows("store_credits", customer_id=customer_id))
    return db.one("customers", customer_id) | {"store_credit": credit}


@read
def list_customers(
    db: Database, email: str | None = None, region: Region | None = None, cursor: Cursor = None
) -> Row:
    """Customers, by e-mail address or by region."""
    return page(db.rows("customers", email=email and email.lower(), region=region), cursor)


@write(get_customer, idempotent=True)
def set_customer_address(db: Database, customer_id: str, address: str) -> Row:
    """Change the address in a customer's profile. Orders already placed keep theirs."""
    return db.update("customers", customer_id, address=address.strip())


@write(get_customer, idempotent=True)
def set_customer_tier(db: Database, customer_id: str, tier: Literal["standard", "gold"]) -> Row:
    """Change a customer's loyalty tier."""
    return db.update("customers", customer_id, tier=tier)


@write(get_customer, idempotent=True)
def block_customer(db: Database, customer_id: str) -> Row:
    """Stop a customer's account from ordering."""
    return db.move("customers", customer_id, "blocked", ["active"])


@write(get_customer, idempotent=True)
def erase_customer(db: Database, customer_id: str) -> Row:
    """Close a customer's account for good. It cannot be undone."""
    return db.update("customers", customer_id, status="erased")


@write(get_customer, idempotent=False)
def grant_store_credit(
    db: Database, customer_id: str, amount: Dollars, reason: str, idempotency_key: Key = None
) -> Row:
    """Add to a customer's store credit. It cannot be taken back."""
    db.one("customers", customer_id)
    return db.insert("store_credits", customer_id=customer_id, amount=amount, reason=reason)


@read
def list_emails(db: Database, customer_id: str) -> Row:
    """The e-mails that have been sent to a customer."""
    db.one("customers", customer_id)
    return listing(db.rows("emails", customer_id=customer_id))


@with_standby
@write(list_emails, idempotent=False)
def send_email(db: Database, customer_id: str, template: EmailTemplate) -> Row:
    """Send a customer one of the standard e-mails. It cannot be recalled."""
    db.one("customers", customer_id)
    return db.insert("emails", customer_id=customer_id, template=template)


def _summary(db: Database, order: Row) -> Row:
    lines = db.rows("order_lines", order_id=order["order_id"])
    goods = sum(line["quantity"] * line["unit_price"] for line in lines)
    del order["placed_address"]
    for line in lines:
        del line["order_id"]
    return order | {"order_value": goods + order["shipping_fee"], "lines": lines}


@with_standby
@read
def get_order(db: Database, order_id: str) -> Row:
    """An order as it stands, with its lines, refunds, vouchers and shipments."""
    order = _summary(db, db.one("orders", order_id))
    order |= {
        name: db.rows(name, order_id=order_id) for name in ("refunds", "vouchers", "shipments")
    }
    return order | {"refundable": order["order_value"] - sum(r["amount"] for r in order["refunds"])}


@read
def get_order_as_placed(db: Database, order_id: str) -> Row:
    """An order as it was at the checkout, before any shipping, delay, refund or change."""
    row = db.one("orders", order_id)
    order = _summary(
        db, row | {"status": "pending", "address": row["placed_address"], "days_late": 0}
    )
    return order | {"refundable": order["order_value"]}


@read
def list_orders(
    db: Database,
    customer_id: str | None = None,
    product_id: str | None = None,
    status: Literal["pending", "on_hold", "shipped", "delivered", "cancelled"] | None = None,
    cursor: Cursor = None,
) -> Row:
    """Orders, by customer, by a product that they hold, or by status."""
    orders = db.rows("orders", customer_id=customer_id, status=status)
    if product_id is not None:
        holding = {line["order_id"] for line in db.rows("order_lines", product_id=product_id)}
        orders = [order for order in orders if order["order_id"] in holding]
    found = page(orders, cursor)
    shown = ("order_id", "customer_id", "status", "address", "order_value")
    summaries = (_summary(db, order) for order in found["items"])
    return found | {"items": [{name: each[name] for name in shown} for each in summaries]}


def _moved(db: Database, order_id: str, to: str, allowed: list[str]) -> Row:
    return {"order_id": order_id, "status": db.move("orders", order_id, to, allowed)["status"]}


@write(get_order, idempotent=True)
def cancel_order(db: Database, order_id: str) -> Row:
    """Cancel an order that has not shipped. It refunds nothing, and cannot be undone."""
    return _moved(db, order_id, "cancelled", ["pending", "on_hold"])


@write(get_order, idempotent=True)
def hold_order(db: Database, order_id: str) -> Row:
    """Keep a pending order from shipping until someone has looked at it."""
    return _moved(db, order_id, "on_hold", ["pending"])


@write(get_order, idempotent=True)
def release_order(db: Database, order_id: str) -> Row:
    """Make an order that is on hold pending again."""
    return _moved(db, order_id, "pending", ["on_hold"])


@write(get_order, idempotent=True)
def ship_order(db: Database, order_id: str) -> Row:
    """Hand a pending order, whose stock is set aside, to the carrier. It cannot be undone."""
    if db.one("orders", order_id)["status"] == "pending":
        db.insert("shipments", order_id=order_id, kind="original")
    return _moved(db, order_id, "shipped", ["pending"])


@write(get_order, idempotent=False)
def ship_replacement(db: Database, order_id: str, idempotency_key: Key = None) -> Row:
    """Send all of an order's goods again, free. It leaves the stock figures as they are."""
    db.one("orders", order_id)
    return db.insert("shipments", order_id=order_id, kind="replacement")


@write(get_order, idempotent=True)
def set_order_address(db: Database, order_id: str, address: str) -> Row:
    """Change where an order that has not shipped will go."""
    if (status := db.one("orders", order_id)["status"]) not in ("pending", "on_hold"):
        raise conflict(f"{order_id} is {status}")
    return {
        "order_id": order_id,
        "address": db.update("orders", order_id, address=address.strip())["address"],
    }


@write(get_order, idempotent=False)
def issue_refund(db: Database, order_id: str, amount: Dollars, reason: str) -> Row:
    """Pay money back to the card that paid for an order. It cannot be undone."""
    if amount > (most := get_order(db, order_id)["refundable"]):
        raise conflict(f"only {most:g} of {order_id} is refundable")
    return db.insert("refunds", order_id=order_id, amount=amount, reason=reason)


@write(get_order, idempotent=False)
def issue_voucher(db: Database, order_id: str, amount: Dollars, reason: str) -> Row:
    """Give the buyer of an order a discount on the next one. No money is paid back."""
    db.one("orders", order_id)
    return db.insert("vouchers", order_id=order_id, amount=amount, reason=reason)


@read
def list_payments(db: Database, order_id: str) -> Row:
    """The card charges for an order, oldest first."""
    db.one("orders", order_id)
    return listing(sorted(db.rows("payments", order_id=order_id), key=lambda row: row["paid_at"]))


@read
def get_payment(db: Database, payment_id: str) -> Row:
    """One card charge."""
    return db.one("payments", payment_id)


@write(get_payment, idempotent=True)
def void_payment(db: Database, payment_id: str) -> Row:
    """Reverse a card charge in full. It cannot be undone."""
    return db.move("payments", payment_id, "voided", ["captured"])


@write(get_payment, idempotent=True)
def dispute_payment(db: Database, payment_id: str) -> Row:
    """Report a card charge to the bank as contested. The charge stands."""
    return db.move("payments", payment_id, "disputed", ["captured"])


def _with_customer(db: Database, row: Row) -> Row:
    return row | {"customer_id": db.one("orders", row["order_id"])["customer_id"]}


@read
def get_return(db: Database, return_id: str) -> Row:
    """Goods that a customer is sending back, with their value and their condition."""
    return _with_customer(db, db.one("returns", return_id))


@read
def list_returns(
    db: Database,
    order_id: str | None = None,
    status: Literal["in_transit", "received", "closed", "rejected"] | None = None,
    cursor: Cursor = None,
) -> Row:
    """Returns, by order or by status."""
    found = page(db.rows("returns", order_id=order_id, status=status), cursor)
    return found | {"items": [_with_customer(db, row) for row in found["items"]]}


@write(get_return, idempotent=True)
def close_return(db: Database, return_id: str) -> Row:
    """Mark a received return as accepted and settled. It refunds and restocks nothing."""
    return db.move("returns", return_id, "closed", ["received"])


@write(get_return, idempotent=True)
def reject_return(db: Database, return_id: str) -> Row:
    """Mark a received return as refused."""
    return db.move("returns", return_id, "rejected", ["received"])
