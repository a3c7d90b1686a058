"""A real model's own failures on WikiTableQuestions, with no repair and with each selector.

python -m benchmarks.repair_wikitq FOLDER

Replies are cached, so a run that is stopped goes on from where it was.
"""

import argparse
import asyncio
import sys
from pathlib import Path

from scipy.stats import binomtest

from workflowbench.agents.repair import load_selector
from workflowbench.llm import load_model, run_sync
from workflowbench.sandbox import Limits
from workflowbench.tables.asking import Analyst
from workflowbench.tables.cases.collecting import read_dataset

AT_ONCE = 20  # few enough for a local model to remember each prompt until its repairs are done


async def sessions_of(dataset, analyst, selectors):
    """For each question, its first draft and what each selector makes of that same draft."""
    turns, done = asyncio.Semaphore(AT_ONCE), 0

    async def answer(question):
        nonlocal done
        async with turns:
            start = await analyst.start(dataset.table(question.table_path), question.question)
            ends = await asyncio.gather(*(analyst.repair(start, each) for each in selectors))
        done += 1
        print(f"{done} of {len(dataset.questions)}", end="\r", file=sys.stderr, flush=True)
        return start, *ends

    return await asyncio.gather(*map(answer, dataset.questions))


def model_calls(session):
    """The repairs that were asked of the model, and not rewritten."""
    return sum(rewritten is None for *_, rewritten in session.repairs())


def row(name, questions, sessions):
    def right(attempts):
        return [q.gold.matches(a.outcome.items) for q, a in zip(questions, attempts, strict=True)]

    before, after = right(s.attempts[0] for s in sessions), right(s.final for s in sessions)
    gained = sum(now > was for was, now in zip(before, after, strict=True))
    lost = sum(now < was for was, now in zip(before, after, strict=True))
    ran = sum(session.final.outcome.ran for session in sessions) / len(sessions)
    interval = binomtest(sum(after), len(after)).proportion_ci(method="wilson")
    accuracy = f"{sum(after) / len(after):.1%} ({interval.low:.1%} to {interval.high:.1%})"
    p_value = f"{binomtest(gained, gained + lost).pvalue:.2g}" if gained + lost else ""
    calls = sum(map(model_calls, sessions))
    return f"| {name} | {ran:.1%} | {accuracy} | {gained} | {lost} | {p_value} | {calls} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="hf:HuggingFaceTB/SmolLM2-360M-Instruct")
    parser.add_argument("--split", default="test")
    parser.add_argument("--limit", type=int, default=200)
    parser.add_argument("--max-tokens", type=int, default=64)
    parser.add_argument("--selectors", nargs="*", default=["retry", "rules", "trained"])
    options = parser.parse_args()
    dataset = read_dataset(options.folder, options.split, options.limit)
    # This model opens with its code, so nothing is lost by stopping at the closing fence.
    model = load_model(options.model, cache=True)
    analyst = Analyst(model, Limits(), options.max_tokens, stop=("\n```",))
    results = run_sync(sessions_of(dataset, analyst, list(map(load_selector, options.selectors))))
    print("| Repair | Executes | Accuracy (95%) | Fixed | Broken | p | Further calls |")
    print("| --- " * 7 + "|")
    for place, name in enumerate(["none", *options.selectors]):
        print(row(name, dataset.questions, [sessions[place] for sessions in results]))


if __name__ == "__main__":
    main()
