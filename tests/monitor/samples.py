"""Runs and servers for the monitor's tests and benchmarks."""

import contextlib
import http.server
import itertools
import json
import socketserver
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2

from workflowbench.runs.lines import append_metrics
from workflowbench.runs.manifest import Manifest, write_manifest

COMMAND = [sys.executable, "-c", "import sys, workflowbench.cli as cli; sys.exit(cli.main())"]


class ServerProcess:
    """`workflowbench serve` on a free port."""

    def __init__(self, root, *options):
        arguments = ["serve", "--runs", root, "--port", "0", *options]
        self.process = subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE, text=True)
        self.url = self.process.stdout.readline().split()[-1]
        self.api = httpx2.Client(
            base_url=f"{self.url}/api/monitoring", timeout=600, trust_env=False
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()
        self.api.close()


def write_run(folder, rewards=(), status="running", **config):
    """A training folder with one row for each reward, from step 1."""
    write_manifest(folder, Manifest(kind="training", status=status, config=config, packages={}))
    (folder / "metrics.jsonl").touch()
    for step, reward in enumerate(rewards, start=1):
        append_metrics(folder, step, {"rollout/reward": reward})
    return folder


def post_job(client, job_id, rows=(), **fields):
    """Register a job, and post one row for each mapping, from step 1."""
    assert client.post("/jobs", json={"job_id": job_id, **fields}).status_code == 201
    post_rows(client, job_id, rows)


def post_rows(client, job_id, rows, start=1, **fields):
    numbered = [{"step": step, **row} for step, row in enumerate(rows, start)]
    reply = client.post(f"/{job_id}/metrics", json={"rows": numbered, **fields})
    assert reply.status_code == 200, reply.text
    return reply.json()


def acknowledged_and_lost(root, kills, *options):
    """Kill the server while three clients post to it, again and again, then count their rows."""
    acknowledged = {name: set() for name in "abc"}
    for kill in range(kills):
        server, replies = ServerProcess(root, *options), threading.Semaphore(0)
        with ThreadPoolExecutor() as pool:
            for name, steps in acknowledged.items():
                pool.submit(_post_until_cut_off, server, name, steps, replies)
            busy = all(replies.acquire(timeout=60) for _ in range(20 + 3 * kill))
            server.process.kill()
        server.kill()
        assert busy
    lost = 0
    with ServerProcess(root, *options) as server:
        for name, steps in acknowledged.items():
            kept, start = set(), 0
            while start is not None:
                page = server.api.get(f"/{name}/metrics?from_step={start}").json()
                kept |= {row["step"] for row in page["rows"] if row["x"] == row["step"]}
                start = page["next_step"]
            assert server.api.get(f"/jobs/{name}").json()["rows"] == len(kept)
            lost += len(steps - kept)
    return sum(map(len, acknowledged.values())), lost


def _post_until_cut_off(server, job_id, acknowledged, replies):
    server.api.post("/jobs", json={"job_id": job_id})
    for start in itertools.count(len(acknowledged), 100):
        steps = range(start, start + 100)
        post_rows(server.api, job_id, [{"x": step, "reward": 1} for step in steps], start)
        acknowledged.update(steps)
        replies.release()


@contextlib.contextmanager
def listening(handler):
    with socketserver.TCPServer(("127.0.0.1", 0), handler) as server:
        server.received, server.status = [], 200
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


class Hook(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.received.append(
            json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        )
        self.send_response(self.server.status)
        self.send_header("Location", "/moved")
        self.end_headers()
