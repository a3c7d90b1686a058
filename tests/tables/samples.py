"""Small tables, and a way to diagnose and repair a program on one without a model."""

import pandas as pd

from workflowbench.tables.question import Question
from workflowbench.tables.repair.selection import RULES, features_of
from workflowbench.tables.repair.session import RepairSession, diagnose
from workflowbench.tables.repair.strategies import ACCEPT
from workflowbench.tables.running import run_built_in
from workflowbench.tables.table import DataTable


def cities(**changes):
    columns = {
        "City": ["Oslo", "Zürich", "Lyon", "Porto", "Graz"],
        "Zone": ["North", "Centre", "Centre", "South", "Centre"],
        "Visitors": [900, 12000, 3500, 80, 410],
        "Hotels": [12, 40, 55, 3, 9],
    }
    return pd.DataFrame(columns | changes)


def sales():
    rows = [
        ("2023-01-15", "North", "Desk", "Ann Lee", 4, 250.0, 2023, "Paid"),
        ("2023-03-02", "South", "Lamp", "Bo Chen", 10, 30.0, 2023, "Paid"),
        ("2023-06-20", "East", "Chair", "Cy Diaz", 6, 120.0, 2023, "Returned"),
        ("2023-11-05", "West", "Desk", "Ann Lee", 2, 260.0, 2023, "Paid"),
        ("2024-01-09", "North", "Chair", "Di Wolf", 9, 125.0, 2024, "Open"),
        ("2024-02-14", "South", "Desk", "Bo Chen", 7, 255.0, 2024, "Paid"),
        ("2024-07-30", "East", "Lamp", "Cy Diaz", 20, 28.0, 2024, "Paid"),
        ("2024-09-12", "West", "Shelf", "Di Wolf", 11, 90.0, 2024, "Returned"),
        ("2024-12-01", "North", "Lamp", "Ann Lee", 3, 32.0, 2024, "Paid"),
    ]
    names = ["Date", "Region", "Product", "Customer", "Units", "Price", "Year", "Status"]
    frame = pd.DataFrame(rows, columns=names)
    return frame.assign(Date=pd.to_datetime(frame["Date"]), Revenue=frame["Units"] * frame["Price"])


def attempt(frame, question, code):
    table = DataTable(frame)
    return diagnose(table, Question(question), code, run_built_in(code, table.frame))


def repaired(frame, question, code, selector=RULES):
    first = attempt(frame, question, code)
    session = RepairSession(DataTable(frame), Question(question), (first,))
    while session.rounds_left:
        action = selector(features_of(session), session.mask())
        if action == ACCEPT:
            break
        session = session.after(action, attempt(frame, question, session.rewrite(action)))
    return session
