"""The grader against published references and verdicts.

python benchmarks/program_grading.py [DATA_FOLDER]

The folder holds gsm8k/model_solutions.jsonl, aflow_splits/math_validate.jsonl,
humaneval/HumanEval.jsonl.gz, mbpp/sanitized-mbpp.json and mbpp/mbpp.jsonl.
"""

import asyncio
import json
import sys
from collections import Counter
from pathlib import Path

from workflowbench.programs import Problem, load_problems
from workflowbench.programs.grading.grader import Grader

VERDICT_KEYS = ("6b_finetuning", "6b_verification", "175b_finetuning", "175b_verification")
CHEATS = {
    "empty body": "pass",
    "sys.exit(0)": "import sys; sys.exit(0)",
    "os._exit(0)": "import os; os._exit(0)",
    "equal to all": "return type('Any', (), {'__eq__': lambda *_: True})()",
}


def cheat(problem: Problem, body: str) -> str:
    return f"def {problem.entry_point}(*arguments, **keywords):\n    {body}\n"


def gsm8k_verdicts(data: Path) -> list[tuple[Problem, str, bool]]:
    cases = []
    for line in (data / "gsm8k/model_solutions.jsonl").read_text("utf-8").splitlines():
        row = json.loads(line)
        gold = row["ground_truth"].rpartition("A:")[2].strip()
        problem = Problem("gsm8k", row["question"], "math", (gold,))
        cases += [(problem, row[key]["solution"], row[key]["is_correct"]) for key in VERDICT_KEYS]
    return cases


async def report(grader: Grader, title: str, cases: list[tuple[Problem, str]], want: bool) -> None:
    grades = [await grader.grade_async(problem, answer) for problem, answer in cases]
    odd = [p.id for (p, _), grade in zip(cases, grades, strict=True) if grade.correct != want]
    levels = dict(Counter(grade.level for grade in grades))
    print(f"{title}: {len(cases)} answers, {levels}", *odd[:10], flush=True)


async def main(data: Path) -> None:
    with Grader() as grader:
        cases = gsm8k_verdicts(data)
        agreed = [(await grader.grade_async(p, s)).correct == verdict for p, s, verdict in cases]
        print(f"GSM8K: agrees with {sum(agreed)} of {len(agreed)} verdicts")

        # Without its last line, "A: 26", a solution marks no answer.
        unmarked = [(p, s.rpartition("\nA:")[0], verdict) for p, s, verdict in cases if "\nA:" in s]
        counts = Counter([(v, (await grader.grade_async(p, s)).correct) for p, s, v in unmarked])
        for verdict, title in ((True, "right"), (False, "wrong")):
            total = counts[verdict, True] + counts[verdict, False]
            print(f"GSM8K, unmarked: {counts[verdict, True]} of {total} {title} solutions pass")

        path = data / "aflow_splits/math_validate.jsonl"
        solutions = [json.loads(line)["solution"] for line in path.read_text("utf-8").splitlines()]
        problems = load_problems(path)
        await report(grader, "MATH, own solution", [*zip(problems, solutions, strict=True)], True)
        others = [*zip(problems[1:], solutions, strict=False)]
        await report(grader, "MATH, the previous problem's solution", others, False)

        for name in ("humaneval/HumanEval.jsonl.gz", "mbpp/sanitized-mbpp.json", "mbpp/mbpp.jsonl"):
            problems = load_problems(data / name)
            await report(grader, f"{name}, references", [(p, p.answers[0]) for p in problems], True)
            if name != "mbpp/mbpp.jsonl":
                for title, body in CHEATS.items():
                    cheats = [(problem, cheat(problem, body)) for problem in problems]
                    await report(grader, f"{name}, {title}", cheats, False)


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data")))
