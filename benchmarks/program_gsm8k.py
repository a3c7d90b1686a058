"""Three example programs on the first problems of GSM8K's test set, with a real model.

python benchmarks/program_gsm8k.py COUNT [PROBLEMS_FILE]

Replies are cached, so a larger COUNT pays only for the new problems.
"""

import asyncio
import sys
from pathlib import Path

from workflowbench.llm import load_model
from workflowbench.programs import ProgramRunner, example_program, load_problems, score

PROGRAMS = ("direct", "self-consistency", "review-and-revise")


async def main(count: str, path: str = "../shared/data/gsm8k/test.jsonl") -> None:
    problems = load_problems(path)[: int(count)]
    model = load_model("smollm2", Path(__file__).with_name("program_models.yaml"), cache=True)
    with ProgramRunner(model) as runner:
        runs = await asyncio.gather(
            *(runner.run_all_async(example_program(name), problems) for name in PROGRAMS)
        )
    for name, results in zip(PROGRAMS, runs, strict=True):
        changes = [ours.correct - its.correct for ours, its in zip(results, runs[0], strict=True)]
        scores = score(results)
        print(f"{name}: {scores}\n  {scores.usage}")
        print(f"  against direct: {changes.count(1)} gained, {changes.count(-1)} lost")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
