"""Making up a company's records. Each method adds a row that calls for no action, unless told."""

from collections import defaultdict
from collections.abc import Sequence
from random import Random
from typing import Any, TypeVar

from workflowbench.live.office.database import ID_PREFIXES, LAST_STARTING_ID, Row

Item = TypeVar("Item")

REGIONS = ("east", "west", "central")
WAREHOUSES = ("north", "south")
TICKET_CATEGORIES = ("billing", "delivery", "product")
TEAM_GROUPS = {
    "support": ["helpdesk", "crm"],
    "finance": ["ledger", "payroll"],
    "engineering": ["source_code", "production"],
    "warehouse": ["scanners", "purchasing"],
}
GOODS = {
    "kitchen": "kettle toaster skillet grater teapot whisk colander blender",
    "garden": "trowel hose planter rake shears sprinkler trellis barrow",
    "lighting": "lantern sconce floodlight dimmer pendant torch spotlight chandelier",
    "office": "stapler binder shredder footrest whiteboard notebook easel laminator",
}

_FIRST_NAMES = "Ada Bram Cleo Dev Elif Femi Gus Hana Ivo Jun Kira Lev Mina Noor Omar Pia Rui Sol"
_LAST_NAMES = "Abara Brandt Costa Dunn Eze Falk Gill Hoang Ito Juarez Kovac Lund Moss Novak Okoye"
_MATERIALS = "Copper Walnut Slate Bamboo Steel Linen Birch Granite"
_FIRMS = "Alder Brightwell Corvid Dunmore Eastlake Fennel Garnet Harbour"
_STREETS = "Mill Orchard Station Chapel Harbour Meadow Quarry Willow"
_TOWNS = "Ashby Belford Colwick Denton Elmley Farrow"


class Company:
    """A small company's rows by table, drawn from `rng`. A task's template adds its own."""

    def __init__(self, rng: Random) -> None:
        self.rng = rng
        self.rows: dict[str, list[Row]] = defaultdict(list)
        self._taken: set[str] = set()
        self.managers = {team: self.employee(team=team, manager_id=None) for team in TEAM_GROUPS}
        for team, groups in TEAM_GROUPS.items():
            manager, keyed = self.managers[team]["id"], team in ("engineering", "warehouse")
            self.add("teams", team=team, manager_id=manager, groups=groups, needs_api_key=keyed)
        self.agents = [self.employee(team="support") for _ in TICKET_CATEGORIES]
        for category, agent in zip(TICKET_CATEGORIES, self.agents, strict=True):
            self.add("rota", category=category, employee_id=agent["id"])
            self.api_key(agent)
        self._suppliers = [self.supplier() for _ in range(2)]
        self._products = [self.product(category=category) for category in [*GOODS, *GOODS]]
        for status in ("open", "closed", "closed"):
            self.ticket(self.order(), status=status)
        for _ in range(3):
            self.order()

    def add(self, table: str, **values: Any) -> Row:
        """Add a row. Its id is drawn, so that the rows that matter do not stand out."""
        if table in ID_PREFIXES:
            ids = (f"{ID_PREFIXES[table]}{self.rng.randint(100, LAST_STARTING_ID)}" for _ in _EVER)
            values["id"] = self._unused(ids)
        self.rows[table].append(values)
        return values

    def mixed(self, required: Sequence[Item], most: int, extra: Sequence[Item] = ()) -> list[Item]:
        """One of each of `required`, and more drawn from them and `extra`, up to `most` in all."""
        more = self.rng.choices([*required, *extra], k=self.rng.randint(0, most - len(required)))
        return [*required, *more]

    def person(self) -> str:
        """A name that nobody in the company has."""
        return self._unused(f"{self._word(_FIRST_NAMES)} {self._word(_LAST_NAMES)}" for _ in _EVER)

    def address(self) -> str:
        """A postal address."""
        return f"{self.rng.randint(2, 98)} {self._word(_STREETS)} Road, {self._word(_TOWNS)}"

    def customer(self, **values: Any) -> Row:
        """Add a customer."""
        name = self.person()
        usual = {
            "name": name,
            "email": f"{name.lower().replace(' ', '.')}@example.com",
            "region": self.rng.choice(REGIONS),
            "tier": self.rng.choice(["standard", "standard", "gold"]),
            "status": "active",
            "address": self.address(),
            "spent_this_year": self.rng.randint(600, 1900),
        }
        return self.add("customers", **usual | values)

    def order(
        self, customer: Row | None = None, products: Sequence[Row] = (), **values: Any
    ) -> Row:
        """Add an order, which is worth under 500 dollars unless its products are dear."""
        customer = customer or self.customer()
        usual = {
            "customer_id": customer["id"],
            "status": "delivered",
            "address": customer["address"],
            "placed_address": customer["address"],
            "shipping_fee": self.rng.randint(4, 15),
            "days_late": 0,
        }
        order = self.add("orders", **usual | values)
        order["lines"] = [
            self.add(
                "order_lines",
                order_id=order["id"],
                product_id=product["id"],
                quantity=self.rng.randint(1, 3),
                unit_price=product["price"],
            )
            for product in products or self.rng.sample(self._products, self.rng.randint(2, 3))
        ]
        goods = sum(line["quantity"] * line["unit_price"] for line in order["lines"])
        order["value"] = goods + order["shipping_fee"]
        self.payment(order, "10:02")
        if order["status"] in ("shipped", "delivered"):
            self.add("shipments", order_id=order["id"], kind="original")
        return order

    def payment(self, order: Row, time: str) -> Row:
        """Add a charge of the order's whole value."""
        paid = {"amount": order["value"], "status": "captured", "paid_at": f"2025-05-02T{time}"}
        return self.add("payments", order_id=order["id"], **paid)

    def supplier(self, **values: Any) -> Row:
        """Add a supplier."""
        name = self._unused(f"{self._word(_FIRMS)} Supply" for _ in _EVER)
        return self.add("suppliers", **{"name": name, "status": "active"} | values)

    def product(self, north: int | None = None, south: int | None = None, **values: Any) -> Row:
        """Add a product, with its stock in each warehouse."""
        category = values.get("category") or self.rng.choice(list(GOODS))
        names = (f"{self._word(_MATERIALS)} {self._word(GOODS[category])}" for _ in _EVER)
        usual = {
            "name": self._unused(names),
            "category": category,
            "price": self.rng.randint(8, 50),
            "supplier_id": self.rng.choice(self._suppliers)["id"],
            "status": "active",
            "reorder_point": self.rng.choice([20, 25, 30]),
            "reorder_quantity": self.rng.choice([24, 36, 48, 60, 100]),
        }
        product = self.add("products", **usual | values)
        for warehouse, given in zip(WAREHOUSES, (north, south), strict=True):
            held = product[warehouse] = self.rng.randint(25, 90) if given is None else given
            self.add("stock", product_id=product["id"], warehouse=warehouse, on_hand=held)
        return product

    def purchase_order(self, supplier: Row, products: Sequence[Row], status: str) -> Row:
        """Add a purchase order, with a line for each product."""
        about = {"supplier_id": supplier["id"], "warehouse": self.rng.choice(WAREHOUSES)}
        order = self.add("purchase_orders", **about, status=status)
        order["lines"] = [
            self.add(
                "purchase_lines",
                purchase_order_id=order["id"],
                product_id=product["id"],
                quantity=product["reorder_quantity"],
            )
            for product in products
        ]
        return order

    def ticket(self, order: Row | None = None, **values: Any) -> Row:
        """Add a ticket about an order."""
        order = order or self.order()
        usual = {
            "customer_id": order["customer_id"],
            "order_id": order["id"],
            "category": self.rng.choice(TICKET_CATEGORIES),
            "message": "I have a question about my order.",
            "form": {},
            "status": "open",
            "priority": "normal",
            "assignee_id": self.rng.choice(self.agents)["id"],
            "idle_days": self.rng.randint(0, 1),
            "escalated": False,
        }
        return self.add("tickets", **usual | values)

    def employee(self, team: str, groups: Sequence[str] = (), **values: Any) -> Row:
        """Add an employee, in the team's groups and in `groups`."""
        usual = {
            "name": self.person(),
            "team": team,
            "manager_id": values["manager_id"]
            if "manager_id" in values
            else self.managers[team]["id"],
            "status": "active",
            "on_leave": False,
            "mfa": True,
            "idle_days": self.rng.randint(0, 20),
            "must_reset_password": False,
        }
        employee = self.add("employees", **usual | values)
        for group in [*TEAM_GROUPS[team], *groups]:
            self.add("memberships", employee_id=employee["id"], group_name=group)
        return employee

    def api_key(self, employee: Row, **values: Any) -> Row:
        """Add an API key."""
        label = self.rng.choice(["default", "reports", "deploy", "scanner", "export"])
        usual = {"label": label, "status": "active", "age_days": self.rng.randint(3, 80)}
        return self.add("api_keys", employee_id=employee["id"], **usual | values)

    def _word(self, words: str) -> str:
        return self.rng.choice(words.split())

    def _unused(self, drawn: Any) -> str:
        found: str = next(each for each in drawn if each not in self._taken)
        self._taken.add(found)
        return found


_EVER = range(10**6)
