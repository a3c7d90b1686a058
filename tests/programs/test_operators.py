import re

import pytest

from tests.programs.samples import CODE, DOUBLE, MATH, QA, workflow
from workflowbench import WorkflowBenchError
from workflowbench.programs import describe_operators, register_operator, validate_program
from workflowbench.programs.operators.stock import approves, choice_in


@pytest.fixture
def call(play):
    """What an operator returns to a program, and the prompts that it sent."""

    def run(name, arguments, replies, problem=MATH, built=""):
        prompts, lines = [], iter(() if callable(replies) else replies)

        def model(request):
            prompts.append(request.prompt)
            return replies(request.prompt) if callable(replies) else next(lines)

        source = workflow(
            f"raise ValueError(await self.it({arguments}))",
            f"self.it = operator.{name}(self.llm, name='mine'{built})",
        )
        result = play(source + "        return 0", model, problem)
        (traced,) = result.trace
        assert result.error.startswith(f"ValueError: {' '.join(str(traced.result).split())}")
        return traced.result, prompts

    return run


@pytest.mark.parametrize(
    ("name", "arguments", "reply", "returned"),
    [
        ("Custom", "input='IN', instruction='DO'", "said", {"response": "said"}),
        (
            "AnswerGenerate",
            "input='IN'",
            "<thought>why</thought><answer>4</answer>",
            {"thought": "why", "answer": "4"},
        ),
        (
            "AnswerGenerate",
            "'IN'",
            "Thought: why\n**Answer:** 4",
            {"thought": "why", "answer": "4"},
        ),
        (
            "Review",
            "problem='IN', solution='DO'",
            "<feedback>fine</feedback><verdict>Yes</verdict>",
            {"review_result": True, "feedback": "fine"},
        ),
        ("Review", "'IN', 'DO'", "False", {"review_result": False, "feedback": "False"}),
        ("Revise", "problem='IN', solution='DO', feedback='AS'", "new", {"solution": "new"}),
        ("Format", "problem='IN', solution='DO'", " 4\n", {"response": "4"}),
        ("ScEnsemble", "solutions=['IN', 'DO'], problem='AS'", "B", {"response": "DO"}),
        ("ScEnsemble", "['3', 'so 4', '4.']", "I like them all", {"response": "so 4"}),
        (
            "Decompose",
            "problem='IN'",
            "<reasoning>why</reasoning><subproblems>\n1. a\n2. b\n</subproblems>",
            {"subproblems": ["a", "b"], "reasoning": "why", "count": 2},
        ),
        (
            "Verify",
            "problem='IN', answer=3",
            "<issues>off</issues><verdict>no</verdict><answer>4</answer>",
            {"is_valid": False, "issues": "off", "corrected_answer": "4", "original_answer": "3"},
        ),
        (
            "Verify",
            "'IN', '3'",
            "<verdict>yes</verdict><answer>4</answer>",
            {"is_valid": True, "issues": "", "corrected_answer": "3", "original_answer": "3"},
        ),
    ],
)
def test_an_operator_sends_its_arguments_and_reads_the_reply(
    call, name, arguments, reply, returned
):
    result, (prompt,) = call(name, arguments, [reply])
    assert result == returned
    assert all(word in prompt for word in re.findall(r"'(IN|DO|AS)'", arguments))


def test_code_generation_returns_the_code_alone(call):
    arguments = "problem=problem, entry_point=entry_point, instruction='{braces}'"
    result, (prompt,) = call("CustomCodeGenerate", arguments, [f"So:\n```\n{DOUBLE}```"], CODE)
    assert result == {"response": DOUBLE}
    assert prompt.startswith("{braces}")


def test_the_programmer_runs_code_and_learns_from_its_error(call):
    good = "import sympy\ndef solve():\n    return sympy.Rational(84, 2)\n"
    result, prompts = call("Programmer", "problem", ["def solve(): 1 / 0", f"```\n{good}```"])
    assert result == {"code": good, "output": "42"}
    assert "ZeroDivisionError" in prompts[1]


def test_the_programmer_gives_up_after_three_tries_with_no_number(call):
    result, prompts = call("Programmer", "problem", lambda _: "def solve(): raise KeyError(42)")
    assert result["output"] == "Error: the code gave no result (KeyError)"
    assert len(prompts) == 3


def test_the_programmers_code_is_confined(call, tmp_path):
    (tmp_path / "gold").write_text("42")
    code = f"def solve(): return open({str(tmp_path / 'gold')!r}).read()"
    assert "PermissionError" in call("Programmer", "problem", lambda _: code)[0]["output"]


def test_test_repairs_from_the_public_tests_alone(call):
    arguments = "problem, 'def double(x): return 7', entry_point"
    result, (prompt,) = call("Test", arguments, [DOUBLE], CODE)
    assert result == {"result": True, "solution": DOUBLE}
    assert "assert double(1) == 2\nAssertionError: got 7" in prompt
    assert "31" not in prompt


def test_test_passes_what_only_hidden_tests_would_fail(call):
    result, _ = call("Test", "problem, 'def double(x): return 2', entry_point", [], CODE)
    assert result["result"] is True


def test_test_stops_after_its_loops(call):
    arguments = "problem, 'nonsense', entry_point, test_loop=2"
    result, prompts = call("Test", arguments, lambda _: "def double(x): return 7", CODE)
    assert (result["result"], len(prompts)) == (False, 2)


def test_shuffled_votes_are_counted_for_the_solution_and_not_the_letter(call):
    letters = []

    def voter(prompt):
        letters.append(re.search(r"Solution (\w):\nbest", prompt)[1])
        return f"<choice>{letters[-1]}</choice>"

    arguments = "solutions=['x', 'y', 'best'], problem=problem"
    assert call("MdEnsemble", arguments, voter, QA, ", vote_count=7")[0] == {"solution": "best"}
    assert len(letters) == 7
    assert len(set(letters)) > 1


@pytest.mark.parametrize(
    "reply", ["Not correct", "incorrect", "<verdict>yes or no</verdict>", "no, yes", ""]
)
def test_only_a_plain_yes_approves(reply):
    assert not approves(reply)


@pytest.mark.parametrize(
    ("reply", "index"),
    [("**B**", 1), ("The best is C.", 2), ("A good one", None), ("D", None), ("Solution A", 0)],
)
def test_a_choice_is_one_letter_in_range(reply, index):
    assert choice_in(reply, 3) == index


@pytest.mark.parametrize(
    ("expression", "error"),
    [
        ("operator.ScEnsemble(self.llm)([])", "solutions is empty"),
        ("operator.ScEnsemble(self.llm)('ab')", "solutions must be list, not str"),
        ("operator.MdEnsemble(self.llm, vote_count=0)(['a'], '')", "vote_count must be from 1"),
        ("getattr(operator, 'Test')(self.llm)('', '', '')", "there is no operator Test for math"),
        ("self.llm(' ')", "the prompt is empty"),
    ],
)
def test_misuse_that_validation_cannot_see_crashes_the_program(play, expression, error):
    result = play(workflow(f"return await {expression}"))
    assert result.outcome == "crashed"
    assert error in result.error


async def shout(context, text: str, *, times: int = 1):
    """Asks loudly."""
    return {"reply": await context.ask(text.upper() * times)}


def test_users_operators_are_validated_run_counted_and_described(call):
    register_operator("Shout", shout, returns=["reply"], domains=["math"])
    assert call("Shout", "text='a'", ["ok"], built=", times=3") == ({"reply": "ok"}, ["AAA"])
    assert "Shout(text) -> {reply}: Asks loudly. Built with times=1." in describe_operators("math")
    assert "Shout" not in describe_operators("qa")
    source = workflow("return await operator.Shout(self.llm)(txt=1)")
    assert "call it as Shout(text)" in validate_program(source, "math").message


def test_a_faulty_operator_is_not_blamed_on_the_program(play):
    register_operator("Shout", shout, returns=["other"])
    with pytest.raises(WorkflowBenchError, match="Shout must return JSON with other"):
        play(workflow("return await operator.Shout(self.llm)('a')"))


@pytest.mark.parametrize(
    ("name", "function", "message"),
    [("Custom", shout, "replace=True"), ("shout", shout, "capitalised"), ("Len", len, "async")],
)
def test_a_bad_registration_is_refused(name, function, message):
    with pytest.raises(WorkflowBenchError, match=message):
        register_operator(name, function, returns=["reply"])
