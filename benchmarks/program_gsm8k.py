"""Three example programs on GSM8K's test set with a real model, for as long as you allow.

    python benchmarks/program_gsm8k.py PROBLEMS_FILE [--minutes 60] [--model SPEC] [--models FILE]

The problems are taken in the file's order. None is begun after the time is up, and each one that
was begun is finished by every program, so short answers are not favoured. Replies are cached: a
second run pays only for new problems.
"""

import argparse
import asyncio
import time
from pathlib import Path

from scipy.stats import binomtest

from workflowbench.llm import load_model
from workflowbench.programs import ProgramRunner, example_program, load_problems, score

PROGRAMS = ("direct", "self-consistency", "review-and-revise")
PROBLEMS_AT_ONCE = 6


async def main(args: argparse.Namespace) -> None:
    problems = iter(load_problems(args.problems))
    start = time.monotonic()
    rows = []

    async def solve_until_time_is_up(runner: ProgramRunner) -> None:
        while time.monotonic() - start < 60 * args.minutes and (problem := next(problems, None)):
            # In turn, so that the others find the direct answer, their first draft, in the cache.
            rows.append(
                [await runner.run_async(example_program(name), problem) for name in PROGRAMS]
            )
            print(problem.id, [result.correct for result in rows[-1]], flush=True)

    with ProgramRunner(load_model(args.model, args.models, cache=True)) as runner:
        await asyncio.gather(*(solve_until_time_is_up(runner) for _ in range(PROBLEMS_AT_ONCE)))

    print(f"{len(rows)} problems in {(time.monotonic() - start) / 60:.0f} minutes")
    for index, name in enumerate(PROGRAMS):
        scores = score(row[index] for row in rows)
        cut_off = sum(row[index].cut_off for row in rows)
        print(f"{name}: {scores}\n  {scores.usage}; {cut_off} replies truncated")
        changes = [row[index].correct - row[0].correct for row in rows]
        gained, lost = changes.count(1), changes.count(-1)
        if gained + lost:
            p = binomtest(gained, gained + lost).pvalue
            print(f"  against direct: {gained} gained, {lost} lost (exact McNemar p = {p:.2f})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", type=Path)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--model", default="smollm2")
    parser.add_argument("--models", default=Path(__file__).with_name("program_models.yaml"))
    asyncio.run(main(parser.parse_args()))
