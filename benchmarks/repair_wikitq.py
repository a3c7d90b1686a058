"""A real model's own failures on WikiTableQuestions, with no repair and with each selector.

python -m benchmarks.repair_wikitq ../shared/data/wikitq
"""

import argparse
import asyncio
from pathlib import Path

from scipy.stats import binomtest

from workflowbench.agents.repair import load_selector
from workflowbench.llm import load_model, run_sync
from workflowbench.sandbox import Limits
from workflowbench.tables.asking import Analyst
from workflowbench.tables.cases.collecting import AT_ONCE, read_dataset


async def each(work, items):
    turns = asyncio.Semaphore(AT_ONCE)

    async def one(item):
        async with turns:
            return await work(item)

    return await asyncio.gather(*map(one, items))


def row(name, questions, sessions, calls):
    def right(attempts):
        return [q.gold.matches(a.outcome.items) for q, a in zip(questions, attempts, strict=True)]

    before, after = right(s.attempts[0] for s in sessions), right(s.final for s in sessions)
    gained = sum(now > was for was, now in zip(before, after, strict=True))
    lost = sum(now < was for was, now in zip(before, after, strict=True))
    ran = sum(session.final.outcome.ran for session in sessions) / len(sessions)
    interval = binomtest(sum(after), len(after)).proportion_ci(method="wilson")
    accuracy = f"{sum(after) / len(after):.1%} ({interval.low:.1%} to {interval.high:.1%})"
    chance = f"{binomtest(gained, gained + lost).pvalue:.2g}" if gained + lost else ""
    return f"| {name} | {ran:.1%} | {accuracy} | {gained} | {lost} | {chance} | {calls} |"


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
    model = load_model(options.model)
    # This model opens with its code, so nothing is lost by stopping at the closing fence.
    analyst = Analyst(model, Limits(), options.max_tokens, stop=("\n```",))
    questions = dataset.questions
    starts = run_sync(
        each(lambda q: analyst.start(dataset.table(q.table_path), q.question), questions)
    )
    print("| Repair | Executes | Accuracy (95%) | Mended | Broken | p | Further calls |")
    print("| --- " * 7 + "|")
    print(row("none", questions, starts, 0), flush=True)
    for name in options.selectors:
        selector, calls = load_selector(name), model.usage.calls + model.cache_hits
        ends = run_sync(each(lambda s, selector=selector: analyst.repair(s, selector), starts))
        print(row(name, questions, ends, model.usage.calls + model.cache_hits - calls), flush=True)


if __name__ == "__main__":
    main()
