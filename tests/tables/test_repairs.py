"""Each strategy on a program that the case generator did not write."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.repair_right_programs import FILES, every_ending, read_programs
from tests.tables.samples import attempt, cities, repaired
from workflowbench.tables.question import Question
from workflowbench.tables.repair.session import diagnose
from workflowbench.tables.repair.strategies import ACTIONS, STRATEGIES
from workflowbench.tables.running import TIMEOUT, CodeOutcome, run_built_in
from workflowbench.tables.table import DataTable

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
    ("value_matching", "semantic", {}, LYON, hotels_where("df['City'] == 'Lyonn'"), 55),
    ("value_matching", "semantic", {}, LYON, hotels_where("df['Zone'] == 'Lyon'"), 55),
    ("missing_values", "runtime", GAP, TOTAL, "answer = df['Visitors'].values.sum()", 13390),
    ("total_rows", "logic", WITH_TOTAL, *BUSIEST, "C"),
    ("index_bounds", "logic", {}, "Which city is last?", "answer = df['City'].iloc[5]", "Graz"),
    ("index_bounds", "logic", {}, "Which city is last?", "answer = df['City'][-1]", "Graz"),
    ("missing_answer", "logic", {}, TOTAL, "print(f'It is {df.Visitors.sum()}')", 16890),
    ("syntax", "syntax", {}, TOTAL, "Here is the code:\nanswer = df['Visitors'].sum(", 16890),
    ("syntax", "runtime", {}, LYON, hotels_where("df.City == 'Lyon' and df.Hotels > 0"), 55),
    ("imports", "runtime", {}, TOTAL, "answer = math.fsum(df['Visitors'])", 16890),
    ("removed_apis", "runtime", {}, TOTAL, "answer = df['Visitors'].as_matrix().sum()", 16890),
    ("slow_loops", "timeout", {}, TOTAL, STUCK, 16890),
    (
        "empty_results",
        "logic",
        {},
        "Hotels, North or South?",
        hotels_where("(df.Zone == 'North') & (df.Zone == 'South')"),
        12,
    ),
    (
        "type_conversion",
        "runtime",
        {},
        "How many have 12?",
        "answer = len(df[df['Hotels'] == '12'])",
        1,
    ),
    ("type_conversion", "runtime", AS_TEXT, "How many?", "answer = sum(df.Visitors > '500')", 3),
    ("total_rows", "logic", WITH_TOTAL, TOTAL, "answer = df['Visitors'].sum()", 10),
    ("total_rows", "logic", WITH_TOTAL, "How many cities?", "answer = len(df)", 4),
    ("imports", "runtime", {}, TOTAL, "answer = dfs[0]['Visitors'].sum()", 16890),
]
# Wrong programs that ran, and that only a guess could mend. The columns are the same.
DOUBTED = [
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
    (
        "relaxed_filters",
        "semantic",
        {},
        "How many cities have at least 12 hotels?",
        "answer = len(df[df['Hotels'] > 12])",
        3,
    ),
    ("value_matching", "semantic", {}, LYON, "answer = df['Hotels'].iloc[0]", 55),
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
    ("relaxed_filters", "semantic", {}, LYON, "answer = df[df.City == 'lyon'].Hotels.sum()", 55),
]
RIGHT_PROGRAMS = [program for path in FILES for program in read_programs(path)]


@pytest.mark.parametrize(("strategy", "kind", "changes", "question", "code", "right"), FAILURES)
def test_a_failure_is_classified_and_mended(strategy, kind, changes, question, code, right):
    session = repaired(cities(**changes), question, code)
    assert session.attempts[0].outcome.value != right
    assert session.attempts[0].kind == kind
    assert [STRATEGIES[action].name for action in session.actions] == [strategy]
    assert session.final.outcome.value == right


@pytest.mark.parametrize(("strategy", "kind", "changes", "question", "code", "right"), DOUBTED)
def test_a_guess_is_a_doubt_and_rewrites_nothing(strategy, kind, changes, question, code, right):
    (session,) = every_ending(cities(**changes), question, code, run_built_in)
    first = session.latest
    assert first.outcome.value != right
    assert (first.kind, first.causes[0].action) == (kind, ACTIONS[strategy])
    assert not first.causes[0].certain


def test_every_strategy_has_its_own_prompt_and_every_rewrite_is_tested():
    assert len({strategy.advice for strategy in STRATEGIES[1:]}) == 19
    assert {row[0] for row in FAILURES} == {s.name for s in STRATEGIES if s.rewrite}
    assert len({row[0] for row in FAILURES + DOUBTED}) == 18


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


@pytest.mark.parametrize("program", RIGHT_PROGRAMS, ids=lambda program: program[1])
def test_no_sequence_of_actions_changes_a_right_answer(program):
    first, *later = every_ending(*program, run_built_in)
    assert first.final.outcome.ran
    assert all(session.final.outcome == first.final.outcome for session in later)


def test_a_guess_stays_closed_when_a_repair_has_broken_the_code():
    answered = repaired(cities(), LYON, "answer = df['Hotels'].iloc[2]")
    broken = attempt(cities(), LYON, hotels_where("df['City'] == 'Lyonn'"))
    assert ACTIONS["value_matching"] in broken.rewrites
    assert answered.after(19, broken).rewrite(ACTIONS["value_matching"]) is None


def test_only_what_explains_an_error_is_guessed_at():
    code = "print(df[df['City'] == 'Lyonn']['Hotels'].sum())"
    assert list(attempt(cities(), LYON, code).rewrites) == [ACTIONS["missing_answer"]]


def test_a_value_that_the_question_spells_is_not_replaced_even_after_an_error():
    assert not attempt(cities(), "Hotels in Porta?", hotels_where("df.City == 'Porta'")).rewrites


@pytest.mark.parametrize(
    "code", ["answer = dfs[1]['Visitors'].sum()", "answer = df[0]['Visitors']"]
)
def test_a_table_in_a_list_is_never_taken_for_a_row(code):
    assert not attempt(cities(), TOTAL, code).rewrites


SAMPLE = "{'City': ['Oslo', 'Zürich', 'Lyon'], 'Visitors': [900, 12000, 3500]}"
SUM = "answer = df['Visitors'].sum()"


@pytest.mark.parametrize(
    ("code", "total"),
    [
        (f"df = pd.DataFrame({SAMPLE})\n{SUM}", 16890),
        (f"print(df.head())\ndata = {SAMPLE}\ndf = pd.DataFrame(data)\n{SUM}", 16890),
        (f"rows = pd.DataFrame({SAMPLE})\nanswer = rows.Visitors.sum()", 16890),
        (f"df = pd.DataFrame([[900], [12000]], columns=['Visitors'])\n{SUM}", 16890),
        (f"import io\ndf = pd.read_csv(io.StringIO('City,Visitors\\nOslo,900'))\n{SUM}", 16890),
        (f"def f(df):\n    return df.Visitors.sum()\nanswer = f(pd.DataFrame({SAMPLE}))", 16890),
        (
            f"def f():\n    return df.Visitors.sum()\ndf = pd.DataFrame({SAMPLE})\nanswer = f()",
            16890,
        ),
        (f"def answer(df):\n    return df.Visitors.sum()\ndf = pd.DataFrame({SAMPLE})", 16890),
        (f"def answer(df):\n    df = pd.DataFrame({SAMPLE})\n    return df.Visitors.sum()", 16890),
        (f"df = pd.DataFrame()\ndf['Visitors'] = [900, 12000, 3500]\n{SUM}", None),
        ("answer = sum([900, 12000, 3500])", None),
        (f"data = {SAMPLE}\ndf = pd.DataFrame(data)\nanswer = sum(data['Visitors'])", None),
    ],
)
def test_typed_in_rows_give_no_answer_and_are_replaced_by_the_table(code, total):
    session = repaired(cities(), TOTAL, code)
    assert session.attempts[0].outcome.error == "TableIgnored"
    assert session.final.outcome.value == total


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
    found = diagnose(DataTable(cities()), Question("All hotels?"), code, CodeOutcome(error=TIMEOUT))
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
    if first.outcome.ran and not changes:  # in a clean table, none of these has a certain defect
        assert len(every_ending(cities(), question, first.code, run_built_in)) == 1


@pytest.mark.parametrize("code", ["answer = " + "1 + " * 3000 + "1", "(" * 500, "\0", "'\ud800'"])
def test_outlandish_code_is_diagnosed(code):
    failure = CodeOutcome(error="SyntaxError", message="invalid")
    assert diagnose(DataTable(cities()), Question("How many?"), code, failure).kind == "syntax"
