"""The search from top to bottom: pick a parent, change it, score the child; test the best."""

import dataclasses
import math
import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from workflowbench.documents import validate
from workflowbench.errors import WorkflowBenchError
from workflowbench.evaluation.analysis.intervals import Groups, rate
from workflowbench.llm import Model, ProviderError, SpendingCap, SpendingCapReached, Usage
from workflowbench.llm.ledger import Ledger
from workflowbench.programs import Problem, Program, ProgramResult, ProgramRunner, example_program
from workflowbench.runs.folder import note_changes, open_run
from workflowbench.runs.manifest import MANIFEST_FILE, Manifest, read_manifest, write_manifest
from workflowbench.storage import json_digest
from workflowbench.training.search import tree
from workflowbench.training.search.outcome import SearchResult, write_best_and_plot
from workflowbench.training.search.proposals import fault_in, propose
from workflowbench.training.search.tree import Node, ProgramScore, Records
from workflowbench.training.settings import ConfigSection
from workflowbench.training.tasks.programs import split_problems

_MOST_LOST = 0.1
_FAILURES_KEPT = 3
_QUOTED = 500
_Episodes = list[tuple[Problem, ProgramResult]]


class SearchSettings(ConfigSection):
    """The settings of a search. A resumed search keeps those that are not given again.

    Attributes:
        rounds: The maximum number of proposals.
        patience: The search ends after this many rounds in a row with no new best.
        seed: Seeds the choice of parents and the proposals.
        test_share: The share of each domain kept for the test, unless test problems are given.
        limit: The maximum number of validation problems.
        test_limit: The maximum number of test problems.
        concurrency: How many problems run at once.
        proposal_tokens: The token limit of a proposal. By default the optimizer's own limit, and
            at least 4,096.
    """

    rounds: int = Field(default=20, ge=0)
    patience: int = Field(default=5, ge=1)
    seed: int = Field(default=0, ge=0)
    test_share: float = Field(default=0.5, gt=0, lt=1)
    limit: int | None = Field(default=None, ge=1)
    test_limit: int | None = Field(default=None, ge=1)
    concurrency: int = Field(default=32, ge=1)
    proposal_tokens: int | None = Field(default=None, ge=1)


def search_programs(
    runner: ProgramRunner,
    optimizer: Model,
    problems: Sequence[Problem],
    out: str | os.PathLike[str],
    *,
    starts: Sequence[Program] = (),
    test_problems: Sequence[Problem] | None = None,
    settings: SearchSettings | None = None,
    cap: SpendingCap | None = None,
    resume: bool = False,
    on_node: Callable[[Node], object] = lambda _: None,
    options: Mapping[str, Any] | None = None,
) -> SearchResult:
    """Search for a better workflow program, one change at a time, and test the best.

    If the cap is reached or a model stops answering, the folder keeps every scored program, and a
    WorkflowBenchError says so.

    Args:
        runner: Runs and grades the programs.
        optimizer: The model that proposes the changes.
        problems: The problems to score programs on.
        out: The search's folder.
        starts: The first programs; by default, the example `direct`.
        test_problems: The problems for the final test; by default, a share of `problems`.
        settings: The rounds, the seed and the limits.
        cap: The spending cap that the models were loaded with. An infinite cap removes a
            stored one.
        resume: Whether to resume the search in `out`. Its cap and settings apply unless given.
        on_node: Called with each program once it is scored.
        options: Command-line options to store in the manifest, for resuming.

    Returns:
        The best program, its test score, and all that was tried.
    """
    folder, settings = Path(out), settings or SearchSettings()
    grading = {"judge": runner.grader.judge, "extractor": runner.grader.extractor}
    scorers = {"model": runner.model} | {role: each for role, each in grading.items() if each}
    roles = scorers | {"optimizer": optimizer}
    if resume and (folder / MANIFEST_FILE).exists():
        stored = read_manifest(folder, "search")
        earlier = stored.search_details.get("settings", {})
        kept = {key: earlier[key] for key in SearchSettings.model_fields if key in earlier}
        given = settings.model_dump(exclude_unset=True)
        settings = validate(SearchSettings, kept | given, MANIFEST_FILE)
        runner.model.resume_sampling(stored.config.get("sampling", {}))
        if cap is None and earlier.get("max_cost") is not None:
            cap = SpendingCap(earlier["max_cost"])
            for model in roles.values():
                model.set_cap(cap)
    starts = starts or [example_program("direct")]
    validation, test = split_problems(problems, test_problems, settings.test_share)
    if not (validation and test):
        raise WorkflowBenchError(
            "a search needs different problems for validation and for the test, and has "
            f"{len(validation)} and {len(test)}"
        )
    validation, test = validation[: settings.limit], test[: settings.test_limit]
    domains: list[str] = sorted({problem.domain for problem in validation + test})
    for number, start in enumerate(starts, start=1):
        if fault := fault_in(start, domains):
            raise WorkflowBenchError(f"starting program {number} cannot be used: {fault}")
    config = {
        "seed": settings.seed,
        "starts": json_digest([vars(start) for start in starts], sort_keys=True),
        "limits": vars(runner.grader.execution.limits),
        "sampling": runner.model.settings.sampling.model_dump(),
    } | {role: model.name for role, model in scorers.items()}
    rows = [[problem.to_row() for problem in side] for side in (validation, test)]
    wanted = Manifest(kind="search", config=config, suite_hash=json_digest(rows, sort_keys=True))
    meters = {model: model.spending for model in roles.values()}
    if not (folder / MANIFEST_FILE).exists():  # else the cap has yet to learn what was spent
        for model in meters:
            model.probe()
    with open_run(folder, wanted, resume=resume) as manifest:
        records, ledger = Records(folder), Ledger(folder, manifest, roles, since=meters)
        if cap is not None:
            cap.spent += ledger.spent_before
        chosen = settings.model_dump() | {
            "optimizer": optimizer.name,
            "max_cost": None if cap is None or math.isinf(cap.limit) else cap.limit,
        }
        earlier = manifest.search_details.get("settings", chosen)
        note_changes(folder, manifest, len(records.nodes), earlier, chosen)
        details = manifest.search_details
        details |= {
            "settings": chosen,
            "options": dict(options or details.get("options", {})),
            "models": {role: model.describe() for role, model in roles.items()},
            "validation_problems": [problem.id for problem in validation],
            "test_problems": [problem.id for problem in test],
        }
        write_manifest(folder, manifest)  # or a kill would lose the settings
        search = _Search(runner, optimizer, records, ledger, settings, validation, on_node)
        try:
            for start in starts[len(records.nodes) :]:
                search.add(Node(len(records.nodes), None, "(a starting program)", start))
            while not (ending := search.ending()):
                search.add(search.child(domains))
            best, _ = tree.ranked(records.nodes)[0]
            if best.id not in records.tests:
                records.add_test(best, score_of(search.run(best.program, test)))
        except (ProviderError, SpendingCapReached) as error:
            manifest.status, manifest.search_details["reason"] = "stopped", str(error)
            raise WorkflowBenchError(
                f"the search stopped: {error}; {folder} holds the {len(records.nodes)} programs "
                "tried so far, and --resume continues"
            ) from error
        finally:
            ledger.save()
            write_best_and_plot(folder, records.nodes)
        manifest.search_details.update({"reason": ending, "best": best.id})
    tests, usage = records.tests, ledger.total().paid
    return SearchResult(folder, best, tests[best.id], records.nodes, ending, usage, len(tests))


@dataclasses.dataclass(frozen=True)
class _Search:
    """Each round is seeded by the run's seed and its number, so a resume changes nothing."""

    runner: ProgramRunner
    optimizer: Model
    records: Records
    ledger: Ledger
    settings: SearchSettings
    validation: Sequence[Problem]
    on_node: Callable[[Node], object]

    def ending(self) -> str:
        nodes, settings = self.records.nodes, self.settings
        if tree.rounds_without_gain(nodes) >= settings.patience:
            return f"{settings.patience} rounds brought no gain"
        done = sum(node.parent is not None for node in nodes) >= settings.rounds
        return f"its {settings.rounds} rounds are done" if done else ""

    def child(self, domains: Sequence[str]) -> Node:
        nodes, random = self.records.nodes, self._random()
        candidates, probabilities = tree.parent_probabilities(nodes)
        parent = candidates[int(random.choice(len(candidates), p=probabilities))]
        sample = int(random.integers(2**24))
        node = propose(
            self.optimizer, nodes, parent, domains, self.settings.proposal_tokens, sample
        )
        self.ledger.save()
        return node

    def add(self, node: Node) -> None:
        if not node.fault:
            episodes = self.run(node.program, self.validation)
            failures = tuple(map(self.runner.model.mask, failures_in(episodes, self._random())))
            node = dataclasses.replace(node, score=score_of(episodes), failures=failures)
        self.records.add(node)
        self.on_node(node)

    def run(self, program: Program, problems: Sequence[Problem]) -> _Episodes:
        """Return the episodes that could be scored. An unscored episode is retried once.

        A few may stay unscored, so that a problem that a provider refuses cannot block the search.
        """
        run = partial(
            self.runner.run_all,
            concurrency=self.settings.concurrency,
            on_result=lambda _: self.ledger.save(),
        )
        episodes = list(zip(problems, run(program, problems), strict=True))
        again = [problem for problem, result in episodes if result.reward is None]
        retried = list(zip(again, run(program, again), strict=True))
        lost = [result.error for _, result in retried if result.reward is None]
        if len(lost) > _MOST_LOST * len(problems):
            raise ProviderError(
                f"{len(lost)} of {len(problems)} problems went unscored ({lost[0]})"
            )
        return [pair for pair in episodes + retried if pair[1].reward is not None]

    def _random(self) -> np.random.Generator:
        return np.random.default_rng([self.settings.seed, len(self.records.nodes)])


def score_of(episodes: _Episodes) -> ProgramScore:
    count = len(episodes)
    rows = pd.DataFrame({"task": range(count), "all": 0})
    rewards = pd.Series([result.reward for _, result in episodes], dtype=float)
    reward = rate(Groups.of(rows, ["all"]), rewards).iloc[0]
    usage = sum((result.usage for _, result in episodes), Usage())
    return ProgramScore(
        reward=float(rewards.mean()),
        accuracy=sum(result.correct for _, result in episodes) / count,
        tokens=usage.tokens / count,
        cost=None if usage.cost is None else usage.cost / count,
        problems=count,
        reward_interval=(float(reward["low"]), float(reward["high"])),
        cut_off=sum(result.cut_off for _, result in episodes),
    )


def failures_in(episodes: _Episodes, random: np.random.Generator) -> list[str]:
    wrong = [pair for pair in episodes if not pair[1].correct]
    return [_described(*wrong[index]) for index in random.permutation(len(wrong))[:_FAILURES_KEPT]]


def _described(problem: Problem, result: ProgramResult) -> str:
    lines = [f"Problem: {_ends(problem.text)}"]
    lines += [f"Error: {_ends(result.error)}" if result.error else f"Got: {_ends(result.answer)}"]
    if problem.domain != "code":
        lines += [f"Right answer: {_ends(problem.answers[0])}"]
    return "\n".join(lines)


def _ends(text: str | None) -> str:
    """A question follows its passage, and an answer its reasoning, so the middle is what goes."""
    text, half = (text or "").strip(), _QUOTED // 2
    return text if len(text) <= _QUOTED else f"{text[:half]} [...] {text[-half:]}"
