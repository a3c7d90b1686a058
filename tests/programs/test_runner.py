import asyncio
import dataclasses
import json

import pytest

from tests.programs.samples import CODE, DOUBLE, MATH, QA, workflow
from workflowbench.errors import WorkflowBenchError
from workflowbench.llm import (
    PromptTooLong,
    ProviderError,
    SpendingCap,
    SpendingCapReached,
    scripted_model,
)
from workflowbench.programs import (
    Program,
    ProgramRunner,
    example_program,
    load_problems,
    score,
)

DIRECT = example_program("direct")

AFLOW = """
from typing import Literal
import workspace.GSM8K.workflows.template.operator as operator
import workspace.GSM8K.workflows.round_3.prompt as prompt_custom
from scripts.async_llm import create_llm_instance
from scripts.evaluator import DatasetType
from scripts.logs import logger

class Workflow:
    def __init__(self, name: str, llm_config, dataset: DatasetType) -> None:
        self.name = name
        self.dataset = dataset
        self.llm = create_llm_instance(llm_config)
        self.custom = operator.Custom(self.llm)

    async def __call__(self, problem: str):
        logger.info(f"solving {self.dataset}")
        solution = await self.custom(input=problem, instruction=prompt_custom.SOLVE)
        return solution["response"], self.llm.get_usage_summary()["total_cost"]
"""

METAGPT = """
from typing import Literal
import metagpt.ext.aflow.scripts.optimized.MATH.workflows.template.operator as operator
import metagpt.ext.aflow.scripts.optimized.MATH.workflows.round_12.prompt as prompt_custom
from metagpt.provider.llm_provider_registry import create_llm_instance
from metagpt.utils.cost_manager import CostManager

DatasetType = Literal["GSM8K", "MATH"]

class Workflow:
    def __init__(self, name: str, llm_config, dataset: DatasetType) -> None:
        self.llm = create_llm_instance(llm_config)
        self.llm.cost_manager = CostManager()
        self.custom = operator.Custom(self.llm)

    async def __call__(self, problem: str):
        solution = await self.custom(input=problem, instruction=prompt_custom.SOLVE)
        assert self.llm.cost_manager.total_cost > 0
        return solution["response"], self.llm.cost_manager.total_cost
"""


@pytest.mark.parametrize("source", [AFLOW, METAGPT], ids=["AFlow", "MetaGPT"])
def test_both_dialects_run_unchanged(play, source):
    result = play(Program(source, 'SOLVE = "Solve it."'))
    assert (result.outcome, result.reward, result.repairs) == ("graded", 1.0, ())
    assert result.trace[0].arguments == {"input": MATH.text, "instruction": "Solve it."}


@pytest.mark.parametrize(
    "call",
    [
        "return 42",
        "return '42', 0.5",
        "return await self.llm(problem), None",
        "return await self.llm.call_with_format(problem, None)",
        "from scripts.formatter import XmlFormatter as X\n"
        "return (await self.llm.call_with_format(problem, X.from_dict({'answer': ''})))['answer']",
        "import operator\nreturn operator.mul(6, 7)",
        "from workspace.X.workflows.template.operator import Custom\n"
        "return (await Custom(self.llm)(problem, ''))['response']",
    ],
)
def test_ways_to_answer(play, call):
    assert play(workflow(call), "<answer>42</answer>").correct


@pytest.mark.parametrize(
    ("name", "problem", "reply"),
    [
        ("self-consistency", MATH, "42"),
        ("review-and-revise", QA, "Ada Lovelace"),
        ("test-and-repair", CODE, DOUBLE),
    ],
)
def test_the_examples_run(play, name, problem, reply):
    assert play(example_program(name), reply, problem).correct


def test_the_cost_is_the_hosts_count(runner_with):
    call = "await self.llm('a'); await self.llm('b')\n"
    call += "return json.dumps(self.llm.get_usage_summary()), -100"
    runner = runner_with()
    result, spent = runner.run(workflow(call, head="import json"), QA), runner.model.usage
    assert result.usage == spent
    assert json.loads(result.answer) == {
        "total_cost": spent.input_tokens + spent.output_tokens,
        "total_input_tokens": spent.input_tokens,
        "total_output_tokens": spent.output_tokens,
        "total_tokens": spent.input_tokens + spent.output_tokens,
        "call_count": 2,
    }


def test_a_repeated_prompt_is_a_new_draw(play):
    requests = []
    play(example_program("self-consistency"), lambda request: requests.append(request) or "42")
    assert [(each.temperature, each.sample) for each in requests] == [(0, 0), (0.7, 1), (0.7, 2)]


# Validation is advice. This way around it is left open so that the sandbox itself is tested.
OS = "import random\nos = random._os\n"


@pytest.mark.parametrize(
    ("call", "error"),
    [
        ("return {}['key']", "KeyError: 'key', in `return {}['key']`"),
        ("return {'response': 42}", "the answer is a dict"),
        ("for _ in range(10**10): pass", "timed out after 1 s"),
        ("held = bytearray(2**29)", "needed more than 64 MiB"),
        ("for _ in range(1000): print('x' * 1000)", "printed more than 10,000 bytes"),
        (OS + "for _ in range(20): os.fork() or os._exit(0)", "PermissionError"),
        (OS + "os._exit(0)", "exited with status 0"),
        ("ask = input\nask()", "EOFError"),
        ("raise SystemExit(0)", "SystemExit"),
        (
            "for _ in range(50):\n    try: await self.llm('a')\n    except BaseException: pass",
            "made more than 5 model calls",
        ),
        ("for _ in range(50): await operator.ScEnsemble(self.llm)(['a'])", "more than 9 calls"),
    ],
)
def test_a_crash_is_named_and_the_next_episode_is_unharmed(strict_runner, call, error):
    result = strict_runner.run(workflow(call + "\nreturn 42"), MATH)
    assert (result.outcome, result.reward, result.answer) == ("crashed", 0.0, None)
    assert error in result.error
    assert strict_runner.run(DIRECT, MATH).correct


def test_a_program_cannot_read_its_problem_file(play, tmp_path):
    path = tmp_path / "problems.jsonl"
    path.write_text(json.dumps(MATH.to_row()))
    source = workflow(f"{OS}return str(os.read(os.open({str(path)!r}, 0), 999))")
    assert "PermissionError" in play(source, problem=load_problems(path)[0]).error


def test_nothing_sent_to_a_program_holds_the_gold(runner_with, grader, monkeypatch):
    sent, original = [], grader.execution.run_workflow

    async def recording(job, serve):
        async def served(request):
            sent.append(await serve(request))
            return sent[-1]

        sent.append(job)
        return await original(job, served)

    monkeypatch.setattr(grader.execution, "run_workflow", recording)
    problem = dataclasses.replace(
        CODE, answers=("SECRET",), test="assert double('SECRET')", meta={"a": "SECRET"}
    )
    runner_with("def double(x): return 0").run(example_program("test-and-repair"), problem)
    assert len(sent) == 3
    assert "SECRET" not in json.dumps(sent)


def test_an_invalid_program_calls_no_model(runner_with):
    runner = runner_with()
    result = runner.run("import os", MATH)
    assert (result.outcome, result.reward, runner.model.usage.calls) == ("invalid", 0.0, 0)


def test_a_provider_error_cannot_be_caught_and_has_no_reward(play):
    source = workflow("try: return await self.llm(problem)\nexcept BaseException: return 42")
    result = play(source, [ProviderError("down")], fallback=True)
    assert (result.outcome, result.reward, result.fallback_answer) == ("provider_error", None, None)


def test_a_program_cannot_pass_its_crash_off_as_a_provider_error(play):
    source = workflow("raise type('ProviderError', (Exception,), {})('down')\nreturn 1")
    assert play(source).outcome == "crashed"


def test_a_judge_that_fails_is_a_provider_error(play):
    result = play(DIRECT, "Byron's daughter", QA, judge=scripted_model([ProviderError("down")]))
    assert (result.outcome, result.reward) == ("provider_error", None)


@pytest.mark.parametrize(("fits", "outcome"), [(100, "crashed"), (5, "provider_error")])
def test_a_long_prompt_is_the_programs_fault_only_if_the_problem_fits(play, fits, outcome):
    def model(request):
        return PromptTooLong("too long") if len(request.prompt) > fits else "42"

    assert play(workflow("return await self.llm(problem * 50)"), model).outcome == outcome


def test_a_spending_cap_stops_the_run():
    model = scripted_model("42", price=(1e6, 1e6), cap=SpendingCap(1))
    with ProgramRunner(model) as runner, pytest.raises(SpendingCapReached):
        runner.run_all(DIRECT, [MATH] * 3)


@pytest.mark.parametrize(
    ("source", "outcome"),
    [("?", "invalid"), (workflow("return 1 / 0"), "crashed"), (workflow("return None"), "graded")],
)
def test_the_fallback_answers_the_user_and_earns_nothing(play, source, outcome):
    result = play(source, fallback=True)
    assert (result.outcome, result.fallback_answer) == (outcome, "42")
    assert (result.reward, result.correct, result.usage.calls) == (0.0, False, 0)
    assert play(source).fallback_answer is None


def test_32_programs_wait_for_the_model_together(runner_with):
    everyone = asyncio.Barrier(32)

    async def model(request):
        await asyncio.wait_for(everyone.wait(), 120)
        return request.prompt

    problems = [dataclasses.replace(MATH, text=str(n), answers=(str(n),)) for n in range(32)]
    results = runner_with(model).run_all(DIRECT, problems)
    assert [(each.answer, each.correct) for each in results] == [(p.text, True) for p in problems]


def test_scores_leave_out_provider_errors_and_count_crashes(play):
    down = play(DIRECT, [ProviderError("down")])
    results = [play(DIRECT), play(DIRECT, "7"), play("?"), play(workflow("return 1 / 0")), down]
    scores = score(results)
    assert (scores.problems, scores.scored, scores.accuracy) == (5, 4, 0.25)
    assert scores.reward == pytest.approx(1.2 / 4)
    assert scores.interval == pytest.approx((0.0456, 0.6994), abs=1e-4)
    assert scores.outcomes == {
        "graded": 2,
        "invalid": 1,
        "crashed": 1,
        "provider_error": 1,
        "problem_error": 0,
    }
    assert str(score([down])) == "nothing was scored (1 provider_error)"


def test_a_judge_that_is_no_model_is_named():
    with pytest.raises(WorkflowBenchError, match="a model is a spec"):
        ProgramRunner(scripted_model("42"), judge=True)
