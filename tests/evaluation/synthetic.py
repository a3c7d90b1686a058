"""Benchmark folders written directly, so that a test knows every right value."""

import itertools
import random

from workflowbench.evaluation.run.episode import EPISODES_FILE, Episode
from workflowbench.runs.lines import append_lines
from workflowbench.runs.manifest import Manifest, write_manifest

SEVERITIES = ("light", "medium", "severe")


def episode(task="t0", condition="clean", trial=0, success=True, **changes):
    flawed = condition not in ("clean", "no_plan", "generated")
    severity = changes.pop("severity", "light" if flawed else None)
    point = "".join(f"@{name}={value}" for name, value in changes.get("sweep", {}).items())
    usual = {
        "agent": "a",
        "id": "/".join(filter(None, [task, condition, severity, str(trial)])) + point,
        "task_type": "simple_task",
        "difficulty": "easy",
        "domain": "files",
        "unseen_domain": False,
        "stages": 3,
        "progress": float(bool(success)),
        "steps": 4,
        "calls": 3,
        "oracle_calls": 3,
        "actions": [0, 1, 2, 63],
        "faults": [],
        "redraws": 0,
        "edited_step": 1 if flawed else None,
        "edit_drops_check": False,
        "reactions": "ffff",
        "extra_checks": [],
        "planned_checks": [],
    }
    named = {"task": task, "condition": condition, "severity": severity, "trial": trial}
    return Episode(**usual | named | changes, success=success)


def write_run(
    folder, episodes, suite="tiny", suite_hash=None, seed=0, status="finished", **details
):
    episodes = list(episodes)
    agents = list(dict.fromkeys(row.agent for row in episodes))
    manifest = Manifest(
        kind="benchmark",
        status=status,
        config={"suite": {"name": suite}, "agents": agents, "seed": seed},
        suite_hash=suite_hash or suite,
        details={"planned_episodes": len({(row.agent, row.id) for row in episodes})} | details,
    )
    write_manifest(folder, manifest)
    append_lines(folder / EPISODES_FILE, map(vars, episodes))
    return folder


def noisy(chances, tasks=12, flaws=("missing_middle",), trials=2, seed=0, **changes):
    """Each agent wins at its chance, less a tenth for each level of severity."""
    draw = random.Random(seed).random
    cells = [("clean", None), ("no_plan", None), *itertools.product(flaws, SEVERITIES)]
    for (agent, chance), task, (condition, severity), trial in itertools.product(
        chances.items(), range(tasks), cells, range(trials)
    ):
        harm = 0.1 * (SEVERITIES.index(severity) + 1 if severity else 4 * (condition == "no_plan"))
        yield episode(
            f"t{task}",
            condition,
            trial,
            draw() < chance - harm,
            agent=agent,
            severity=severity,
            task_type=("simple_task", "data_pipeline")[task % 2],
            faults=["timeout"] * (task % 3 == 0) + ["crashed"] * (task % 4 == 0),
            **changes,
        )
