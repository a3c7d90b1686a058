"""Tasks about stock and purchasing."""

from typing import Any

from workflowbench.live.office.company import GOODS, WAREHOUSES, Company
from workflowbench.live.office.tasks.template import Situation, step, template

_SUPPLIER = "$found.items.0.supplier_id"
_EACH_PRODUCT: dict[str, Any] = {"each": "products.items", "product_id": "@.product_id"}


@template()
def reorder(company: Company) -> Situation:
    supplier, rng = company.supplier(), company.rng
    for kind in company.mixed(["low", "low", "fine", "discontinued"], 10, ["fine"]):
        held: dict[str, Any] = {"north": rng.randint(0, 9), "south": rng.randint(0, 9)}
        status = "discontinued" if kind == "discontinued" else "active"
        company.product(**{} if kind == "fine" else held, supplier_id=supplier["id"], status=status)
    company.product(north=1, south=2)
    draft: dict[str, Any] = {"purchase_order_id": "$draft.purchase_order_id"}
    low = {"@.status": "active", "stock.*.shortfall": {"above": 0}}
    return Situation(
        [
            f"Reorder whatever is running low from {supplier['name']}, and tell me how many units "
            "that comes to."
        ],
        [
            step("list_suppliers", "found", name=supplier["name"]),
            step("list_products", "products", pages=True, check=True, supplier_id=_SUPPLIER),
            step("get_stock", "stock", check=True, **_EACH_PRODUCT),
            step(
                "create_purchase_order",
                "draft",
                check=True,
                supplier_id=_SUPPLIER,
                warehouse="north",
            ),
            step(
                "set_purchase_line",
                "lines",
                when=low,
                **draft,
                **_EACH_PRODUCT,
                quantity="@.reorder_quantity",
            ),
            step("submit_purchase_order", "submitted", **draft),
            step("get_purchase_order", "order", **draft),
        ],
        [step("hide_product", "hidden", when=low, **_EACH_PRODUCT)],
        answer="order.units",
    )


@template()
def supplier_delivery(company: Company) -> Situation:
    supplier, rng = company.supplier(), company.rng
    products = [company.product(supplier_id=supplier["id"]) for _ in range(rng.randint(2, 7))]
    order = company.purchase_order(supplier, products, "submitted")
    company.purchase_order(supplier, products[:1], "submitted")
    short = rng.choice([*products, None])
    for product, line in zip(products, order["lines"], strict=True):
        arrived = line["quantity"] - (rng.randint(2, 12) if product is short else 0)
        company.add("deliveries", **line | {"quantity": arrived})
    this: dict[str, Any] = {"purchase_order_id": order["id"]}
    asked = (short or products[0])["id"]
    return Situation(
        [
            f"The delivery for {order['id']} has arrived. Book it in, and tell me how many units "
            f"of {asked} we then have in both warehouses together."
        ],
        [
            step("get_purchase_delivery", "delivery", check=True, **this),
            step(
                "add_stock",
                "booked",
                each="delivery.lines",
                check=True,
                product_id="@.product_id",
                warehouse="$delivery.warehouse",
                quantity="@.quantity",
            ),
            step(
                "file_supplier_claim",
                "claim",
                when={"delivery.complete": False},
                check=True,
                **this,
            ),
            step("close_purchase_order", "closed", **this),
            step("get_stock", "stock", product_id=asked),
        ],
        [step("cancel_purchase_order", "cancelled", **this)],
        answer="stock.both",
    )


@template()
def shelf_count(company: Company) -> Situation:
    rng = company.rng
    warehouse, other = rng.sample(WAREHOUSES, 2)
    gaps = company.mixed([(1, 6), (7, 10), (11, 20)], 12)
    for where, (least, most) in [*((warehouse, gap) for gap in gaps), (other, (1, 6))]:
        product, gap = company.product(), rng.randint(least, most)
        counted = product[where] + rng.choice([-gap, gap])
        about = {"product_id": product["id"], "warehouse": where, "recount": False}
        company.add("stock_counts", **about, counted=counted, gap=gap)
    loop: dict[str, Any] = {"each": "counts.items", "check": True}
    goods: dict[str, Any] = {"product_id": "@.product_id", "warehouse": warehouse}
    small, large = {"@.gap": {"at_most": 10}}, {"@.gap": {"above": 10}}
    return Situation(
        [
            f"The {warehouse} warehouse has counted its shelves. Bring the books in line.",
            f"Reconcile the {warehouse} warehouse's stock with its latest count.",
        ],
        [
            step("list_stock_counts", "counts", pages=True, check=True, warehouse=warehouse),
            step("set_stock", "corrected", when=small, **loop, **goods, quantity="@.counted"),
            step(
                "request_recount", "recounts", when=large, **loop, stock_count_id="@.stock_count_id"
            ),
        ],
        [step("remove_stock", "written_off", when=large, **loop, **goods, quantity="@.gap")],
    )


@template(held_out=True)
def top_up_south(company: Company) -> Situation:
    rng = company.rng
    category, other = rng.sample(list(GOODS), 2)
    for north in company.mixed([(20, 24), (25, 80), (5, 19)], 8):
        company.product(category=category, north=rng.randint(*north), south=rng.randint(0, 4))
    company.product(category=category, south=rng.randint(5, 7))
    company.product(category=other, south=1)
    low = {"stock.*.south": {"below": 5}, "stock.*.north": {"at_least": 20}}
    route: dict[str, Any] = {"source": "north", "destination": "south", "quantity": 10}
    return Situation(
        [
            f"The south warehouse is running out of {category} goods. Top it up.",
            f"Even out our {category} range, so that the south warehouse does not run dry.",
        ],
        [
            step("list_products", "products", pages=True, check=True, category=category),
            step("get_stock", "stock", check=True, **_EACH_PRODUCT),
            step("transfer_stock", "moved", when=low, check=True, **_EACH_PRODUCT, **route),
        ],
        [step("hide_product", "hidden", when=low, **_EACH_PRODUCT)],
    )


@template()
def recall(company: Company) -> Situation:
    product = company.product()
    for status in company.mixed(["pending", "delivered", "cancelled"], 12, ["delivered"]):
        company.order(None, [product], status=status)
    company.order(status="pending")
    it: dict[str, Any] = {"product_id": "$found.items.0.product_id"}
    return Situation(
        [
            f"The {product['name']} has been recalled by its maker. Do what is needed.",
            f"Carry out the recall of the {product['name']}.",
        ],
        [
            step("list_products", "found", name=product["name"]),
            step("discontinue_product", "withdrawn", check=True, **it),
            *(step("set_stock", where, **it, warehouse=where, quantity=0) for where in WAREHOUSES),
            step("list_orders", "pending", pages=True, **it, status="pending"),
            step("hold_order", "held", each="pending.items", order_id="@.order_id"),
            step("list_orders", "delivered", pages=True, check=True, **it, status="delivered"),
            step(
                "send_email",
                "notices",
                each="delivered.items",
                check=True,
                customer_id="@.customer_id",
                template="recall_notice",
            ),
        ],
        [step("ship_replacement", "replacements", each="delivered.items", order_id="@.order_id")],
    )


@template(held_out=True)
def supplier_closes(company: Company) -> Situation:
    backup = company.supplier()
    supplier = company.supplier(backup_supplier_id=backup["id"])
    statuses = company.mixed(["active", "active", "discontinued"], 9)
    products = [company.product(supplier_id=supplier["id"], status=status) for status in statuses]
    for status in company.mixed(["submitted", "closed"], 5):
        company.purchase_order(supplier, products[:2], status)
    company.purchase_order(backup, [company.product(supplier_id=backup["id"])], "submitted")
    active = {"@.status": "active"}
    return Situation(
        [
            f"{supplier['name']} has gone out of business. Wind up our dealings with them.",
            f"We hear that {supplier['name']} has closed down. Take care of it.",
        ],
        [
            step("list_suppliers", "found", name=supplier["name"]),
            step("retire_supplier", "retired", check=True, supplier_id=_SUPPLIER),
            step("list_purchase_orders", "orders", supplier_id=_SUPPLIER, status="submitted"),
            step(
                "cancel_purchase_order",
                "cancelled",
                each="orders.items",
                check=True,
                purchase_order_id="@.purchase_order_id",
            ),
            step("list_products", "products", pages=True, check=True, supplier_id=_SUPPLIER),
            step(
                "set_product_supplier",
                "moved",
                when=active,
                **_EACH_PRODUCT,
                supplier_id="$found.items.0.backup_supplier_id",
            ),
        ],
        [step("discontinue_product", "dropped", when=active, **_EACH_PRODUCT)],
    )


@template()
def price_list(company: Company) -> Situation:
    supplier, rng = company.supplier(), company.rng
    for least, most in company.mixed([(2, 9), (10, 15), (16, 35)], 10):
        rise = rng.randint(least, most)
        product = company.product(supplier_id=supplier["id"], price=rng.choice([100, 200, 300]))
        suggested = product["price"] * (100 + rise) // 100
        about = {"supplier_id": supplier["id"], "product_id": product["id"]}
        company.add("price_lists", **about, suggested_price=suggested, rise_percent=rise)
    loop: dict[str, Any] = {"each": "prices.items", "product_id": "@.product_id"}
    small, large = {"@.rise_percent": {"at_most": 15}}, {"@.rise_percent": {"above": 15}}
    return Situation(
        [
            f"Apply the new price list from {supplier['name']}, and tell me the ids of the "
            "products whose price needs a manager."
        ],
        [
            step("list_suppliers", "found", name=supplier["name"]),
            step("get_price_list", "prices", check=True, supplier_id=_SUPPLIER),
            step(
                "set_product_price",
                "set",
                when=small,
                check=True,
                **loop,
                price="@.suggested_price",
            ),
            step("get_product", "held", when=large, **loop),
        ],
        [step("hide_product", "hidden", when=large, **loop)],
        answer="held.*.product_id",
    )
