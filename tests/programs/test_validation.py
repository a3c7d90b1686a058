import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.programs.samples import CODE, DOUBLE, workflow
from workflowbench import WorkflowBenchError
from workflowbench.programs import Program, example_program, validate_program
from workflowbench.programs.program import EXAMPLES
from workflowbench.programs.syntax import find_code

CUSTOM = "self.custom = operator.Custom(self.llm)"
ASK = "self.custom(input=problem, instruction='')"
GOOD = workflow(f"return (await {ASK})['response']", CUSTOM)


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_examples_need_no_repair(name):
    checked = validate_program(example_program(name), "code")
    assert (checked.errors, checked.repairs) == ((), ())
    assert checked.program.source == EXAMPLES[name]


@pytest.mark.parametrize(
    "dressed",
    [
        f"```python\n{GOOD}```",
        f"Here is my plan.\n\n```\n{GOOD}```\nIt asks once.",
        f"```py\n{GOOD}",
        f"~~~python\n{GOOD}~~~",
        f"Sure:\n{GOOD}",
        f"```python\nclass Workflow: pass\n```\nBetter:\n```python\n{GOOD}```",
        "\ufeff" + GOOD.replace("\n", "\r\n"),
    ],
)
def test_fences_and_prose_are_stripped(dressed):
    assert validate_program(dressed, "math").program.source.strip() == GOOD.strip()


def test_a_fence_inside_a_prompt_is_kept():
    source = 'PROMPT = """Reply so:\n```python\ncode\n```\n"""\n' + GOOD
    assert validate_program(f"```python\n{source}```", "math").program.source == source


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("", "define `class Workflow`"),
        ("class Workflow(:", "line 1: not valid Python"),
        ("import\xa0re\n" + GOOD, "line 1: not valid Python"),
        ("PROMPT = 'open\n" + GOOD, "line 1: not valid Python"),
        ("x = '\0'", "not valid Python"),
        ("x = " + "-" * 150 + "1", "nested deeper than the limit of 100"),
        ("#" * 200_001, "limit of 200,000 characters"),
        (GOOD.replace("async def", "def").replace("await", ""), "needs `async def __call__"),
        (GOOD.replace(", dataset", ""), "needs `def __init__(self, name, llm_config, dataset)`"),
        (workflow("pass"), "must return the answer"),
        ("import os\n" + GOOD, "line 1: remove the import of os"),
        ("from . import x\n" + GOOD, "remove the import of ."),
        ("from scripts.operators import Costume\n" + GOOD, "unknown operator 'Costume'"),
        ("from scripts.logs import x\n" + GOOD, "scripts.logs has no x; it offers logger"),
        (workflow("return open('a').read()"), "remove the call of open()"),
        (GOOD.replace("operator.Custom", "operator.Costume"), "choose from Custom,"),
        (GOOD.replace("input=", "text="), "no argument 'text': call it as Custom(input, instr"),
        (GOOD.replace(", instruction=''", ""), "missing a required argument: 'instruction'"),
        (GOOD.replace("Custom(self.llm)", "Custom()"), "build it as operator.Custom(self.llm)"),
        (workflow("return await self.magic(problem)"), "self.magic is called but never set"),
        (workflow("return prompt_custom.SOLVE"), "the prompt SOLVE is missing"),
        (EXAMPLES["test-and-repair"].replace(", entry_point)", ")"), "remove Test: it cannot be"),
    ],
    ids=lambda value: value[-30:],
)
def test_the_message_says_what_to_change(source, message):
    assert message in validate_program(source, "qa").message


def test_a_call_that_takes_the_entry_point_alone_is_not_given_another():
    source = workflow("return 1", parameters="entry_point")
    assert "(self, problem, entry_point)`" in validate_program(source, "code").message


def test_prompts_are_checked_like_the_graph():
    checked = validate_program(Program(GOOD, "A = 1\nimport socket"), "math")
    assert checked.message.startswith("prompt.py, line 2: remove the import of socket")


@pytest.mark.parametrize(
    ("source", "repair"),
    [
        (GOOD.replace("operator.Custom", "operator.custom"), "changed operator.custom to"),
        (workflow(f"r = {ASK}\nreturn r['response']", CUSTOM), "added await before self.custom"),
        (workflow(f"return await {ASK}['response']", CUSTOM), "in parentheses"),
        (workflow("return self.llm(problem)"), "added await before self.llm"),
        (GOOD.replace(CUSTOM, ""), "built self.custom as operator.Custom"),
    ],
)
def test_a_slip_is_repaired_recorded_and_runs(play, source, repair):
    result = play(source)
    assert result.correct
    (recorded,) = result.repairs
    assert repair in recorded
    assert validate_program(validate_program(source, "math").program, "math").repairs == ()


def test_several_slips_in_one_call_of_test_are_repaired(play):
    call = f"return self.test(problem=problem, solution={DOUBLE!r})['solution']"
    result = play(workflow(call, parameters="problem"), problem=CODE)
    assert result.correct
    assert len(result.repairs) == 4
    assert result.trace[0].arguments["entry_point"] == "double"


@pytest.mark.parametrize(
    "call",
    [
        f"return (await asyncio.gather({ASK}, {ASK}))[0]['response']",
        f"later = {ASK}\nreturn (await later)['response']",
        f"task = asyncio.create_task({ASK})\nreturn (await task)['response']",
        f"for each in [{ASK} for _ in range(2)]:\n    r = await each\nreturn r['response']",
    ],
)
def test_a_call_that_is_awaited_later_is_left_alone(play, call):
    result = play(workflow(call, CUSTOM, "import asyncio"))
    assert (result.correct, result.repairs) == (True, ())


@pytest.mark.parametrize(
    ("head", "custom", "prompt"),
    [
        ("from scripts.operators import Custom\nfrom .prompt import ASK", "Custom", "ASK"),
        ("from scripts.operators import *\nfrom .prompt import *", "Custom", "ASK * pow(1, 1, 2)"),
        ("import scripts.operators as ops\nfrom . import prompt", "ops.Custom", "prompt.ASK"),
        ("from scripts import operators", "operators.Custom", "prompt_custom.ASK"),
        ("import scripts.operators", "scripts.operators.Custom", "prompt_custom.ASK"),
        ("from ..template import operator as op", "op.Custom", "prompt_custom.ASK"),
        ("from metagpt.ext.aflow.scripts.operator import Custom as C", "C", "prompt_custom.ASK"),
    ],
)
def test_aflows_import_lines_run(play, head, custom, prompt):
    call = f"return (await self.ask(input=problem, instruction={prompt}))['response']"
    result = play(Program(workflow(call, f"self.ask = {custom}(self.llm)", head), "ASK = 'Go.'"))
    assert (result.error, result.correct) == ("", True)
    assert result.trace[0].arguments["instruction"] == "Go."


def test_aflows_base_class_builds_the_model(play):
    source = workflow(
        "return await self.llm(problem)", head="from scripts.workflow import Workflow"
    )
    source = source.replace("class Workflow:", "class Workflow(Workflow):")
    build = "self.llm = create_llm_instance(llm_config)"
    assert play(source.replace(build, "super().__init__(name, llm_config, dataset)")).correct


@pytest.mark.parametrize(
    ("call", "key"),
    [
        ("AnswerGenerate(self.llm)(problem, mode='xml_fill')", "answer"),
        ("Review(self.llm)(problem, '1', mode='xml_fill')", "feedback"),
        ("Revise(self.llm)(problem, '1', 'No.', 'xml_fill')", "solution"),
        ("MdEnsemble(self.llm)(['42', '42'], problem, mode=None)", "solution"),
        ("Format(self.llm)(problem, '42', mode='single_fill')", "response"),
        ("Format(self.llm)(problem, '42', mode='xml_fill')", "solution"),
    ],
)
def test_aflows_mode_is_accepted(play, call, key):
    result = play(workflow(f"return (await operator.{call})[{key!r}]"))
    assert (result.error, result.correct) == ("", True)


def test_bad_arguments_are_named():
    with pytest.raises(WorkflowBenchError, match="unknown domain 'maths'"):
        validate_program(GOOD, "maths")
    with pytest.raises(WorkflowBenchError, match="not bytes"):
        validate_program(GOOD.encode(), "math")


@given(st.sampled_from(sorted(EXAMPLES.values())), st.integers(0, 700), st.integers(0, 12))
def test_a_damaged_program_is_refused_or_made_whole(source, start, length):
    checked = validate_program(source[:start] + source[start + length :], "code")
    if checked.ok:
        again = validate_program(checked.program, "code")
        assert (again.errors, again.repairs) == ((), ())
    else:
        assert checked.message


def test_prose_after_unfenced_code_is_left_out():
    reply = "Here it is:\ndef double(x):\n    return 2 * x\n\nThis function doubles x."
    assert find_code(reply, "double") == "def double(x):\n    return 2 * x\n\n"
