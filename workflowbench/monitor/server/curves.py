"""A job's evaluations and watched metrics, thinned for drawing."""

import itertools
import math
from pathlib import Path

from sqlmodel import Session

from workflowbench.monitor.metrics import MAX_STEP, WATCHED, JsonValue, Row, settle
from workflowbench.monitor.server import following, rows
from workflowbench.monitor.server.tables import Job
from workflowbench.runs.lines import json_number

Point = tuple[int, float]

_EVALUATIONS = ("eval/success", "eval/reward", "eval/success_rate", "eval/mean_reward")
_BUCKETS = 300
_MOST_ROWS_READ = 20_000


def curves_of(session: Session, root: Path, job: Job) -> dict[str, list[list[int | JsonValue]]]:
    """The stored rows, and those that the log has gained since; nothing is stored."""
    reading = following.read_update(root, job).reading
    end = MAX_STEP if reading.undoes_from is None else reading.undoes_from - 1
    stride, latest = job.rows // _MOST_ROWS_READ + 1, job.rows - _MOST_ROWS_READ // 10
    old = (
        Row(step, rows.decode(text))
        for index, (step, text) in enumerate(rows.stored(session, job, end=end))
        if index % stride == 0 or index >= latest or '"eval/' in text
    )
    every = settle(itertools.chain(old, reading.rows))
    curves = {}
    for name in (*_EVALUATIONS, *WATCHED):
        if points := [(step, got) for step, row in every if (got := row.get(name)) is not None]:
            curves[name] = [[step, json_number(got)] for step, got in _thinned(points)]
    return curves


def _thinned(points: list[Point]) -> list[Point]:
    """Each bucket keeps its extremes and a non-finite value, so that no spike is smoothed away."""
    size = math.ceil(len(points) / _BUCKETS)
    kept = dict([points[0], points[-1]])
    for start in range(0, len(points), size):
        bucket = points[start : start + size]
        finite = sorted((p for p in bucket if math.isfinite(p[1])), key=lambda point: point[1])
        broken = [point for point in bucket if not math.isfinite(point[1])]
        kept.update(finite[:1] + finite[-1:] + broken[:1])
    return sorted(kept.items())
