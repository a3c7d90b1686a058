import sqlite3

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workflowbench.live.grading import (
    changes_between,
    is_right_answer,
    json_tables,
    sqlite_layout,
    sqlite_table,
)

seeded = settings(max_examples=40, derandomize=True, deadline=None)
SHOP = """
CREATE TABLE customers (id INTEGER PRIMARY KEY, name, tier);
CREATE TABLE refunds (id INTEGER PRIMARY KEY, customer REFERENCES customers, amount, at);
CREATE TABLE receipts (refund REFERENCES refunds, kind);
INSERT INTO customers VALUES (1, 'Ann', 'gold'), (2, 'Bo', 'plain');
"""


def changes(script, ignore=("at",)):
    connection = sqlite3.connect(":memory:")
    states = []
    for part in (SHOP, script):
        connection.executescript(part)
        layout = sqlite_layout(connection)
        states.append({n: sqlite_table(connection, n, table) for n, table in layout.items()})
    connection.close()
    return changes_between(*states, ignore)


def refund(key, customer=1, amount=5, at=0, kind="paper"):
    return (
        f"INSERT INTO refunds VALUES ({key}, {customer}, {amount}, {at});"
        f"INSERT INTO receipts VALUES ({key}, '{kind}');"
    )


@seeded
@given(st.lists(st.integers(1, 99), min_size=3, max_size=3, unique=True), st.permutations(range(3)))
def test_generated_ids_references_to_them_times_and_order_are_not_graded(keys, order):
    wanted = [(1, 5), (2, 5), (1, 7)]
    right = changes("".join(refund(key, *row) for key, row in enumerate(wanted)))
    assert right.total() == 6
    assert changes("".join(refund(keys[n], *wanted[n], at=keys[n]) for n in order)) == right


@pytest.mark.parametrize(
    "wrong",
    [
        "",
        refund(1, customer=2),
        refund(1, amount=5.01),
        refund(1) + refund(2),
        refund(1) + "INSERT INTO receipts VALUES (1, 'paper');",
        refund(1) + "UPDATE customers SET tier = 'gold' WHERE id = 2;",
        refund(1) + "DELETE FROM customers WHERE id = 2;",
    ],
)
def test_a_wrong_customer_a_double_write_or_a_side_effect_is_graded(wrong):
    assert changes(wrong) != changes(refund(1))


def test_a_reference_to_the_wrong_new_row_is_graded():
    both = refund(1, 1, kind="paper") + refund(2, 2, kind="mail")
    assert changes(both) != changes(refund(1, 1, kind="mail") + refund(2, 2, kind="paper"))


def test_a_column_is_ignored_by_name_or_with_its_table():
    update = "UPDATE customers SET tier = 'plain';"
    assert changes(update).total() == 1
    assert changes(update, ["refunds.tier"]).total() == 1
    for name in ("tier", "customers.tier", "customers"):
        assert not changes(update, [name])


def test_a_change_that_is_undone_is_none():
    assert not changes(refund(1) + "DELETE FROM receipts; DELETE FROM refunds;")


@seeded
@given(st.lists(st.fixed_dictionaries({"n": st.integers(0, 3)}), min_size=1), st.randoms())
def test_the_rows_of_json_have_no_order_but_are_counted(rows, random):
    start = json_tables("state", {"rows": rows})
    assert not changes_between(
        start, json_tables("state", {"rows": random.sample(rows, len(rows))})
    )
    assert changes_between(start, json_tables("state", {"rows": [*rows, rows[0]]})).total() == 1


@pytest.mark.parametrize(
    ("given_", "expected", "right"),
    [
        ("There are 1,200 left of P17.", 1200, True),
        (12.0, 12, True),
        ("O2 and O1", ["O1", "O2"], True),
        ("Yes", True, True),
        ("12 or 13", 12, False),
        ("between 11 and 12", 12, False),
        ("-12", 12, False),
        ("112", 12, False),
        ("12.5", 12, False),
        ("O1", ["O1", "O2"], False),
        ("O1, O2, O3", ["O1", "O2"], False),
        ("yes or no", True, False),
        ("gold or plain", "gold", False),
        ("not gold", "gold", False),
        ("", 0, False),
        (None, 12, False),
    ],
)
def test_an_answer_states_the_value_and_no_rival(given_, expected, right):
    assert is_right_answer(given_, expected, "How many of P17 are left?") is right


@seeded
@given(st.lists(st.integers(-(10**6), 10**6), min_size=2, max_size=2, unique=True))
def test_a_hedged_number_is_never_right(numbers):
    assert is_right_answer(f"It is {numbers[0]}.", numbers[0], "How many?")
    assert not is_right_answer(f"{numbers[0]}, or else {numbers[1]}", numbers[0], "How many?")
