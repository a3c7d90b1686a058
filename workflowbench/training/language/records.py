"""samples.jsonl and evaluations.jsonl: every completion of a run, and its held-out scores."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from workflowbench.runs.lines import read_lines
from workflowbench.storage import write_atomically
from workflowbench.training.language.grading import Sample

SAMPLES_FILE = "samples.jsonl"
EVALUATIONS_FILE = "evaluations.jsonl"


def sample_rows(samples: Sequence[Sample], stage: str, step: int) -> list[dict[str, Any]]:
    return [
        {
            "stage": stage,
            "step": step,
            "case": sample.case.id,
            "domain": sample.case.domain,
            "completion": sample.completion,
            "reward": sample.graded.reward,
            "success": sample.graded.success,
            "valid": sample.graded.valid,
            "operators": sample.graded.operators,
            "note": sample.graded.note,
        }
        for sample in samples
    ]


def find_evaluation(run: Path, stage: str, step: int) -> Mapping[str, Any] | None:
    path = run / EVALUATIONS_FILE
    rows = read_lines(path) if path.exists() else ()
    return next((row for row in rows if (row["stage"], row["step"]) == (stage, step)), None)


def drop_unsaved_rows(run: Path, step: int) -> None:
    """Forget what a resumed run will redo: later steps, and an evaluation that did not finish."""
    evaluations = _keep(run / EVALUATIONS_FILE, lambda row: row["step"] <= step)
    finished = {(row["stage"], row["step"]) for row in evaluations}
    _keep(
        run / SAMPLES_FILE,
        lambda row: (
            row["step"] <= step
            if row["stage"] == "rollout"
            else (row["stage"], row["step"]) in finished
        ),
    )


def _keep(path: Path, wanted: Callable[[dict[str, Any]], bool]) -> list[dict[str, Any]]:
    rows = list(read_lines(path)) if path.exists() else []
    kept = list(filter(wanted, rows))
    if len(kept) < len(rows):
        write_atomically(path, "".join(json.dumps(row) + "\n" for row in kept))
    return kept
