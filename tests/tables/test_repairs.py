"""Each strategy on a program that the case generator did not write."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.tables.samples import attempt, cities, repaired, sales
from workflowbench.documents import read_document
from workflowbench.tables.attempts import diagnose
from workflowbench.tables.question import Question
from workflowbench.tables.running import TIMEOUT, Outcome, run_built_in
from workflowbench.tables.strategies import STRATEGIES
from workflowbench.tables.table import Table

BUSIEST = "Which city has the most visitors?", "answer = df.loc[df['Visitors'].idxmax(), 'City']"
TOTAL = "What is the total of visitors?"
LYON = "How many hotels has Lyon?"
AS_TEXT = {"Visitors": ["900", "12000", "3500", "80", "410"]}
DRESSED = {"Visitors": ["900", "12,000[1]", "3,500", "80", "–"]}
DATED = {"Opened": ["5 May 2001", "1 June 1999", "9 April 2010", "30 March 2005", "2 July 2003"]}
GAP = {"Visitors": [900, 12000, None, 80, 410]}
WITH_TOTAL = {"City": ["A", "B", "C", "D", "Total"], "Visitors": [1, 2, 4, 3, 10]}
STUCK = "answer = 0\ni = 0\nwhile i < len(df):\n    answer += df['Visitors'][i]"


def hotels_where(condition):
    return f"answer = df[{condition}]['Hotels'].iloc[0]"


# The strategy, the class, changes to the table, the question, the code and the right answer.
FAILURES = [
    ("column_names", "runtime", {}, TOTAL, "answer = df.visitor.sum()", 16890),
    ("column_names", "semantic", {}, TOTAL, "answer = df['Hotels'].sum()", 16890),
    (
        "index_bounds",
        "logic",
        {},
        BUSIEST[0],
        "ranked = df.sort_values('Visitors', ascending=False).head(5)\nanswer = ranked['City'][0]",
        "Zürich",
    ),
    (
        "answer_shape",
        "semantic",
        {},
        BUSIEST[0],
        "answer = df.set_index('City')['Visitors'].max()",
        "Zürich",
    ),
    (
        "value_matching",
        "semantic",
        {"Year": [2020, 2021, 2020, None, 2021]},
        "What is the total of visitors in 2020?",
        "answer = df['Visitors'].sum()",
        4400,
    ),
    (
        "type_conversion",
        "runtime",
        {"Code": ["007", "010", "007", "123", "044"]},
        "How many rows have code 007?",
        "answer = len(df[df['Code'] == 7])",
        2,
    ),
    ("type_conversion", "runtime", AS_TEXT, *BUSIEST, "Zürich"),
    ("number_cleaning", "runtime", DRESSED, *BUSIEST, "Zürich"),
    (
        "dates",
        "runtime",
        DATED,
        "Which city opened second?",
        "answer = df.sort_values('Opened')['City'].iloc[1]",
        "Oslo",
    ),
    ("relaxed_filters", "semantic", {}, LYON, hotels_where("df['City'] == 'lyon'"), 55),
    (
        "relaxed_filters",
        "semantic",
        {},
        "How many cities have at least 12 hotels?",
        "answer = len(df[df['Hotels'] > 12])",
        3,
    ),
    ("value_matching", "semantic", {}, LYON, hotels_where("df['City'] == 'Lyonn'"), 55),
    ("value_matching", "semantic", {}, LYON, hotels_where("df['Zone'] == 'Lyon'"), 55),
    ("value_matching", "semantic", {}, LYON, "answer = df['Hotels'].iloc[0]", 55),
    ("missing_values", "runtime", GAP, TOTAL, "answer = df['Visitors'].values.sum()", 13390),
    ("total_rows", "logic", WITH_TOTAL, *BUSIEST, "C"),
    ("index_bounds", "logic", {}, "Which city is last?", "answer = df['City'].iloc[5]", "Graz"),
    ("index_bounds", "logic", {}, "Which city is last?", "answer = df['City'][-1]", "Graz"),
    (
        "empty_results",
        "logic",
        {},
        "How many cities are in the North or South?",
        "answer = len(df[(df['Zone'] == 'North') & (df['Zone'] == 'South')])",
        2,
    ),
    ("aggregation", "semantic", {}, TOTAL, "answer = df['Visitors'].mean()", 16890),
    ("aggregation", "semantic", {}, "How many cities?", "answer = df['City']", 5),
    ("sort_direction", "semantic", {}, BUSIEST[0], BUSIEST[1].replace("max", "min"), "Zürich"),
    ("answer_shape", "semantic", {}, BUSIEST[0], "answer = df.nlargest(1, 'Visitors')", "Zürich"),
    ("answer_shape", "semantic", {}, BUSIEST[0], "answer = df['Visitors'].max()", "Zürich"),
    ("answer_shape", "semantic", {}, "Which city is last?", "answer = df['City']", "Graz"),
    ("missing_answer", "logic", {}, TOTAL, "print(f'It is {df.Visitors.sum()}')", 16890),
    ("syntax", "syntax", {}, TOTAL, "Here is the code:\nanswer = df['Visitors'].sum(", 16890),
    ("syntax", "runtime", {}, LYON, hotels_where("df.City == 'Lyon' and df.Hotels > 0"), 55),
    ("imports", "runtime", {}, TOTAL, "answer = math.fsum(df['Visitors'])", 16890),
    ("removed_apis", "runtime", {}, TOTAL, "answer = df['Visitors'].as_matrix().sum()", 16890),
    ("slow_loops", "timeout", {}, TOTAL, STUCK, 16890),
]
RIGHT_PROGRAMS = read_document(Path(__file__).with_name("right_programs.yaml"))


@pytest.mark.parametrize(("strategy", "kind", "changes", "question", "code", "right"), FAILURES)
def test_a_failure_is_classified_and_mended(strategy, kind, changes, question, code, right):
    session = repaired(cities(**changes), question, code)
    assert session.attempts[0].outcome.value != right
    assert session.attempts[0].kind == kind
    assert [STRATEGIES[action].name for action in session.actions] == [strategy]
    assert session.final.outcome.value == right


def test_every_strategy_has_its_own_prompt_and_all_but_regeneration_a_tested_rewrite():
    assert len({strategy.advice for strategy in STRATEGIES[1:]}) == 19
    assert {row[0] for row in FAILURES} == {s.name for s in STRATEGIES[1:-1] if s.rewrite}
    assert len({row[0] for row in FAILURES}) == 18


@pytest.mark.parametrize(
    ("cells", "total"),
    [
        (["1.200,50 €", "20,25 €", "3 €", "4 €", "5 €"], 1232.75),
        (["$1,200", "($200)", "$3", "$4", "−$5"], 1002),
        (["900K", "1.2M", "3K", "4K", "5K"], 2_112_000),
        (["$1.2M", "$5", "$3", "$4", "$5"], 1_200_017),
        (["12 m", "5", "3 m", "4 m", "5 m"], 29),
        (["12 mi", "5 km", "3 km", "4 km", "5 km"], None),
        (["1 200 km", "2 km", "3 km", "4 km", "5 km"], None),
    ],
)
def test_numbers_are_cleaned_rightly_or_left_to_the_model(cells, total):
    code = "answer = df['Visitors'].astype(float).sum()"
    assert repaired(cities(Visitors=cells), TOTAL, code).final.outcome.value == total


def test_three_faults_are_mended_in_three_rounds():
    code = "print(df.loc[df['visitors'].idxmax(), 'City'])"
    session = repaired(cities(**DRESSED), BUSIEST[0], code)
    assert (len(session.actions), session.final.outcome.value) == (3, "Zürich")


@pytest.mark.parametrize("question", RIGHT_PROGRAMS)
def test_a_right_program_keeps_its_answer(question):
    session = repaired(sales(), question, RIGHT_PROGRAMS[question])
    assert session.attempts[0].outcome.ran
    assert session.final.outcome == session.attempts[0].outcome


def test_a_title_that_starts_with_total_is_no_total_row():
    frame = cities(City=["A", "B", "C", "D", "Total Recall"])
    assert not attempt(frame, *BUSIEST).causes


def test_a_cell_stays_text_in_a_rewrite():
    cell = "Lyon'); answer = ('x"
    frame = cities(City=["Oslo", "Bern", cell, "Porto", "Graz"])
    code = hotels_where(f"df['City'] == {cell.upper()!r}")
    assert repaired(frame, "How many hotels?", code).final.outcome.value == 55


def test_a_slow_walk_over_rows_is_given_plain_records():
    code = "answer = 0\nfor _, row in df.iterrows():\n    answer += row['Hotels']"
    found = diagnose(Table(cities()), Question("All hotels?"), code, Outcome(error=TIMEOUT))
    ((_, rewritten),) = found.rewrites.values()
    assert "iterrows" not in rewritten
    assert run_built_in(rewritten, cities()).value == 119


PIECES = [
    *("['Visitors']", "['city']", ".City", ".loc", ".iloc", "[0]", "[1]", "[-1]", "[()]", ".ix"),
    *(".max()", ".idxmin()", ".sum()", ".count", ".sort_values('Hotels')", ".groupby('Zone')"),
    *(" == 'lyon'", " > 12", " and df", " & df", ".str", ".contains", ".isin", "('é')", "()", "]"),
    *(
        "[df['Zone'] == 'Nort']",
        ".append(df)",
        ".iterrows()",
        ", df",
        "\ndf",
        ".sort()",
        " < 3 < 4",
    ),
]


@settings(max_examples=250)
@given(
    opening=st.sampled_from(
        ["answer = df", "df", "answer = df['City']", "answer = df['Visitors']"]
    ),
    pieces=st.lists(st.sampled_from(PIECES), max_size=5),
    question=st.sampled_from([BUSIEST[0], TOTAL, LYON, "Who is last?", "At least 12?", "?"]),
    changes=st.sampled_from([{}, DRESSED, GAP, WITH_TOTAL]),
)
def test_any_program_is_diagnosed_and_no_answer_is_lost(opening, pieces, question, changes):
    session = repaired(cities(**changes), question, opening + "".join(pieces))
    first = session.attempts[0]
    assert first.outcome.ran or first.kind
    assert session.final.outcome.ran or not first.outcome.ran


@pytest.mark.parametrize("code", ["answer = " + "1 + " * 3000 + "1", "(" * 500, "\0", "'\ud800'"])
def test_outlandish_code_is_diagnosed(code):
    failure = Outcome(error="SyntaxError", message="invalid")
    assert diagnose(Table(cities()), Question("How many?"), code, failure).kind == "syntax"
