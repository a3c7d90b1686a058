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
    "47215": [
        rf"\boxed{{47{gap}215}}"
        for gap in (r",\! ", r",\!", "{,}", r"{,}\!", r"\, ", r"\;", "~", r"\thinspace ")
    ],
    r"1,\! 047,\! 215": ["1047215", r"So it is $1,\! 047,\! 215$ ways."],
    "-4, 3": [
        r"\boxed{-4} \text{ and } \boxed{3}",
        r"$x_1 = \boxed{3}, \quad x_2 = \boxed{-4}$",
        r"\boxed{3} \;\text{or}\; \boxed{-4}",
        r"\boxed{-4 \text{ and } 3}",
        r"One root is $\boxed{3}$ and the other is $\boxed{-4}$.",
        r"\boxed{x = 3 \text{ or } x = -4}",
        "The roots are 3 and -4.",
    ],
    "-4 and 3": ["-4 and 3", r"\boxed{3, -4}", "The answer is 3 and -4."],
    r"\sqrt{2} \text{ and } \frac{1}{2}": [
        r"\boxed{1/2, \sqrt{2}}",
        r"\boxed{\sqrt2} and \boxed{0.5}",
    ],
    "1, 2, and 5": ["5, 2, 1"],
    "Ann and Bob": ["The answer is Ann and Bob.", r"\boxed{\text{Bob, Ann}}", "Bob and Ann"],
    "3 apples and 4 pears": [r"\boxed{3 \text{ apples and } 4 \text{ pears}}"],
    "2 hours and 30 minutes": ["The answer is 2 hours 30 minutes.", "2 hours and 30 minutes"],
    "between 3 and 5": [r"\boxed{\text{between 3 and 5}}"],
    "47,215": [r"\boxed{47,\,215}"],
    r"\$5": ["5 dollars", "$5", "$5$", "Step 1: add 2 and 3.\nStep 2: we get 5."],
    "2 and 1/2": ["2.5"],
    "g(t) = t": [
        "g(t) = t",
        "The answer is g(t) = t.",
        "So we get $g(t) = t$.",
        "g(t) = t for all t",
    ],
    "t": ["g(t) = t", "Put 0 for x.\nTherefore, g(t) = t."],
    "x + 1": ["So we get x + 1.", "The answer is f(x) = 1 + x"],
    "3:00": ["3:00", "03:00", "It is at 3:00 p.m.", r"\boxed{3\!:\!00}", "The answer is 3 pm"],
    r"3:30 \text{ p.m.}": ["15:30", "3:30 PM", "3:30"],
    "3:4": ["3 : 4", "The ratio is 3:4.", r"\frac{3}{4}", "0.75"],
    "5 cm": ["5", "It is 5 centimetres long."],
    "18": [
        "She sells 16 - 7 = 9 eggs.\nSo she makes $18.",
        "She sells 9 eggs. 9 * 2 = 18. She makes $18 a day.",
        "She makes 9 eggs * $2 per egg = $18.",
        "16 - 7 = 9, so she makes 9 * 2 = 18 dollars.",
        "She has 90 eggs, so she makes 90/5 = <<90/5=18>>18 a day.",
        "If she has 90 eggs, she makes $18.",
        "90 divided by 5 equals 18 dollars.",
        "18kg",
        "She makes $18. I hope that helps.",
    ],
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
    "9": [
        "She makes $18 by selling 9 eggs",
        "Final answer: She makes $18 by selling 9 eggs.",
        "She makes $18. She sells 9 eggs.",
        "She makes $18.\nShe sells 9 eggs.",
        "She makes $18 by selling 16 - 7 = 9 eggs.",
        "She makes eighteen dollars by selling 9 eggs.",
        "So we get x + 9.",
        "So she makes $18 by selling 9 eggs.",
        "It might be 8, so maybe 9.",
        "So it is 9x in all.",
        r"\boxed{x=3,y=9}",
        r"\boxed{-4} \text{ or } \boxed{9}",
        r"One root is \boxed{3} and the other is \boxed{9}.",
        "The answer is 9 apples and 4 pears.",
    ],
    "3:00": ["8:00", r"\boxed{8:00}", "The answer is 8:00.", "3:30", "3:00:10"],
    "3:00 pm": ["3:00 am", "It is at 3:00 a.m.", "8:00 pm"],
    "2:30": ["1:15", "1/15", "4:60"],
    "2:1": ["4:2", "1:2"],
    "1:2:3": ["1:3:2"],
    "1.2.3": ["1.2.30", "0.36"],
    "3/4/2020": ["6/8/2020"],
    r"\$5": ["€5", "5%", "5 cents"],
    r"5\%": ["$5"],
    "3": ["1. $\\boxed{-4}$\n2. $\\boxed{3}$", "So x is not equal to 3."],
    "1/0": ["2/0"],
    "5 cm": ["5 m", r"\boxed{5 \text{ km}}", "It is 5 inches long."],
    "-4 and 3": ["3", "-4", "4 and 3"],
    "Ann and Bob": ["Ann", "Ann or Bob"],
    "x < 1 or x > 3": ["x < 1 and x > 3"],
    "2 hours and 30 minutes": ["30 hours and 2 minutes", "2"],
    "g(t) = t": ["g(t) = -t", "So g(t) = 2t."],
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


def test_a_number_from_the_question_is_no_rival_to_the_answer(grader):
    sentence = "He pays $64 for 16 glasses."
    for gold, right in (("64", True), ("16", False)):
        asked = Problem("m", "What do 16 glasses cost at $4 each?", "math", (gold,))
        assert grader.grade(asked, sentence).correct == right


@given(st.lists(st.integers(0, 10**6), min_size=2, max_size=2, unique=True), st.booleans())
def test_of_two_unmarked_numbers_neither_is_taken(grader, numbers, as_two_sentences):
    form = (
        "She makes ${}. She sells {} eggs." if as_two_sentences else "She makes ${} from {} eggs."
    )
    assert not any(grader.grade(problem(gold), form.format(*numbers)).correct for gold in numbers)


@given(st.times(), st.times())
def test_a_time_equals_only_itself(grader, first, second):
    gold, answer = (f"{each.hour}:{each.minute:02}" for each in (first, second))
    assert grader.grade(problem(gold), f"The answer is {answer}.").correct == (gold == answer)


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


@pytest.mark.slow
def test_a_comparison_that_would_not_end_is_wrong_on_any_thread(strict_runner):
    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        endless, easy = pool.map(
            strict_runner.grader.grade, [problem("5")] * 2, ["9^{9^{9^9}}", "5"]
        )
    assert (endless.level, easy.level) == ("wrong", "correct")
    assert "did not finish" in endless.detail


@pytest.mark.parametrize(
    ("answer", "right", "wrong"),
    [
        ("It cannot be 12.", None, "12"),
        ("It can't possibly be 12.", None, "12"),
        ("The answer is 12. Wait, no, it is 15.", None, "12"),
        ("\\boxed{12}\nActually, I get 3 * 5 = 15.", None, "12"),
        ("The answer is 12. Wait, let me check: 3 * 4 = 12. Yes.", "12", "4"),
        ("The answer is 5 squared", "25", "5"),
        ("The answer is 5 squared units", "5", "25"),
        ("The answer is 5 thirds", "5/3", "5"),
        ("5 thirds", "5/3", "5"),
        ("The answer is at least 5", None, "5"),
        ("at least 5", None, "5"),
        ("So she needs at least 5 buses.", "5", "6"),
        ("I don't know; see step 3.", None, "3"),
    ],
)
def test_the_words_around_a_number_count(grader, answer, right, wrong):
    assert not grader.grade(problem(wrong), answer).correct
    assert right is None or grader.grade(problem(right), answer).correct
