"""What the planners achieve: three seeds of the matcher and of the policy, tuned on validation.

    python -m benchmarks.planning [FIGURE]... [--out results/planning] [--seeds 3]
    python -m benchmarks.planning public --checkout PATH

Whatever a figure needs is trained first, and kept in OUT. The shipped weights are those of seed 0.
Intervals are 95%, over tasks and seeds.
"""

import functools
import json
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from benchmarks.arguments import study_arguments
from benchmarks.learning import cost, estimate
from benchmarks.planning.calibrate import calibrate, validation_requests
from benchmarks.planning.judging import has_right_steps, verdict
from benchmarks.planning.labelled import read_split
from benchmarks.planning.train_matcher import train_network
from benchmarks.public_tools import DATA, SETS
from workflowbench import WorkflowBenchError, generate_workflow, load_catalog, score_planner, train
from workflowbench.envs.plan import score_workflow
from workflowbench.planning.matcher import (
    Calibration,
    Matcher,
    load_matcher,
    write_matcher,
)
from workflowbench.tools.formats.loading import builtin_catalog
from workflowbench.tools.retrieval.index import ToolIndex
from workflowbench.workflows.generator import UNSEEN_DOMAINS
from workflowbench.workflows.source import TaskSource, load_tasks, survey_source

SUITES = {"standard": "test", "reworded": "reworded"}


@dataclass(frozen=True)
class Study:
    out: Path
    seeds: range
    checkout: Path | None

    def matchers(self):
        return [self._matcher(seed) for seed in self.seeds]

    def _matcher(self, seed):
        path = self.out / f"matcher-{seed}.safetensors"
        network = self.out / f"network-{seed}.safetensors"
        if not network.exists():
            blank = Calibration(seed=seed, plan_weights={}, confidence_weights={}, min_confidence=0)
            self.out.mkdir(parents=True, exist_ok=True)
            write_matcher(network, train_network(seed), blank)
        if not path.exists():
            matcher = Matcher(network)
            calibrate(matcher, seed, validation_requests(matcher))
            write_matcher(path, matcher.weights, matcher.calibration)
        return path

    def policies(self):
        """Each is trained on the shipped matcher."""
        return [
            train("planner", self.out / f"policy-{seed}", {"seed": seed, "threads": 1}, resume=True)
            for seed in self.seeds
        ]


def print_scores(name, tables):
    """`tables` has one for each seed, with a row for each task."""
    success = pd.DataFrame([each["success"].to_numpy(float) for each in tables])
    unseen = tables[0]["unseen_domain"].to_numpy()
    node, edge = np.mean([each[["node_f1", "edge_f1"]].mean() for each in tables], axis=0)
    print(
        f"  {name:10} {estimate(success)}   seen {estimate(success.loc[:, ~unseen])}   "
        f"unseen {estimate(success.loc[:, unseen])}   node F1 {node:.2f}   edge F1 {edge:.2f}"
    )


def tasks(study):
    """Executed success, when a planner is handed a task's clauses, given artifacts and values."""
    planners = {name: [name] for name in ("top-k", "forward", "backward", "cosine")}
    planners |= {"trained": study.policies(), "search": study.matchers()}
    for suite, split in SUITES.items():
        print(suite)
        for name, seeds in planners.items():
            print_scores(name, [score_planner(each, split).tasks for each in seeds])
    print(f"the policy: {cost(planners['trained'])}")


def texts(study):
    """The same from each task's text alone, with no plan declined."""

    def row(task, matcher):
        try:
            plan = generate_workflow(request=task.request, planner=matcher, min_confidence=0)
        except WorkflowBenchError:
            return {
                "success": False,
                "node_f1": 0,
                "edge_f1": 0,
                "unseen_domain": task.unseen_domain,
            }
        found = score_workflow(task, plan)
        return found | {"success": found["is_success"], "unseen_domain": task.unseen_domain}

    for suite, split in SUITES.items():
        own = load_tasks(TaskSource(split))
        print_scores(
            suite, [pd.DataFrame([row(t, each) for t in own]) for each in study.matchers()]
        )


def free(study):
    """The freely worded requests of `test`."""
    requests, tables = read_split("test")["builtin"], []
    for matcher in study.matchers():
        generate_workflow(request="Warm up with ten orders", planner=matcher, min_confidence=0)
        rows = []
        for request in requests:
            start, steps = time.process_time(), False
            try:
                plan = generate_workflow(request=request.text, planner=matcher)
                judged = verdict(request, plan)
                steps = has_right_steps(request, [request.catalog[s.tool] for s in plan.steps])
            except WorkflowBenchError:
                judged, steps = ("declined", False) if request.is_doable else ("right", True)
            rows.append({"verdict": judged, "steps": steps, "seconds": time.process_time() - start})
        tables.append(pd.DataFrame(rows))
    verdicts = pd.DataFrame([each["verdict"] for each in tables])
    doable = np.array([request.is_doable for request in requests])
    unseen_capabilities = {t.capability for t in builtin_catalog() if t.domain in UNSEEN_DOMAINS}
    unseen = np.array(
        [
            any(each & unseen_capabilities for sets in r.meanings("clause") for each in sets)
            for r in requests
        ]
    )
    parts = {"all": doable | ~doable, "doable": doable, "impossible": ~doable}
    parts |= {"doable, seen": doable & ~unseen, "doable, unseen": doable & unseen}
    for name, chosen in parts.items():
        own = verdicts.loc[:, chosen]
        shares = (f"{each} {estimate((own == each) * 1.0)}" for each in np.unique(verdicts))
        print(f"{name} ({chosen.sum()}): {'   '.join(shares)}")
    for seed, own in enumerate(tables):
        declined = (own["verdict"][~doable] == "right").sum()
        print(
            f"seed {seed}: {own['verdict'].value_counts().to_dict()}, {declined} rightly declined"
        )
    print(f"right but for values: {estimate(pd.DataFrame([t['steps'] * 1.0 for t in tables]))}")
    seconds = pd.concat(tables)["seconds"]
    print(f"a plan takes {seconds.median():.2f} s, and at most {seconds.max():.2f}")


# Run in the other checkout, which has only what it had then.
_RELEASE = """
import json, sys
from workflowbench import WorkflowBenchError, generate_workflow, load_catalog
catalog = load_catalog(sys.argv[1]).catalog
for request in json.load(sys.stdin):
    try:
        plan = generate_workflow(request=request, catalog=catalog)
        print(json.dumps([[step.tool for step in plan.steps], plan.dependencies()]))
    except WorkflowBenchError:
        print("[[], []]")
"""


def graph(tools, dependencies):
    pairs = {(tools[at], tool) for tool, fed in zip(tools, dependencies, strict=True) for at in fed}
    return set(tools), pairs


def public(study):
    """Node and edge F1 against the reference calls of NESTFUL's and RestBench's own requests."""
    for name in ("NESTFUL", "RestBench"):
        path, file = (DATA / SETS[name][option] for option in ("--catalog", "--tasks"))
        catalog = load_catalog(path).catalog
        _, survey = survey_source(TaskSource("test", catalog=path, tasks=file))
        requests = [sketch.request for sketch in survey.sketches]
        wanted = [
            graph(
                [call.tool.name for call in sketch.calls],
                [[at for at in call.sources if isinstance(at, int)] for call in sketch.calls],
            )
            for sketch in survey.sketches
        ]
        print(f"{name}: {len(requests)} requests, {len(catalog)} tools")
        show = functools.partial(print_f1, wanted)
        index = ToolIndex(catalog)
        for k in (1, 2, 3, 5):
            found = [[match.tool for match in index.search(text, k)] for text in requests]
            show(f"top {k}", [[wired(tools) for tools in found]])
        if study.checkout:
            printed = subprocess.run(
                [sys.executable, "-c", _RELEASE, str(path)],
                input=json.dumps(requests),
                cwd=study.checkout,
                text=True,
                stdout=subprocess.PIPE,
                check=True,
            ).stdout
            show(study.checkout.name, [[graph(*json.loads(x)) for x in printed.splitlines()]])
        best, offered = [], []
        for matcher in study.matchers():
            least = load_matcher(matcher).calibration.min_confidence
            plans = [best_plan(text, catalog, matcher) for text in requests]
            best.append([own for own, _ in plans])
            offered.append([own if sure >= least else graph([], []) for own, sure in plans])
        show("search, never declining", best)
        show("search", offered)


def best_plan(request, catalog, matcher):
    try:
        plan = generate_workflow(
            request=request, catalog=catalog, planner=matcher, min_confidence=0
        )
    except WorkflowBenchError:
        return graph([], []), 0
    return graph([step.tool for step in plan.steps], plan.dependencies()), plan.confidence


def wired(tools):
    pairs = {(a.name, b.name) for a in tools for b in tools if a is not b and a.gives in b.needs}
    return {tool.name for tool in tools}, pairs


def print_f1(wanted, label, seeds):
    """The mean over requests. A request that gets no plan scores 0."""

    def f1(found, right):
        return 2 * len(found & right) / (len(found) + len(right))

    nodes, edges = (
        pd.DataFrame(
            [
                [f1(a[part], b[part]) for a, b in zip(own, wanted, strict=True) if b[part]]
                for own in seeds
            ]
        )
        for part in (0, 1)
    )
    none = np.mean([not own[0] for plans in seeds for own in plans])
    print(f"  {label:24} nodes {estimate(nodes)}   edges {estimate(edges)}   no plan {none:.0%}")


FIGURES = {each.__name__: each for each in (tasks, texts, free, public)}

if __name__ == "__main__":
    arguments = study_arguments(
        __doc__, FIGURES, "results/planning", choices=["matchers", "policies"]
    )
    torch.set_num_threads(1)
    chosen = Study(arguments.out, range(arguments.seeds), arguments.checkout)
    if arguments.train:
        getattr(chosen, arguments.train)()
    for figure in arguments.figures:
        FIGURES[figure](chosen)
