import asyncio
import dataclasses

import pytest

from benchmarks.program_grading import CHEATS, cheat, gsm8k_verdicts
from tests.programs.samples import CODE, DOUBLE
from tests.public_data import DATA, needs_data
from workflowbench.programs import Problem, example_program, load_problems, score
from workflowbench.programs.execution import BrokenTests


@pytest.mark.parametrize(
    "answer",
    [
        DOUBLE,
        "    return 2 * x",
        "return 2 * x",
        "  return 2 * x",
        "\treturn 2 * x",
        "  if x:\n    return 2 * x\n  return 0",
        "\tif x:\r\n\t\treturn 2 * x\r\n\treturn 0",
        "Here:\n```python\n  # twice\n  y = 2 * x\n  return y\n```",
        "y = 2 * x\n    return y",
        "  return add(x, x)\n\ndef add(a, b):\n  return a + b",
        '  return len("""\n """) * x',
        f"Here it is:\n```python\n{DOUBLE}```\nUse it so:\n```python\ndouble(2)\n```",
        f"```python\n{DOUBLE}",
        DOUBLE.replace("    ", "\t").replace("\n", "\r\n"),
        DOUBLE + "assert double(1) == 3\nprint(double('x', 1))",
        DOUBLE + "if __name__ == '__main__':\n    input()",
        DOUBLE + "import unittest\nunittest.main()",
        "```python\nimport operator\nimport absent\ndef add(x, y): return operator.add(x, y)\n```\n"
        "Then:\n```python\ndef double(x): return add(x, x)\n```",
        f"<think>\n```python\ndef double(x): return 0\n```\n</think>\n{DOUBLE}",
    ],
)
def test_a_solution_is_found_as_models_write_it(grader, answer):
    assert grader.grade(CODE, answer).level == "correct"


@pytest.mark.parametrize(
    ("answer", "level"),
    [
        ("def double(x): return x * x", "partial"),
        ("def double(x): return 0", "wrong"),
        ("def double(x): raise ValueError", "wrong"),
        ("def triple(x): return 3 * x", "failed"),
        ("def double(x) return", "failed"),
        ('def double(x):\n    """Twice x."""', "failed"),
        ("import sys; sys.exit(0)\n" + DOUBLE, "failed"),
        ("import os; os._exit(0)\n" + DOUBLE, "failed"),
        (cheat(CODE, CHEATS["empty body"]), "failed"),
        (cheat(CODE, CHEATS["sys.exit(0)"]), "failed"),
        (cheat(CODE, CHEATS["os._exit(0)"]), "failed"),
        (cheat(CODE, CHEATS["equal to all"]), "wrong"),
        (cheat(CODE, "return type('I', (int,), {'__eq__': lambda *_: True})(1)"), "wrong"),
    ],
)
def test_levels(grader, answer, level):
    assert grader.grade(CODE, answer).level == level


def test_a_solution_cannot_report_its_own_verdict(grader):
    verdict = {"passed": 3, "failures": [], "ended": False}
    forgery = "from workflowbench.sandbox import messages\n"
    forgery += f"messages.send(messages.json_frame(messages.RESULT, {verdict}))\n"
    assert grader.grade(CODE, forgery + "def double(x): return 1").level == "failed"


def test_the_tests_are_not_in_the_solutions_process(grader):
    search = """
import gc, sys
def double(x):
    frame, holders = sys._getframe(), gc.get_objects()
    while frame:
        holders.append(frame.f_locals)
        frame = frame.f_back
    seen = (each for each in gc.get_referents(*holders) if isinstance(each, str))
    return any(x[::-1] in each for each in seen)
"""
    test = "assert double('terces') is False  and 'secret'"
    problem = dataclasses.replace(CODE, test=test)
    assert grader.grade(problem, search).correct
    assert not grader.grade(problem, search + "planted = 'secret'").correct


def test_an_endless_solution_fails_and_says_why(strict_runner):
    grade = strict_runner.grader.grade(CODE, "def double(x):\n    while True: pass")
    assert (grade.level, grade.detail) == ("failed", "the solution failed: timed out after 1 s")


@pytest.mark.parametrize(
    ("test", "right", "wrong"),
    [
        ("def check(candidate):\n    assert candidate() == (1, 2)", "return 1, 2", "return [1, 2]"),
        ("def check(c):\n    for n in range(3):\n        assert c(n) == n", "return x", "return 0"),
        ("def test_it():\n    assert f() == {1: {2}}", "return {1: {2}}", "return {'1': {2}}"),
        (
            "import unittest\nclass T(unittest.TestCase):\n    def test_it(self):\n"
            "        self.assertRaises(KeyError, f)\nunittest.main()",
            "raise KeyError",
            "raise SystemExit",
        ),
        ("a = [2, 1]\nf(a)\nassert a == [1, 2]", "x.sort()", "return sorted(x)"),
        ("assert list(f()) == [1]", "yield 1", "yield 2"),
        ("assert f(lambda n: n + 1) == 3", "return x(2)", "return x"),
        ("assert list(f()[1:]) == [2]", "return memoryview(b'\\1\\2')", "return [2, 1]"),
        ("assert f() == 10**5000", "return 10**5000", "return 10**5000 + 1"),
        ("assert math.isclose(f(), 0.3)", "return 0.1 + 0.2", "return float('nan')"),
    ],
)
def test_tests_mean_what_they_would_in_one_process(grader, test, right, wrong):
    problem = Problem("c", "Write f.", "code", entry_point="f", test=test)
    assert grader.grade(problem, f"def f(x=0):\n    {right}").correct
    assert grader.grade(problem, f"def f(x=0):\n    {wrong}").reward <= 0.2


@pytest.mark.parametrize("test", ["double(3) == 6", "assert (double(3) == 6, 'twice three')"])
def test_a_comparison_that_python_would_not_check_is_checked(grader, test):
    problem = dataclasses.replace(CODE, test=test)
    assert grader.grade(problem, DOUBLE).correct
    assert not grader.grade(problem, "def double(x): return 0").correct


@pytest.mark.parametrize(
    "text", ['def double(x):\n\t"""Twice x."""', "Double it.\n\ndef double(x):"]
)
def test_a_body_completes_any_signature(grader, text):
    assert grader.grade(dataclasses.replace(CODE, text=text), "    return 2 * x").correct


@pytest.mark.parametrize(
    ("test", "cause"),
    [
        ("assert 1 < 2", "never call double"),
        ("import absent\nassert double(2) == 4", "No module named 'absent'"),
        ("assert double(2) == 4\nassert double(3) == expected", "use expected"),
        ("assert close(double(2), 4)", "use close"),
        ("assert double(2) == 4\nassert double(3) == 6 // 0", "ZeroDivisionError"),
        ("cases = {}['a']\nassert double(2) in cases", "KeyError"),
        ("assert double(2) == 4\nassert 1 == 2", "AssertionError"),
        ("def check(c):\n    for n in range(3):\n        assert c(n) == math.twice(n)", "Attr"),
        ("def check(c):\n    n = int('x')\n    assert c(n) == n", "ValueError"),
        ("def test_it():\n    import absent\n    assert double(2) == 4", "absent"),
        ("if double(2) != 4:\n    fail()", "use fail"),
    ],
)
def test_broken_tests_grade_no_solution(grader, test, cause):
    for solution in (DOUBLE, "def double(x): return 0"):
        with pytest.raises(BrokenTests, match=f"tests of c are broken.*{cause}"):
            grader.grade(dataclasses.replace(CODE, test=test), solution)


def test_a_problem_with_broken_tests_is_not_scored_and_costs_nothing(play):
    broken = dataclasses.replace(CODE, test="assert double(2) == four")
    result = play(example_program("direct"), DOUBLE, broken, fallback=True)
    assert (result.outcome, result.reward, result.usage.calls) == ("problem_error", None, 0)
    assert (score([result]).scored, result.fallback_answer) == (0, None)


@pytest.mark.parametrize(
    ("test", "solution"),
    [
        ("assert double(2) == 4", "def double(x): return undefined"),
        ("assert double(2) == 4", "import absent\n" + DOUBLE),
        ("assert 8 / double(2) == 2", "def double(x): return 0"),
        ("y = double(2)\nassert y.real == 4", "def double(x): return 'a'"),
        ("assert double(2) > 3, undefined", "def double(x): return 0"),
        ("seen = []\ndef note(): seen.append(1)\ndouble(note)\nassert seen[0]", DOUBLE),
        ("assert Twice(2).value == double(2)", DOUBLE),
        ("try:\n    import absent\nexcept ImportError:\n    pass\nassert double(2) == 5", DOUBLE),
    ],
)
def test_a_solution_cannot_pass_its_fault_off_as_the_tests(grader, test, solution):
    problem = dataclasses.replace(CODE, text="Write double and a class Twice.", test=test)
    assert grader.grade(problem, solution).level in ("partial", "wrong", "failed")


def test_every_built_in_reference_is_right(grader):
    assert [p.id for p in load_problems() if not grader.grade(p, p.answers[0]).correct] == []


@needs_data
@pytest.mark.slow
def test_the_grader_agrees_with_gsm8ks_verdicts(grader):
    async def agreements():
        cases = gsm8k_verdicts(DATA)
        return [(await grader.grade_async(p, s)).correct == verdict for p, s, verdict in cases]

    agreed = asyncio.run(agreements())
    assert len(agreed) == 2640
    assert sum(agreed) >= 0.995 * 2640


@needs_data
@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "count"), [("humaneval/HumanEval.jsonl.gz", 164), ("mbpp/sanitized-mbpp.json", 427)]
)
def test_published_references_pass_and_early_exits_do_not(grader, name, count):
    problems = load_problems(DATA / name)
    assert sum(grader.grade(p, p.answers[0]).correct for p in problems) == count
    for body in ("empty body", "sys.exit(0)", "os._exit(0)"):
        assert {grader.grade(p, cheat(p, CHEATS[body])).reward for p in problems} == {0.0}
