"""Time the monitoring server on many long jobs, and kill it while it ingests.

    python -m benchmarks.monitor_scale FOLDER [--jobs 1000] [--rows 10000]

FOLDER takes about 5 GB at that size. A second call finds the logs imported, and only measures.
With --copy, twenty logs are imported and the other jobs' rows are copied inside the database.
The curves are synthetic, with all nine watched metrics, and one job in twenty is unwell.
"""

import argparse
import json
import shutil
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from tests.monitor.samples import ServerProcess, acknowledged_and_lost, write_run
from workflowbench.monitor import metrics
from workflowbench.monitor.server.database import Job, open_database
from workflowbench.monitor.server.service import get_job
from workflowbench.runs.lines import append_text

KINDS = 20
REPEATS = 5
NEW_ROWS = 10  # that every job logs between two scans


def lines_of(kind: int, start: int, count: int) -> str:
    random, steps = np.random.default_rng([kind, start]), np.arange(start, start + count)
    levels = {
        metrics.REWARD: 5 - 4 * np.exp(-steps / 2000),
        metrics.SUCCESS: 0.8 - 0.7 * np.exp(-steps / 2000),
        metrics.POLICY_LOSS: -0.01,
        metrics.VALUE_LOSS: 0.5,
        metrics.KL: 0.01 if kind else 1.3,
        metrics.KL_REFERENCE: 0.1,
        metrics.ENTROPY: 1.5,
        metrics.GRAD_NORM: 0.4,
        metrics.TIED_GROUPS: 0.2,
    }
    table = np.array([level * random.normal(1, 0.03, count) for level in levels.values()]).T
    rows = (dict(zip(levels, values, strict=True)) for values in table.round(7).tolist())
    return "".join(json.dumps({"step": n} | row) + "\n" for n, row in enumerate(rows, start))


def append_to_all(runs: list[Path], start: int, count: int) -> None:
    texts = [lines_of(kind, start, count) for kind in range(KINDS)]
    for index, run in enumerate(runs):
        append_text(run / "metrics.jsonl", texts[index % KINDS])


def timed(server: ServerProcess, method: str, path: str) -> tuple[float, dict]:
    began = time.perf_counter()
    reply = server.api.request(method, path, timeout=None).raise_for_status()
    return time.perf_counter() - began, reply.json()


def peak_megabytes(server: ServerProcess) -> float:
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def import_logs(root: Path, runs: list[Path], rows: int) -> None:
    append_to_all([write_run(run) for run in runs], 1, rows)
    with ServerProcess(root, "--scan-seconds", "0") as server:
        server.api.get("/whoami")
        process = psutil.Process(server.process.pid)
        before = sum(process.cpu_times()[:2])
        timed(server, "POST", "/diagnose-all")
        rate = len(runs) * rows / (sum(process.cpu_times()[:2]) - before)
        print(f"import: {rate:,.0f} rows a CPU second, peak {peak_megabytes(server):.0f} MB")


def copy_jobs(root: Path, runs: list[Path]) -> None:
    database = open_database(root, None)
    rows = "INSERT INTO monitor_metric SELECT ?, step, metrics FROM monitor_metric WHERE job = ?"
    for index, run in enumerate(runs[KINDS:]):
        source = runs[index % KINDS]
        shutil.copytree(source, run)
        with database.writing() as session:
            original = get_job(session, source.name)
            names = dict.fromkeys(("job_id", "name", "path"), run.name)
            job = Job(**original.model_dump(exclude={"id", "job_uuid"}) | names)
            session.add(job)
            session.flush()
            session.connection().exec_driver_sql(rows, (job.id, original.id))
    database.close()


def measure(root: Path, runs: list[Path]) -> None:
    jobs = len(runs)
    with ServerProcess(root, "--scan-seconds", "0") as server:
        server.api.get("/whoami")
        scans, healths = [], []
        for _ in range(REPEATS):
            append_to_all(runs, server.api.get("/jobs/job-0").json()["last_step"] + 1, NEW_ROWS)
            healths += [timed(server, "GET", f"/{run.name}/health")[0] for run in runs[::5]]
            seconds, reply = timed(server, "POST", "/diagnose-all")
            assert reply["scanned_jobs"] == jobs
            scans.append(seconds)
        stored = sum(job["rows"] for job in server.api.get("/jobs?limit=10000").json()["jobs"])
        print(f"{jobs} running jobs, {stored:,} rows, {reply['total_anomalies']} anomalies")
        print(f"diagnose-all: median {statistics.median(scans):.2f} s, worst {max(scans):.2f} s")
        median, high, worst = np.percentile(healths, [50, 99, 100]) * 1000
        print(f"health: median {median:.1f} ms, 99th percentile {high:.1f}, worst {worst:.1f}")
        print(f"peak memory: {peak_megabytes(server):.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--jobs", type=int, default=1000)
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--kills", type=int, default=10)
    parser.add_argument("--copy", action="store_true")
    parser.add_argument("--prepare-only", action="store_true")
    arguments = parser.parse_args()
    root = arguments.folder / "runs"
    runs = [root / f"job-{index}" for index in range(arguments.jobs)]
    if not root.exists():
        import_logs(root, runs[:KINDS] if arguments.copy else runs, arguments.rows)
        if arguments.copy:
            copy_jobs(root, runs)
    if arguments.prepare_only:
        return
    measure(root, runs)
    if arguments.kills:
        with tempfile.TemporaryDirectory(dir=arguments.folder) as scratch:
            acknowledged, lost = acknowledged_and_lost(Path(scratch), arguments.kills)
        print(f"{arguments.kills} kills: {lost} of {acknowledged:,} acknowledged rows lost")


if __name__ == "__main__":
    main()
