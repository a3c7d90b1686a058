"""The server as a process of its own."""

import os
import shutil
import ssl
import subprocess
import sys
import time

import httpx2
import pytest

from tests.monitor.samples import Hook, acknowledged_and_lost, listening, post_job, write_run
from workflowbench.monitor import MonitorSettings, Watcher
from workflowbench.monitor.server import tokens
from workflowbench.monitor.server.database import open_database

pytestmark = pytest.mark.slow

THOROUGH = bool(os.environ.get("THOROUGH_FUZZING"))


def test_a_killed_server_loses_no_acknowledged_row(root, location):
    options = ["--database", location] if location else []
    acknowledged, lost = acknowledged_and_lost(root, 2, *options)
    assert acknowledged >= 4000
    assert lost == 0


def test_the_scan_finds_a_run_stops_it_and_sends_the_alert_unasked(root, serve):
    with listening(Hook) as hook:
        serve("--scan-seconds", "1", "--webhook", f"http://127.0.0.1:{hook.server_address[1]}")
        trainer = Watcher(write_run(root / "a"), MonitorSettings(disabled=["kl_explosion"]))
        trainer.log(1, {"train/kl": 5})
        for _ in range(600):
            if hook.received:
                break
            time.sleep(0.1)
    assert (trainer.poll().status, hook.received[0]["job_status"]) == ("failed", "failed")


def test_tls_with_a_token(root, serve, tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    certificate, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test"
    make += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-keyout", key, "-out", certificate], check=True)
    secret = tokens.create(open_database(root, None), "reader", "viewer")
    server = serve("--tls-cert", certificate, "--tls-key", key)
    reply = httpx2.get(
        f"{server.url}/api/monitoring/whoami",
        headers={"Authorization": f"Bearer {secret}"},
        verify=ssl.create_default_context(cafile=certificate),
        trust_env=False,
        timeout=60,
    )
    assert (reply.url.scheme, reply.json()["role"]) == ("https", "viewer")


def test_schemathesis_finds_no_server_error(root, location, serve, tmp_path):
    pytest.importorskip("schemathesis")
    write_run(root / "folder", [1.0, float("nan")], learning_rate=0.1)
    server = serve(*(["--database", location] if location else []))
    server.api.post("/diagnose-all")
    post_job(server.api, "posted", [{"reward": 1}])
    post_job(server.api, "spare")
    # Made-up ids alone would hardly get past "no such job".
    (tmp_path / "schemathesis.toml").write_text(
        '[dictionaries.ids]\nvalues = ["folder", "posted"]\n'
        '[parameters]\n"path.job_id" = { dictionary = "ids", probability = 0.8 }\n'
        '[[operations]]\ninclude-method = "DELETE"\nparameters = { "path.job_id" = "spare" }\n'
    )
    checks = "not_a_server_error,response_schema_conformance,content_type_conformance"
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"]
    options = ["--checks", checks, "--seed", "1", "--max-examples", "100" if THOROUGH else "10"]
    scope = ["--phases", "coverage,fuzzing" if THOROUGH else "fuzzing"]
    result = subprocess.run(
        [*command, *options, *scope], cwd=tmp_path, capture_output=True, text=True
    )
    print(result.stdout, result.stderr)
    assert result.returncode == 0
    reached = {change["action"] for change in server.api.get("/audit?limit=10000").json()}
    assert reached >= {"change", "diagnose", "sync", "apply_suggestion"}
