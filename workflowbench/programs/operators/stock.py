"""AFlow's stock operators. The first line of each docstring is shown to models."""

import asyncio
import random
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from workflowbench.documents import read_document
from workflowbench.programs.grading.extraction import extract_answer
from workflowbench.programs.grading.qa import words
from workflowbench.programs.operators.context import OperatorContext, OperatorRefusal
from workflowbench.programs.syntax import find_code

Result = dict[str, Any]
# AFlow's programs pass `mode` to choose how a reply is parsed. It is accepted, and not advertised.
Mode = Annotated[object, "mode"]

_PROMPTS: dict[str, str] = read_document(Path(__file__).with_name("prompts.yaml"))
_PROGRAMMER_TRIES = 3
_MOST_VOTES = 100
_YES = ("true", "yes", "correct", "valid")


async def model_call(context: OperatorContext, prompt: str) -> Result:
    """What `await llm(prompt)` does."""
    return {"response": await context.ask(prompt)}


async def custom(context: OperatorContext, input: str, instruction: str) -> Result:
    """Follows any instruction."""
    return {"response": await context.ask("\n\n".join(filter(None, [instruction, input])))}


async def custom_code_generate(
    context: OperatorContext, problem: str, entry_point: str, instruction: str
) -> Result:
    """Writes the function."""
    prompt = _PROMPTS["code"].format(
        instruction=instruction, problem=problem, entry_point=entry_point
    )
    return {"response": find_code(await context.ask(prompt.lstrip()), entry_point)}


async def answer_generate(context: OperatorContext, input: str, mode: Mode = None) -> Result:
    """Reasons, then answers briefly."""
    reply = await context.ask(_PROMPTS["answer"].format(input=input))
    thought, answer = field(reply, "thought", ["answer"]), field(reply, "answer")
    return {"thought": thought or reply, "answer": reply if answer is None else answer}


async def programmer(context: OperatorContext, problem: str, analysis: str = "None") -> Result:
    """Writes Python and runs it."""
    feedback = ""
    for _ in range(_PROGRAMMER_TRIES):
        prompt = _PROMPTS["programmer"].format(
            problem=problem, analysis=analysis, feedback=feedback
        )
        code = find_code(await context.ask(prompt), "solve")
        run = await context.solve(code)
        if run.ok:
            return {"code": code, "output": str(run.value)}
        feedback = _PROMPTS["programmer_feedback"].format(error=run.error, code=code)
    # No digits: a line number or a limit could be taken for the answer.
    cause = re.sub(r"[^A-Za-z]", "", run.error.partition(":")[0]) if run.status == "error" else ""
    return {"code": code, "output": f"Error: the code gave no result ({cause or run.status})"}


async def run_tests(
    context: OperatorContext, problem: str, solution: str, entry_point: str, test_loop: int = 3
) -> Result:
    """Runs the public tests, and repairs the code."""
    report = await context.run_public_tests(solution)
    for _ in range(test_loop):
        if report.all_passed:
            break
        failures = "\n\n".join(filter(None, [*report.failures, report.fault]))
        prompt = _PROMPTS["repair"].format(
            problem=problem, solution=solution, failures=failures, entry_point=entry_point
        )
        solution = find_code(await context.ask(prompt), context.entry_point)
        report = await context.run_public_tests(solution)
    return {"result": report.all_passed, "solution": solution}


async def review(
    context: OperatorContext, problem: str, solution: str, mode: Mode = None
) -> Result:
    """Says whether a solution is right."""
    reply = await context.ask(_PROMPTS["review"].format(problem=problem, solution=solution))
    feedback = field(reply, "feedback", ["verdict"]) or reply
    return {"review_result": approves(reply), "feedback": feedback}


async def revise(
    context: OperatorContext, problem: str, solution: str, feedback: str, mode: Mode = None
) -> Result:
    """Rewrites a solution after feedback."""
    prompt = _PROMPTS["revise"].format(problem=problem, solution=solution, feedback=feedback)
    return {"solution": _code_or_text(context, await context.ask(prompt))}


async def sc_ensemble(context: OperatorContext, solutions: list[str], problem: str = "") -> Result:
    """Picks the most consistent solution."""
    choice = await _vote(context, _PROMPTS["consistent"], solutions, problem)
    return {"response": _commonest(context, solutions) if choice is None else choice}


async def md_ensemble(
    context: OperatorContext,
    solutions: list[str],
    problem: str,
    mode: Mode = None,
    *,
    vote_count: int = 5,
) -> Result:
    """Picks a solution by shuffled votes."""
    if not 1 <= vote_count <= _MOST_VOTES:
        raise OperatorRefusal(f"vote_count must be from 1 to {_MOST_VOTES}")
    shuffler = random.Random(0)
    orders = [shuffler.sample(solutions, len(solutions)) for _ in range(vote_count)]
    votes = await asyncio.gather(
        *(_vote(context, _PROMPTS["best"], order, problem) for order in orders),
        return_exceptions=True,
    )
    for vote in votes:
        if isinstance(vote, BaseException):
            raise vote
    tally = Counter(vote for vote in votes if vote is not None)
    chosen = max(solutions, key=tally.__getitem__) if tally else _commonest(context, solutions)
    return {"solution": chosen}


async def format_answer(
    context: OperatorContext, problem: str, solution: str, mode: Mode = None
) -> Result:
    """Cuts a solution down to its answer."""
    if context.domain == "code":
        answer = _code_or_text(context, solution)
    else:
        prompt = _PROMPTS["format"].format(problem=problem, solution=solution)
        answer = (await context.ask(prompt)).strip()
    # In this mode, AFlow's Format has another key.
    return {"response": answer} | ({"solution": answer} if mode == "xml_fill" else {})


async def decompose(context: OperatorContext, problem: str) -> Result:
    """Splits a problem into smaller ones."""
    reply = await context.ask(_PROMPTS["decompose"].format(problem=problem))
    parts = items_in(field(reply, "subproblems", ["reasoning"]) or reply)
    reasoning = field(reply, "reasoning", ["subproblems"]) or ""
    return {"subproblems": parts, "reasoning": reasoning, "count": len(parts)}


async def verify(context: OperatorContext, problem: str, answer: str) -> Result:
    """Checks an answer, and corrects it."""
    reply = await context.ask(_PROMPTS["verify"].format(problem=problem, answer=answer))
    is_valid = approves(reply)
    issues = field(reply, "issues", ["verdict", "answer"])
    return {
        "is_valid": is_valid,
        "issues": "" if is_valid else issues or reply,
        "corrected_answer": answer if is_valid else field(reply, "answer") or answer,
        "original_answer": answer,
    }


def _code_or_text(context: OperatorContext, reply: str) -> str:
    return find_code(reply, context.entry_point) if context.domain == "code" else reply


async def _vote(
    context: OperatorContext, template: str, solutions: list[str], problem: str
) -> str | None:
    if not solutions:
        raise OperatorRefusal("solutions is empty")
    if len(set(solutions)) == 1:
        return solutions[0]
    listing = "\n\n".join(f"Solution {label_of(at)}:\n{each}" for at, each in enumerate(solutions))
    reply = await context.ask(template.format(problem=problem, solutions=listing).lstrip())
    index = choice_in(reply, len(solutions))
    return None if index is None else solutions[index]


def _commonest(context: OperatorContext, solutions: list[str]) -> str:
    """For when the model picks none: the first solution with the most frequent answer."""
    answers = [
        extract_answer(each) if context.domain == "math" else " ".join(words(each))
        for each in solutions
    ]
    counts = Counter(filter(None, answers))
    return solutions[max(range(len(answers)), key=lambda index: counts[answers[index] or ""])]


def field(reply: str, name: str, others: Sequence[str] = ()) -> str | None:
    """The text in ``<name>`` or, as small models drop tags, from ``Name:`` up to the `others`."""
    if tagged := re.findall(rf"<{name}>(.*?)(?:</{name}>|\Z)", reply, re.S | re.I):
        return _trimmed(tagged[-1])
    following = "".join(rf"|^[ *#]*{other}[ *]*:|<{other}>" for other in others)
    labelled = rf"^[ *#]*(?:final )?{name}[ *]*:(?:\*\*)?(.*?)(?:\Z{following})"
    found = re.search(labelled, reply, re.S | re.I | re.M)
    return _trimmed(found[1]) if found else None


def _trimmed(text: str) -> str:
    """Without blank lines around it. Code that starts on a line of its own keeps its indent."""
    return re.sub(r"\A(?:[ \t]*\n)+|\A[ \t]+", "", text).rstrip()


def approves(reply: str) -> bool:
    """Whether the verdict is a plain yes. Anything else, silence too, is a no."""
    verdict = field(reply, "verdict", ["feedback", "issues", "answer"])
    first_clause = re.split(r"[\n.,:;!]", (reply if verdict is None else verdict).strip())[0]
    return first_clause.strip(" *`\"'").lower() in _YES


def label_of(index: int) -> str:
    """A, B, ... Z, AA, AB, ..."""
    quotient, remainder = divmod(index, 26)
    return (label_of(quotient - 1) if quotient else "") + chr(ord("A") + remainder)


def choice_in(reply: str, count: int) -> int | None:
    """The index of the one solution that the reply picks, if it does pick one."""
    labels = [label_of(index) for index in range(count)]
    stated = field(reply, "choice") or field(reply, "solution_letter") or reply
    alone = re.match(r"\W*(?:Solution )?([A-Z]{1,2})(?:[).:*]|[ \t]*(?:\n|$))", stated)
    named = (
        {alone[1]} if alone else set(re.findall(r"\b(?:[Ss]olution|is) \W*([A-Z]{1,2})\b", stated))
    )
    if len(named) == 1 and (label := named.pop()) in labels:
        return labels.index(label)
    return None


def items_in(text: str) -> list[str]:
    """The entries of a numbered or bulleted list, or else its lines."""
    marked = re.findall(r"^[ \t]*(?:\d+[.)]|[-*•])[ \t]+(.*\S)", text, re.M)
    return marked or [line.strip() for line in text.splitlines() if line.strip()]
