"""Questions, the judge and the extractor."""

import pytest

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
