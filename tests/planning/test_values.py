from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workflowbench.planning.values import QUANTITY, Mention, place_values, value_of
from workflowbench.tools.tool import Parameter


def parameter(name, kind, *examples, description=""):
    return Parameter(name, kind, description=description, examples=examples)


COUNT = parameter("shortlist_size", "integer", 3)
MINUTES = parameter("duration_minutes", "integer", 45)
DAYS = parameter("valid_days", "integer", 30)
SHARE = parameter("safety_margin", "number", 0.1)
DAY = parameter("since", "string", "2025-01-01")
MONTH = parameter("period", "string", "2025-01")
ADDRESS = parameter("recipient", "string", "team@example.com")
CURRENCY = parameter("currency", "string", "USD", "GBP")
NAME = parameter("label_name", "string", "needs-attention")


def read(words, wanted, kind="value", before=""):
    return value_of(Mention(words, np.zeros(1, np.int8), kind, before), wanted)


@pytest.mark.parametrize(
    ("words", "wanted", "value"),
    [
        ("top five", COUNT, 5),
        ("twenty-five,", COUNT, 25),
        ("a dozen", COUNT, 12),
        ("1,500", COUNT, 1500),
        ("2k", COUNT, 2000),
        ("half an hour", MINUTES, 30),
        ("two and a half hours", MINUTES, 150),
        ("a fortnight", DAYS, 14),
        ("15%", SHARE, 0.15),
        ("3 March 2025", DAY, "2025-03-03"),
        ("2025-04-03", DAY, "2025-04-03"),
        ("25/03/2025", DAY, "2025-03-25"),
        ("March 2025", MONTH, "2025-03"),
        ("euros", CURRENCY, "EUR"),
        ("pounds", CURRENCY, "GBP"),
        ("ninety-minute", MINUTES, 90),
        ("1 kHz", parameter("rate_hz", "integer", description="Samples a second."), 1000),
        ("ops@example.com.", ADDRESS, "ops@example.com"),
        ("Needs attention", NAME, "needs-attention"),
        ('"Won\'t fix, ever."', NAME, "Won't fix, ever."),
        ("name, city and age", parameter("columns", "array", ["id"]), ["name", "city", "age"]),
    ],
)
def test_ordinary_words_give_the_value_in_the_tools_form(words, wanted, value):
    assert read(words, wanted) == value


@pytest.mark.parametrize(
    ("words", "wanted"),
    [
        ("a few", COUNT),
        ("five or six", COUNT),
        ("2.5", COUNT),
        ("1e999", COUNT),
        ("2 hours and a quarter", MINUTES),
        ("1 hour 30", MINUTES),
        ("a few hours", MINUTES),
        ("a month", DAYS),
        ("3 March", DAY),
        ("03/04/2025", DAY),
        ("March", MONTH),
        ("dollars", parameter("currency", "string", "USD", "CAD")),
        ("me", ADDRESS),
    ],
)
def test_words_that_fix_no_value_give_none(words, wanted):
    assert read(words, wanted) is None


@pytest.mark.parametrize(
    "words",
    ["an hour and a half", "one and a half hours", "1 hour and 30 minutes", "ninety minutes"],
)
def test_a_quantity_is_read_whole(words):
    assert QUANTITY.findall(f"Book a room for {words} and tell Ann") == [words]
    assert read(words, MINUTES) == 90


def test_an_end_date_is_no_start_date():
    assert read("3 March 2025", DAY, before="before") is None
    assert read("3 March 2025", DAY, before="after") == "2025-03-03"


def test_a_switch_is_on_unless_it_is_turned_off():
    switch = parameter("include_paths", "boolean")
    assert (read("with paths", switch), read("no paths", switch, "off")) == (True, False)


def test_yesterday_is_counted_from_today():
    days = {date.today()}
    found = read("yesterday", DAY)
    assert found in {str(day - timedelta(1)) for day in days | {date.today()}}


@given(st.integers(0, 10**9))
def test_a_whole_number_reads_back(number):
    assert read(f"{number:,}", COUNT) == read(str(number), COUNT) == number


@given(st.dates(date(1990, 1, 1), date(2090, 1, 1)))
def test_a_date_with_its_month_in_words_reads_back(day):
    assert read(f"{day.day} {day:%B %Y}", DAY) == read(f"{day:%b %d, %Y}", DAY) == str(day)


@given(st.text(min_size=1), st.sampled_from([COUNT, MINUTES, SHARE, DAY, MONTH, CURRENCY, NAME]))
def test_any_words_give_a_value_that_suits_or_none(words, wanted):
    value = read(words, wanted)
    assert value is None or wanted.admits(value)


def test_two_values_do_not_take_one_parameter():
    mentions = [Mention(words, np.zeros(1, np.int8)) for words in ("five", "ten")]
    slots = [("invite", COUNT), ("invite", MINUTES)]
    placed = place_values(mentions, slots, np.array([[5.0, 4.0], [-1.0, 3.0]]), -6)
    assert {name: each.words for (_, name), each in placed.items()} == {
        "shortlist_size": "five",
        "duration_minutes": "ten",
    }
