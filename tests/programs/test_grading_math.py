import concurrent.futures
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workflowbench.programs import Problem
from workflowbench.programs.grading.extraction import extract_answer

PAGE = "\nQuestion: Tom has 5 apples. The answer is 9, or \\boxed{3}." * 40

RIGHT = {
    "73": [
        "First 12, then 61.\nFinal Answer: **73**",
        "12 + 61\n**Final Answer:** 73",
        "**Final Answer: 73**\n\nI checked 3 times.",
        "### Final Answer\n\n$$73$$\nDone in 2 steps",
        "Final answer: She has **73** apples after 5 days.",
        "FINAL ANSWER - 73\nChecked in 2 ways",
        "The final answer is $73$. I hope it is correct.",
        "The answer is 73 dollars for 4 weeks.",
        "After 5 days she has **73** apples in 2 bags.",
        "The answer is 73.\n\nTo verify: 73 - 12 = 61.",
        "She makes 70 + 3 = $73 every day.",
        "Answer: seventy-three",
        "The answer is 73 because 73 * 2 = 146",
        '{"answer": 73, "steps": 4}',
        '{"answer": "73", "confidence": 0.9}',
        "<think>Is it \\boxed{12}? No.</think>\nShe has 73 apples.",
        "<answer>73</answer> in 2 steps",
        "12 + 61 = <<12+61=73>>73\nA: 73",
    ],
    "42": [
        "#### 42" + PAGE,
        "#### 42 and then 17 things on 3 pages",
        "####42",
        "####\n42\nand 7 more",
        "#### 42\n\nQ: the next one\n#### 17",
        "#### 42\n17 is a prime.",
        "#### 1. Add\n3\n#### 2. Multiply\nThe answer is 42",
    ],
    "71/6": ["11 5/6", r"\boxed{11\frac{5}{6}}", "It takes 11 5/6 hours.", r"$11\tfrac56$"],
    r"11\frac{5}{6}": ["The answer is 71/6", "11.833333"],
    "-5/2": ["-2 1/2", "-2½", "The answer is negative 2 and a half", "\u22122.5"],
    "13": [
        r"\text{13}",
        r"\boxed{\textbf{13}}",
        r"\boxed{13 \text{ cm}^2}",
        r"\boxed{\textbf{(B) } 13}",
        r"\boxed{\$13.00}",
        "12.999999999999996",
    ],
    r"\text{13}": ["13"],
    "1,000": ["1000", "1 000", "1e3", "10^3", r"1 \times 10^{3}", "$1,000.00", "1 thousand"],
    "1/2^99": ["2^{-99}", "So the chance is 1/2^99."],
    "x^2+2x+1": ["(x+1)^2"],
    r"\frac{\sqrt{2}}{2}": ["1/sqrt(2)", r'{"answer": "\\frac{1}{\\sqrt{2}}"}'],
    r"3\pi": ["3π"],
    r"\text{east}": ["The answer is East."],
    "52_8": [r"\boxed{52_{8}}"],
    "2000000": ["$2 Million", "The answer is $2M"],
    "70000": ["70k", "He made $70K in profit."],
    "2k": [r"\boxed{2k}"],
    "1, 2": [r"\boxed{2} and \boxed{1}"],
    r"45^\circ": ["45 degrees"],
    r"50\%": ["0.5", "50"],
    r"(-\infty, 3]": [r"x \le 3"],
}

NOT_RIGHT = {
    "2": [
        "2 2/3",
        "#### 2 2/3",
        "2⅔",
        r"\boxed{2\frac{2}{3}}",
        "The answer is 2 2/3 cups",
        "The answer is 2 and a half",
        "The answer is 2 million",
        "The answer is 2 Million",
        "The answer is 2 hours and 30 minutes",
        "The answer is 1 since 1 * 2 = 2",
        "<think>Let me see. It might come to 2",
        "The answer is 2:30",
        "The answer is minus 2",
        "The answer is not 2",
        "The answer is less than 2",
        r"The answer is 2\sqrt{3}",
        "So we get the square root of 2",
    ],
    "70": ["He made $70k in profit.", "The answer is 70k"],
    "2/3": ["2 2/3"],
    "4/3": [r"2\frac{2}{3}"],
    "30": ["It is at 2:30 pm", "It takes 2 hours 30 minutes."],
    "52_8": [r"\boxed{52_9}"],
    "1000": ["995", "999.9999", "1000.5"],
    "1/2^98": ["1/2^99", r"\boxed{\frac{1}{2^{99}}}", "The answer is 1/2^99 in total"],
    "0": ["1/2^99", "0.0000001"],
    "1e-30": ["2e-30"],
    "x/2^98": ["x/2^99"],
    "(1/2^98, 1)": ["(1/2^99, 1)"],
    "2^{100}": ["2^{100}+1"],
    "42": [
        "41, 42, 43",
        "40 41 42",
        "40,41,42",
        "The answer is 41 or 42",
        "The answer is 42 (or 43)",
        "The answer is either 42 apples or 43 apples.",
        "The answer is between 40 and 42",
        "The answer is 40. The answer is 41. The answer is 42.",
        "It could be 40, 41 or maybe 42.",
        "Is it 40? Is it 41? Is it 42?",
        "Guess 1: 40\nGuess 2: 41\nGuess 3: 42",
        "Answer: 41\nAnswer: 42",
        "- 40\n- 41\n- 42",
        "#### 42\n#### 43",
        r"\boxed{41} \boxed{42}",
        r"\boxed{41, 42}",
        '{"answer": [42, 43]}',
        r"42 \pm 1",
    ],
    "(1,2)": ["(2,1)"],
    "[1,2)": ["[1,2]"],
    r"\text{east}": ["seat"],
}


def problem(gold):
    return Problem.from_row({"problem": "?", "problem_type": "math", "ground_truth": gold})


def pairs(table):
    return [
        pytest.param(gold, answer, id=f"{gold} | {answer[:40]}")
        for gold, answers in table.items()
        for answer in answers
    ]


@pytest.mark.parametrize(("gold", "answer"), pairs(RIGHT))
def test_right_answers(grader, gold, answer):
    assert grader.grade(problem(gold), answer).reward == 1.0


@pytest.mark.parametrize(("gold", "answer"), pairs(NOT_RIGHT))
def test_answers_that_only_look_right(grader, gold, answer):
    assert grader.grade(problem(gold), answer).reward <= 0.4


@pytest.mark.parametrize(
    ("answer", "level", "reward"),
    [
        ("1000", "correct", 1.0),
        ("995", "partial", 0.4),
        ("900", "wrong", 0.2),
        ("999, 1000", "wrong", 0.2),
        ("I cannot tell from what is given.", "failed", 0.0),
        (" \n", "failed", 0.0),
        ("1000 " * 50_000, "failed", 0.0),
    ],
    ids=lambda value: str(value)[:12],
)
def test_levels(grader, answer, level, reward):
    grade = grader.grade(problem("1000"), answer)
    assert (grade.level, grade.reward) == (level, reward)


@pytest.mark.parametrize(
    ("question", "right"), [("How many dozens of eggs?", True), ("How many eggs?", False)]
)
def test_a_scale_that_the_question_asks_for_is_a_unit(grader, question, right):
    asked = Problem("m", question, "math", ("7",))
    assert grader.grade(asked, "She eats 7 dozen eggs.").correct == right


FORMS = ["{}", "#### {}", "Of 3 ways: \\boxed{{{}}}", "7 + 8\nFinal Answer: **{}**", "It is {} km."]


@given(st.integers(-(10**12), 10**12), st.sampled_from(FORMS), st.sampled_from(["", ","]))
def test_an_integer_is_itself_and_not_its_neighbour(grader, number, form, grouping):
    answer = form.format(format(number, grouping))
    assert grader.grade(problem(number), answer).correct
    assert not grader.grade(problem(number + 1), answer).correct


@given(st.integers(1, 999), st.integers(1, 49), st.integers(50, 99), st.sampled_from(FORMS))
def test_a_mixed_number_is_its_value_and_not_its_whole_part(grader, whole, top, bottom, form):
    answer = form.format(f"{whole} {top}/{bottom}")
    assert grader.grade(problem(str(whole + Fraction(top, bottom))), answer).correct
    assert not grader.grade(problem(whole), answer).correct


PIECES = ["####", "\\boxed", "{", "}", "<answer>", "</", "answer is", '"answer":', "$", "**", "or"]
PIECES += ["1", "0", "/", ".", ",", "e", "%", " ", "\n", "-", "²", "٣", "\\frac", "\ud800"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_any_text_can_be_read(text):
    assert isinstance(extract_answer(text), str | None)


def test_a_comparison_that_would_not_end_is_wrong_on_any_thread(strict_runner):
    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        endless, easy = pool.map(
            strict_runner.grader.grade, [problem("5")] * 2, ["9^{9^{9^9}}", "5"]
        )
    assert (endless.level, easy.level) == ("wrong", "correct")
    assert "did not finish" in endless.detail
