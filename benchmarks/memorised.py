"""How much a table memorised from `train` lifts an agent, on `standard` and on `reworded`.

    python benchmarks/memorised.py [AGENT] [--trials 4] [--suite standard --suite reworded]

A table says which of the tools that give one artifact the request means. The agent is told so
through their relevance, and is otherwise unchanged. Each flawed-plan episode is played with and
without the table, with the same plan and the same faults. The intervals are 95%, over tasks.
"""

import argparse
import functools
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from workflowbench import load_suite
from workflowbench.agents.registry import resolve_agent
from workflowbench.evaluation.analysis.intervals import Groups, difference, rate
from workflowbench.evaluation.run.play import play
from workflowbench.evaluation.suite import episode_keys_for
from workflowbench.simulator.kernel.stepping import TASK
from workflowbench.simulator.tasks.packed_tasks import fault_shares, pack_tasks
from workflowbench.tools.retrieval.index import SpellingIndex
from workflowbench.workflows.flaw_registry import BUILTIN_FLAWS, conditions_for
from workflowbench.workflows.source import TaskSource, load_tasks

# Relevance in thousandths, for a tool that is recalled as right and for its look-alikes.
RIGHT, WRONG = 750, 400
FOR_RELIABILITY = 200  # of two alternatives, the one remembered as more reliable comes first
NEAR = 0.5  # the least similarity in spelling at which a phrase counts as one seen before
EPISODES_AT_ONCE = 4096


class PhraseTable:
    """The capability that each training phrase asked for, and each tool's reliability.

    A phrase that it has not seen is taken for the nearest in spelling, if that reaches `near`.
    """

    def __init__(self, tasks, near=None):
        self.reliability = {tool.name: tool.reliability for task in tasks for tool in task.toolbox}
        self.capability = {
            clause: tool.capability
            for task in tasks
            for tool in (task.tool(step.tool) for step in task.plan.steps)
            for clause in task.clauses
            if clause in tool.requests
        }
        self.near, self.phrases, self.spelling = near, list(self.capability), SpellingIndex()
        self.spelling.add(self.phrases)
        self.recall = functools.cache(self._recall)

    def _recall(self, clause):
        if clause in self.capability or self.near is None:
            return self.capability.get(clause)
        scores = self.spelling.scores(clause, range(len(self.phrases)))
        return self.capability[self.phrases[scores.argmax()]] if scores.max() >= self.near else None

    def relevance(self, task):
        asked = set(map(self.recall, task.clauses))
        settled = {tool.gives for tool in task.toolbox if tool.capability in asked}
        for tool, own in zip(task.toolbox, task.relevance, strict=True):
            if tool.capability in asked:
                yield RIGHT + round(FOR_RELIABILITY * (self.reliability.get(tool.name, 0.9) - 0.9))
            else:
                yield min(own, WRONG) if tool.gives in settled else own


class NumberTable:
    """Whether a tool was right in training, by its relevance, reliability and kinds of fault.

    It reads no text. These numbers recur with a tool and a phrase, so they can stand for both.
    """

    def __init__(self, tasks):
        self.votes = defaultdict(Counter)
        for task in tasks:
            made = {step.gives for step in task.plan.steps}
            for tool, relevance in zip(task.toolbox, task.relevance, strict=True):
                if tool.gives in made:
                    self.votes[self.key(tool, relevance)][tool.capability in task.stages] += 1

    @staticmethod
    def key(tool, relevance):
        return relevance, tool.side_effect, *fault_shares(tool)

    def relevance(self, task):
        kinds = Counter(tool.gives for tool in task.toolbox)
        for tool, own in zip(task.toolbox, task.relevance, strict=True):
            votes = self.votes.get(self.key(tool, own)) if kinds[tool.gives] > 1 else None
            if not votes or votes[True] == votes[False]:
                yield own
            else:
                yield RIGHT if votes[True] > votes[False] else min(own, WRONG)


def tables_from(tasks):
    return {
        "phrases": PhraseTable(tasks),
        "near phrases": PhraseTable(tasks, NEAR),
        "numbers": NumberTable(tasks),
    }


def outcomes(agent, suite, tasks):
    """Whether the agent wins each of the suite's flawed-plan episodes on these tasks."""
    conditions = conditions_for(BUILTIN_FLAWS, suite.severities)
    packed = pack_tasks(tasks, conditions, suite.toolbox_size).under(suite.settings())
    keys = episode_keys_for(packed, suite.trials, seed=0)
    batches = np.array_split(keys, -(-len(keys) // EPISODES_AT_ONCE))
    won = np.concatenate([play(agent, packed, batch).worlds["success"] for batch in batches])
    labels = packed.labels[keys[:, TASK]]
    domains = np.where(labels["unseen_domain"], "unseen", "seen")
    return pd.DataFrame({"task": labels["id"], "domains": domains, "won": won.astype(float)})


def lifts(agent, suite, tables):
    """A row for each table and kind of domain: success alone, and the lift with its interval."""
    tasks = load_tasks(suite.source())
    episodes, rows = outcomes(agent, suite, tasks), []
    for name, table in tables.items():
        told = [replace(task, relevance=tuple(table.relevance(task))) for task in tasks]
        # A task of which the table recalls nothing is the same task, so it is not played again.
        changed = [new for new, old in zip(told, tasks, strict=True) if new != old]
        is_changed = episodes["task"].isin([task.id for task in changed])
        paired = episodes.assign(lift=0.0)
        if changed:
            with_table = outcomes(agent, suite, changed)["won"].to_numpy()
            paired.loc[is_changed, "lift"] = with_table - episodes["won"][is_changed]
        paired = pd.concat([paired, paired.assign(domains="all")])
        groups = Groups.of(paired, ["domains"])
        found = difference(groups, paired["lift"])
        recalled = paired[pd.concat([is_changed] * 2).to_numpy()].groupby("domains")["task"]
        rows.append(
            found.assign(
                table=name,
                alone=rate(groups, paired["won"])["mean"],
                recalled=found["domains"].map(recalled.nunique()).fillna(0).astype(int),
            )
        )
    return pd.concat(rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agent", nargs="?", default="ppo", help="a discrete agent, as for `bench`")
    parser.add_argument("--suite", action="append", help="by default standard and reworded")
    parser.add_argument("--trials", type=int)
    arguments = parser.parse_args()
    agent = resolve_agent(arguments.agent).agent
    suites = arguments.suite or ["standard", "reworded"]
    suites = [load_suite(name, trials=arguments.trials) for name in suites]
    tables = tables_from(load_tasks(TaskSource("train")))
    print(f"| Suite | Table | Domains | Tasks recalled | `{arguments.agent}` alone | Lift |")
    print("| --- " * 6 + "|")
    for suite in suites:
        for row in lifts(agent, suite, tables).itertuples():
            print(
                f"| `{suite.name}` | {row.table} | {row.domains} | {row.recalled} of {row.tasks} | "
                f"{100 * row.alone:.1f} | "
                f"{100 * row.mean:+.1f} [{100 * row.low:+.1f}, {100 * row.high:+.1f}] |",
                flush=True,
            )


if __name__ == "__main__":
    main()
