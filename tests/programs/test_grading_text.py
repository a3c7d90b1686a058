"""Questions, the judge and the extractor."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.programs.samples import MATH, QA
from workflowbench.llm import Reply, scripted_model
from workflowbench.programs import Problem
from workflowbench.programs.grading.grader import Grader


@pytest.mark.parametrize(
    ("golds", "answer", "level"),
    [
        (["the Eiffel Tower"], "Eiffel tower.", "correct"),
        (["Paris"], "It is in France.\nAnswer: **Paris**", "correct"),
        (["Paris"], "<think>The answer is Rome</think> Paris", "correct"),
        (["Rome", "Paris"], "<answer>Paris</answer>", "correct"),
        (["Paris"], '{"thought": "It is in France.", "answer": "Paris"}', "correct"),
        (["Paris"], r"So \boxed{\textbf{Paris}}", "correct"),
        (["Paris"], "<think>Perhaps the answer is Paris", "failed"),
        (["Paris"], "The answer is Paris. It is the capital of France.", "correct"),
        (["Paris"], "The answer is Paris. It could also be Rome.", "wrong"),
        (["1000"], "1,000.0", "correct"),
        (["A"], "a", "correct"),
        (["Ada King Lovelace"], "Ada Lovelace", "partial"),
        (["Ada Lovelace"], "Ada Byron", "wrong"),  # F1 is 0.5, and not above it
        (["Paris"], "Paris, Rome, Oslo", "wrong"),
        (["35"], "3.5", "wrong"),
        (["5"], "-5", "wrong"),
        (["yes"], "yes no", "wrong"),
        (["Paris"], "...", "failed"),
    ],
)
def test_questions(grader, golds, answer, level):
    assert grader.grade(Problem("q", "?", "qa", tuple(golds)), answer).level == level


DIFFERENT = [
    ["C", "C#", "C++"],
    ["A", "A+", "A-", "A*"],
    ["3:00", "8:00", "300", "3.00", "3/00"],
    ["12", "1.2", "1,2", "1-2", "1:2", "1/2", "-12", "1^2", "<12", ">12", "12+", "±12"],
    ["5", "5%", "$5", "€5", "-$5", "5°", ".5"],
    ["Python 3.1", "Python 3.10", "Python 31"],
    ["v1.2", "v12", "v1.20"],
    ["1.2.3", "12.3", "1.23", "123"],
    ["3.5km", "35km", "-3.5km", "3.5 m"],
    ["F", "F♯", "F♭"],
    ["007", "7"],
    ["2²", "22"],
    ["1½", "11/2"],
    ["vitamin A", "vitamin"],
    ["x+y", "x=y", "xy"],
]
SAME = [
    ["C#", "c#.", "**C#**", r"\boxed{C\#}", "Answer: C#"],
    ["-5", "\u22125", "$-5$", "-5.0"],
    ["50%", "50 %", "50 percent", r"\boxed{50\%}", "50.0%"],
    ["$5 million", "5 million dollars"],
    ["$3.50", "$3.5", "3.50 dollars"],
    ["-$5", "$-5"],
    ["0.5", ".5", "0.50"],
    ["3:00 p.m.", "3 PM", "03:00pm"],
    ["1947\u201391", "1947-91"],
    ["Pratt & Whitney", "Pratt and Whitney"],
    ["Ann, Bob and Cy", "Ann, Bob, Cy", r"\boxed{Ann}, \boxed{Bob} \text{ and } \boxed{Cy}"],
    ["U.S.", "US", "*the US*", '"US"'],
    ["5 km", "5km"],
    ["June 13, 1960", "June 13 1960", "June 13,1960"],
    ["Teen Titans Go!", "Teen Titans Go"],
]


def is_right(grader, gold, answer, question="?"):
    return grader.grade(Problem("q", question, "qa", (gold,)), answer).correct


@pytest.mark.parametrize("texts", DIFFERENT, ids=lambda texts: texts[0])
def test_symbols_that_carry_meaning_are_kept(grader, texts):
    paid = [pair for pair in itertools.product(texts, texts) if is_right(grader, *pair)]
    assert paid == [(text, text) for text in texts]


@pytest.mark.parametrize("texts", SAME, ids=lambda texts: texts[0])
def test_other_spellings_of_an_answer_are_right(grader, texts):
    assert [text for text in texts if not is_right(grader, texts[0], text)] == []


@pytest.mark.parametrize(
    ("question", "gold", "answer", "right"),
    [
        ("How many percent were Irish?", "87.9", "87.9%", True),
        ("How much does it cost?", "$5", "5", True),
        ("How much does it cost?", "$5", "€5", False),
        ("How much, in percent?", "5%", "$5", False),
        ("Which version added match?", "3.10", "3.1", False),
        ("Who scored?", "Ann and Bob", "Bob and Ann", True),
        ("In what order did they score?", "Ann and Bob", "Bob and Ann", False),
        ("Which city?", "Paris", "> Paris", True),
        ("How many more?", "3.10", "3.1", True),
        ("Which city?", "Paris", r"\boxed{Rome} or \boxed{Paris}", False),
        ("Which city?", "Paris", "Answer: Rome\nAnswer: Paris", False),
        ("Which city?", "Paris", r"The answer is \boxed{Paris}.", True),
    ],
)
def test_the_question_and_the_marks_decide(grader, question, gold, answer, right):
    assert is_right(grader, gold, answer, question) == right


@given(st.text(st.sampled_from("aC1053.,:/-+#$%*² "), max_size=12))
def test_any_gold_with_a_letter_matches_itself(grader, text):
    assert is_right(grader, f"x{text}", f"x{text}")


@pytest.mark.parametrize("reply", ["yes", " **Yes.**\n", "Equivalent"])
def test_a_judges_yes_earns_less_than_a_match_and_no_accuracy(reply):
    grade = Grader(judge=scripted_model(reply)).grade(QA, "Byron's daughter")
    assert (grade.level, grade.reward, grade.correct) == ("equivalent", 0.7, False)


@pytest.mark.parametrize(
    "reply",
    [
        "not equivalent, yes they differ",
        "Yes, they differ",
        "yes or no",
        "yes\nno",
        "yes?",
        "eyes",
        "No",
        "",
        Reply("Yes", finish_reason="length"),
    ],
)
def test_anything_else_from_a_judge_is_a_no(reply):
    assert Grader(judge=scripted_model([reply])).grade(QA, "Byron's daughter").level == "wrong"


@pytest.mark.parametrize("answer", ["42", "41.9", "7", "41, 42", ""])
def test_a_judge_is_not_asked_about_plain_numbers(answer):
    judge = scripted_model("yes")
    assert Grader(judge=judge).grade(MATH, answer).level != "equivalent"
    assert judge.usage.calls == 0


def test_an_extractor_reads_only_where_no_rule_does_and_never_sees_the_gold():
    prompts = []

    def extractor(request):
        prompts.append(request.prompt)
        return "<answer>42</answer>"

    grader = Grader(extractor=scripted_model(extractor))
    assert not grader.grade(MATH, "It is 7.").correct
    assert grader.grade(MATH, "That comes to two score and two in all.").correct
    (prompt,) = prompts
    assert "42" not in prompt
    assert MATH.text not in prompt


def test_an_extractor_that_finds_nothing_leaves_no_answer():
    grader = Grader(extractor=scripted_model("<answer>none</answer>"))
    assert grader.grade(MATH, "I would rather not say at all.").level == "failed"


@pytest.mark.parametrize(
    ("gold", "answer", "right"),
    [
        ("5'", '5"', False),
        ("n!", "n", False),
        (".NET", "NET", False),
        (".NET", "The answer is .NET.", True),
        ("Apollo 13", '"Apollo 13"', True),
        ("Jeopardy!", "Jeopardy", True),
        ("Jean-Paul", "Jean Paul", True),
        ("Jean Paul", "Jean-Paul", True),
        ("e-mail", "email", True),
    ],
)
def test_punctuation_counts_only_where_it_has_a_meaning(grader, gold, answer, right):
    assert grader.grade(Problem("q", "?", "qa", (gold,)), answer).correct == right
