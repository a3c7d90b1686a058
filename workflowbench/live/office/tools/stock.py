"""Tools for products, stock, suppliers and purchasing."""

from typing import Annotated, Literal

from pydantic import Field

from workflowbench.live.office.database import (
    Database,
    Row,
    conflict,
    listing,
    named,
    not_found,
    page,
)
from workflowbench.live.office.tools.registry import (
    Cursor,
    Dollars,
    Key,
    Quantity,
    read,
    with_standby,
    write,
)

Warehouse = Literal["north", "south"]
Category = Literal["kitchen", "garden", "lighting", "office"]


@read
def get_product(db: Database, product_id: str) -> Row:
    """A product, with its price, its supplier and its rule for reordering."""
    return db.one("products", product_id)


@with_standby
@read
def list_products(
    db: Database,
    name: str | None = None,
    category: Category | None = None,
    supplier_id: str | None = None,
    cursor: Cursor = None,
) -> Row:
    """Products, by a part of their name, by category or by supplier."""
    return page(
        named(db.rows("products", category=category, supplier_id=supplier_id), name), cursor
    )


@write(get_product, idempotent=True)
def set_product_price(db: Database, product_id: str, price: Dollars) -> Row:
    """Change what a product sells for."""
    return db.update("products", product_id, price=price)


@write(get_product, idempotent=True)
def set_product_supplier(db: Database, product_id: str, supplier_id: str) -> Row:
    """Change whom a product is bought from."""
    db.one("suppliers", supplier_id)
    return db.update("products", product_id, supplier_id=supplier_id)


@write(get_product, idempotent=True)
def discontinue_product(db: Database, product_id: str) -> Row:
    """Take a product off sale for good."""
    return db.update("products", product_id, status="discontinued")


@write(get_product, idempotent=True)
def hide_product(db: Database, product_id: str) -> Row:
    """Leave a product out of the shop's search results. It can still be bought."""
    return db.move("products", product_id, "hidden", ["active"])


def _levels(db: Database, product_id: str, incoming: dict[str, int]) -> Row:
    point = db.one("products", product_id)["reorder_point"]
    held = {
        row["warehouse"]: row["on_hand"] + incoming.get(row["warehouse"], 0)
        for row in db.rows("stock", product_id=product_id)
    }
    shortfall = max(0, point - sum(held.values()))
    return {"product_id": product_id, **held, "both": sum(held.values()), "shortfall": shortfall}


@with_standby
@read
def get_stock(db: Database, product_id: str) -> Row:
    """The units of a product in each warehouse now, and how far their sum is under its reorder
    point."""
    return _levels(db, product_id, {})


@read
def get_stock_forecast(db: Database, product_id: str) -> Row:
    """The planners' guess at the units of a product in each warehouse a month from now."""
    return _levels(db, product_id, {"north": 25, "south": 15})


def _change(db: Database, product_id: str, warehouse: str, by: int) -> Row:
    held = get_stock(db, product_id)[warehouse]
    if held + by < 0:
        raise conflict(f"{warehouse} holds only {held} of {product_id}")
    return db.insert("stock", product_id=product_id, warehouse=warehouse, on_hand=held + by)


@write(get_stock, idempotent=False)
def add_stock(db: Database, product_id: str, warehouse: Warehouse, quantity: Quantity) -> Row:
    """Book units of a product into a warehouse."""
    return _change(db, product_id, warehouse, quantity)


@write(get_stock, idempotent=False)
def remove_stock(db: Database, product_id: str, warehouse: Warehouse, quantity: Quantity) -> Row:
    """Book units of a product out of a warehouse."""
    return _change(db, product_id, warehouse, -quantity)


@write(get_stock, idempotent=True)
def set_stock(
    db: Database,
    product_id: str,
    warehouse: Warehouse,
    quantity: Annotated[int, Field(ge=0, le=100_000)],
) -> Row:
    """Overwrite the number of units of a product in a warehouse."""
    db.one("products", product_id)
    return db.insert("stock", product_id=product_id, warehouse=warehouse, on_hand=quantity)


@write(get_stock, idempotent=False)
def transfer_stock(
    db: Database,
    product_id: str,
    source: Warehouse,
    destination: Warehouse,
    quantity: Quantity,
    idempotency_key: Key = None,
) -> Row:
    """Move units of a product from one warehouse to the other."""
    _change(db, product_id, source, -quantity)
    _change(db, product_id, destination, quantity)
    return get_stock(db, product_id)


@read
def list_stock_counts(db: Database, warehouse: Warehouse, cursor: Cursor = None) -> Row:
    """The latest shelf count in a warehouse. `gap` is its distance from the books, either way."""
    return page(db.rows("stock_counts", warehouse=warehouse), cursor)


@read
def get_stock_count(db: Database, stock_count_id: str) -> Row:
    """One line of a shelf count."""
    return db.one("stock_counts", stock_count_id)


@write(get_stock_count, idempotent=True)
def request_recount(db: Database, stock_count_id: str) -> Row:
    """Ask the warehouse to count a product again."""
    return db.update("stock_counts", stock_count_id, recount=True)


@read
def get_supplier(db: Database, supplier_id: str) -> Row:
    """A supplier, and the one that stands in for it."""
    return db.one("suppliers", supplier_id)


@read
def list_suppliers(db: Database, name: str | None = None) -> Row:
    """Suppliers, by a part of their name."""
    return listing(named(db.rows("suppliers"), name))


@write(get_supplier, idempotent=True)
def retire_supplier(db: Database, supplier_id: str) -> Row:
    """Mark a supplier as one that is never bought from again."""
    return db.update("suppliers", supplier_id, status="retired")


@write(get_supplier, idempotent=True)
def pause_supplier(db: Database, supplier_id: str) -> Row:
    """Stop buying from a supplier for a month."""
    return db.move("suppliers", supplier_id, "paused", ["active"])


@read
def get_price_list(db: Database, supplier_id: str) -> Row:
    """The prices that a supplier now suggests, and how far each is above today's, in percent."""
    db.one("suppliers", supplier_id)
    return listing(db.rows("price_lists", supplier_id=supplier_id))


@read
def get_purchase_order(db: Database, purchase_order_id: str) -> Row:
    """A purchase order, with the lines that were ordered, their sum in units, and any claims."""
    order = db.one("purchase_orders", purchase_order_id)
    lines = db.rows("purchase_lines", purchase_order_id=purchase_order_id)
    claims = db.rows("supplier_claims", purchase_order_id=purchase_order_id)
    units = sum(line["quantity"] for line in lines)
    return order | {"lines": lines, "units": units, "claims": claims}


@read
def get_purchase_delivery(db: Database, purchase_order_id: str) -> Row:
    """What really arrived for a purchase order, and whether it is all that was ordered."""
    order = get_purchase_order(db, purchase_order_id)
    if not (lines := db.rows("deliveries", purchase_order_id=purchase_order_id)):
        raise not_found(f"delivery for {purchase_order_id}")
    return {"warehouse": order["warehouse"], "lines": lines, "complete": lines == order["lines"]}


@read
def list_purchase_orders(
    db: Database,
    supplier_id: str | None = None,
    status: Literal["draft", "submitted", "closed", "cancelled"] | None = None,
) -> Row:
    """Purchase orders, by supplier or by status."""
    return listing(db.rows("purchase_orders", supplier_id=supplier_id, status=status))


@write(list_purchase_orders, idempotent=False)
def create_purchase_order(
    db: Database, supplier_id: str, warehouse: Warehouse, idempotency_key: Key = None
) -> Row:
    """Start an empty draft of a purchase order, for delivery to a warehouse."""
    db.one("suppliers", supplier_id)
    return db.insert(
        "purchase_orders", supplier_id=supplier_id, warehouse=warehouse, status="draft"
    )


@write(get_purchase_order, idempotent=True)
def set_purchase_line(
    db: Database, purchase_order_id: str, product_id: str, quantity: Quantity
) -> Row:
    """Set how many units of a product a draft purchase order asks for."""
    db.one("products", product_id)
    if (status := db.one("purchase_orders", purchase_order_id)["status"]) != "draft":
        raise conflict(f"{purchase_order_id} is {status}")
    line = {"purchase_order_id": purchase_order_id, "product_id": product_id, "quantity": quantity}
    return db.insert("purchase_lines", **line)


@write(get_purchase_order, idempotent=True)
def submit_purchase_order(db: Database, purchase_order_id: str) -> Row:
    """Send a draft purchase order to its supplier. Its lines cannot be changed afterwards."""
    return db.move("purchase_orders", purchase_order_id, "submitted", ["draft"])


@write(get_purchase_order, idempotent=True)
def close_purchase_order(db: Database, purchase_order_id: str) -> Row:
    """Mark a submitted purchase order as delivered. It books no stock."""
    return db.move("purchase_orders", purchase_order_id, "closed", ["submitted"])


@write(get_purchase_order, idempotent=True)
def cancel_purchase_order(db: Database, purchase_order_id: str) -> Row:
    """Withdraw a draft or submitted purchase order. It cannot be undone."""
    return db.move("purchase_orders", purchase_order_id, "cancelled", ["draft", "submitted"])


@write(get_purchase_order, idempotent=False)
def file_supplier_claim(db: Database, purchase_order_id: str) -> Row:
    """Complain to a supplier that a delivery was short."""
    db.one("purchase_orders", purchase_order_id)
    return db.insert("supplier_claims", purchase_order_id=purchase_order_id)
