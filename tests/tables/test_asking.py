"""From a question to an answer, with a scripted model whose code runs in the real sandbox."""

import json
from pathlib import Path

import pandas as pd
import pytest

from tests.tables.samples import cities
from workflowbench.agents.repair import load_selector
from workflowbench.cli import main
from workflowbench.errors import WorkflowBenchError
from workflowbench.llm import ProviderError, scripted_model
from workflowbench.tables import ask, read_table
from workflowbench.tables.repair.prompts import code_in

TOTAL = "What is the total of visitors?"
RIGHT = "answer = df['Visitors'].sum()"
LYON = "How many hotels has Lyon?"
LOWER_CASE = "answer = df[df['City'] == 'lyon']['Hotels'].sum()"
RACE = Path(__file__).with_name("race.csv")


@pytest.fixture
def ask_command(tmp_path, monkeypatch, capsys):
    def run(script, *options, frame=None, question=TOTAL):
        monkeypatch.setattr("workflowbench.llm.load_model", lambda *_, **__: scripted_model(script))
        (cities() if frame is None else frame).to_csv(tmp_path / "cities.csv", index=False)
        status = main(["ask", str(tmp_path / "cities.csv"), question, "--model", "any", *options])
        return status, *capsys.readouterr()

    return run


def test_pd_needs_no_import_and_a_comprehension_sees_the_codes_helper():
    code = (
        "def twice(n):\n    return 2 * n\nanswer = pd.Series([twice(n) for n in df.Hotels]).max()"
    )
    result = ask(cities(), "Twice the hotels?", scripted_model(code), rounds=0)
    assert (result.answer, result.error) == (110, None)


def test_the_callers_frame_is_not_changed():
    frame = cities()
    ask(frame, TOTAL, scripted_model(f"df.drop(columns='City', inplace=True)\n{RIGHT}"))
    pd.testing.assert_frame_equal(frame, cities())


def test_the_code_cannot_write_outside_the_sandbox(tmp_path):
    code = f"df.to_csv({str(tmp_path / 'leak.csv')!r})\nanswer = 1"
    assert "PermissionError" in ask(cities(), TOTAL, scripted_model(code), rounds=0).error
    assert not (tmp_path / "leak.csv").exists()


def test_a_frames_index_and_arrow_types_reach_the_code():
    frame = cities().convert_dtypes(dtype_backend="pyarrow").set_index("City")
    code = "answer = df.groupby('City')['Hotels'].sum().idxmax()"
    assert ask(frame, "Which city has most hotels?", scripted_model(code)).answer == "Lyon"


@pytest.mark.parametrize("selector", ["rules", "trained"])
def test_a_rewrite_costs_no_call_and_the_rest_is_asked_of_the_model(selector):
    model = scripted_model(["answer = df['visitors'].sum().total", RIGHT])
    result = ask(cities(), TOTAL, model, selector=load_selector(selector))
    steps = [(repair.strategy, repair.by_model) for repair in result.repairs]
    assert steps == [("column_names", False), ("regeneration", True)]
    assert (result.answer, model.usage.calls) == (16890, 2)


def test_a_loop_that_never_ends_is_stopped_and_mended():
    code = "answer = 0\ni = 0\nwhile i < len(df):\n    answer += df['Visitors'][i]"
    result = ask(cities(), TOTAL, scripted_model([code]), seconds=0.5)
    assert (result.repairs[0].kind, result.answer) == ("timeout", 16890)


def test_plain_retry_is_shown_the_error():
    def script(request):
        return RIGHT if "KeyError: 'Guests'" in request.messages[-1]["content"] else "df['Guests']"

    assert ask(cities(), TOTAL, scripted_model(script), selector=load_selector("retry")).ok


def test_a_failing_model_is_raised_unless_there_is_an_answer_to_keep(caplog):
    with pytest.raises(ProviderError):
        ask(cities(), TOTAL, scripted_model(["1 / 0"]))
    assert ask(cities(), LYON, scripted_model([LOWER_CASE])).answer == 0
    assert "the answer is kept" in caplog.text


@pytest.mark.parametrize(
    ("frame", "question", "message"),
    [(cities(), " ", "empty"), (cities()[:0], TOTAL, "no rows"), ("a.csv", TOTAL, "a DataFrame")],
)
def test_bad_input_is_refused_before_the_model_is_called(frame, question, message):
    with pytest.raises(WorkflowBenchError, match=message):
        ask(frame, question, scripted_model([]))


@pytest.mark.parametrize(
    "reply",
    [
        "x = 1",
        "Sure:\n```python\nx = 1\n```\nDone.",
        "```\r\nx = 1\r\n```",
        "```py\nx = 1",
        "<think>```a```</think>```x = 1```",
    ],
)
def test_code_is_found_in_a_reply(reply):
    assert code_in(reply) == "x = 1"


def test_the_command_prints_the_answer_the_code_and_each_repair(ask_command):
    frame = cities(City=["A", "B", "C", "D", "Total"], Visitors=[1, 2, 4, 3, 10])
    status, out, _ = ask_command([RIGHT], frame=frame)
    assert status == 0
    assert out.startswith("Answer: 10\n\nCode:\n")
    assert "That gave: 20\n\nRepair 1, total_rows (rewritten): " in out
    assert "(class: logic)\n" in out


def test_the_command_prints_a_doubt_beside_the_answer(ask_command):
    status, out, _ = ask_command(["answer = df['Visitors'].mean()"])
    assert status == 0
    assert out.startswith("Answer: 3378\nDoubt: the question seems to ask for sum, not mean\n")


def test_the_command_says_plainly_that_it_failed(ask_command):
    status, out, _ = ask_command("answer = 1 / 0")
    assert (status, out.count("Repair ")) == (1, 3)
    assert out.startswith("Failed to answer: ZeroDivisionError")


def test_long_cells_and_long_lists_are_never_cut(ask_command):
    notes = [f"{'word ' * 400}{number}" for number in range(100)]
    frame = pd.DataFrame({"Note": notes, "Page": range(100)})
    about = {"frame": frame, "question": "List the notes"}
    assert json.loads(ask_command("answer = df.Note", "--json", **about)[1])["answer"] == notes
    printed = ask_command("answer = df.Note", **about)[1]
    assert all(note in printed for note in notes)


def test_a_cell_cannot_drive_the_terminal(ask_command):
    assert "Answer: \\x1b[2J" in ask_command("answer = '\\x1b[2J'", question="Anything?")[1]


def test_an_unknown_selector_is_one_line(ask_command):
    status, _, err = ask_command([], "--selector", "rule")
    assert (status, err.count("\n")) == (2, 1)
    assert "unknown selector 'rule'; choose from rules" in err


def test_a_zero_from_a_value_that_the_table_lacks_is_doubted():
    code = "answer = df[df['Zone'] == 'Mars']['Visitors'].sum()"
    result = ask(cities(), "What is the total of visitors on Mars?", scripted_model(code))
    assert (result.answer, result.doubts) == (0, ("'Zone' has no 'Mars'",))


def never_accepts(features, mask):
    return int(mask[1:].argmax()) + 1


@pytest.mark.parametrize("selector", ["rules", "trained", "retry", never_accepts])
@pytest.mark.parametrize(
    ("question", "expression", "right"),
    [
        ("Is there a runner from Australia?", "(df['country'] == 'Australia').any()", False),
        ("How many points has Nigeria?", "df[df['country'] == 'Nigeria']['points'].sum()", 0),
        ("How many points since 2023?", "df[df['year'] > 2022]['points'].sum()", 55),
        ("Who has the highest speed?", "df.loc[df['time_s'].idxmin(), 'runner']", "Ben"),
    ],
)
def test_no_selector_spoils_a_right_answer(selector, question, expression, right):
    select = selector if callable(selector) else load_selector(selector)
    model = scripted_model(f"answer = {expression}")
    assert ask(read_table(RACE), question, model, selector=select).answer == right
    assert model.usage.calls == 1 or callable(selector)


@pytest.mark.parametrize("selector", ["rules", "trained"])
def test_the_model_decides_on_a_filter_that_missed_and_the_change_is_told(selector):
    def script(request):
        told = request.messages[-1]["content"]
        shown = all(part in told for part in ("It gave 0.", "'lyon' as 'Lyon'", "again unchanged"))
        return LOWER_CASE.replace("lyon", "Lyon") if shown else LOWER_CASE

    result = ask(cities(), LYON, scripted_model(script), selector=load_selector(selector))
    assert (result.answer, result.doubts) == (55, ("in repair 1 the model gave up the answer 0",))
    result = ask(cities(), LYON, scripted_model(LOWER_CASE), selector=load_selector(selector))
    assert (result.answer, result.doubts) == (0, ("'City' writes 'lyon' as 'Lyon'",))


def test_a_guess_that_mends_an_error_is_a_doubt():
    result = ask(cities(), TOTAL, scripted_model(["answer = df['Visitor count'].sum()"]))
    assert result.answer == 16890
    assert result.doubts[0].startswith("repair 1 is a guess: there is no column 'Visitor count'")


@pytest.mark.parametrize("options", [{"rounds": 0}, {"selector": lambda features, mask: 0}])
def test_typed_in_rows_are_no_answer_even_without_a_repair(options):
    code = f"df = pd.DataFrame({{'Visitors': [900, 12000, 3500]}})\n{RIGHT}"
    result = ask(cities(), TOTAL, scripted_model(code), **options)
    assert (result.ok, result.answer, result.first_answer) == (False, None, None)


def test_an_answer_that_is_only_stated_is_doubted():
    result = ask(cities(), "Which city is the busiest?", scripted_model(["answer = 'Oslo'"]))
    assert result.doubts == ("the code does not read the table",)


@pytest.mark.parametrize(
    "code",
    [
        "def answer(df):\n    return df['Visitors'].sum()",
        "def answer(table, column='Visitors'):\n    return table[column].sum()",
        "def answer():\n    return df['Visitors'].sum()",
        "answer = lambda rows: rows['Visitors'].sum()",
    ],
)
def test_a_function_named_answer_is_called(code):
    result = ask(cities(), TOTAL, scripted_model([code]), rounds=0)
    assert (result.answer, result.doubts) == (16890, ())


def test_a_total_of_numbers_that_print_with_an_exponent_is_left_out():
    frame = pd.DataFrame({"Sample": ["a", "b", "c", "Total"], "Mass": [1e-5, 2e-5, 4e-5, 7e-5]})
    result = ask(frame, "What do the samples weigh?", scripted_model("answer = df['Mass'].sum()"))
    assert result.answer == pytest.approx(7e-5)
