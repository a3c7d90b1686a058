import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from tests.monitor.samples import ServerProcess
from workflowbench.monitor.server.app import create_app
from workflowbench.monitor.server.database import open_database
from workflowbench.monitor.server.service import Monitor


@pytest.fixture(scope="session")
def postgres_socket():
    """A private PostgreSQL server, reached through a socket in its own folder."""
    pytest.importorskip("psycopg")
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=""
    )
    if not found:
        pytest.skip("PostgreSQL is not installed")
    programs, user = Path(found).resolve().parent, "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:  # it refuses to run as root
            shutil.chown(folder, user)
        options = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL}
        make = [
            programs / "initdb",
            "-D",
            "data",
            "-U",
            "tester",
            "-E",
            "UTF8",
            "-A",
            "trust",
            "-N",
        ]
        subprocess.run(make, check=True, **options)
        start = [programs / "postgres", "-D", "data", "-k", folder, "-h", ""]
        with subprocess.Popen(start, stderr=subprocess.PIPE, text=True, **options) as server:
            try:
                assert any("ready to accept" in line for line in server.stderr)
                server.stderr.close()
                yield folder
            finally:
                server.send_signal(signal.SIGQUIT)


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def location(request):
    """What --database would be given, for an empty database of each kind."""
    if request.param == "sqlite":
        return None
    import psycopg

    folder = request.getfixturevalue("postgres_socket")
    with psycopg.connect(host=folder, user="tester", dbname="postgres", autocommit=True) as admin:
        admin.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    return f"postgresql://tester@/postgres?host={folder}"


@pytest.fixture
def root(tmp_path):
    (tmp_path / "runs").mkdir()
    return (tmp_path / "runs").resolve()


@pytest.fixture
def monitor(root, location):
    database = open_database(root, location)
    yield Monitor(root, database, {})
    database.close()


@pytest.fixture
def client(monitor):
    with TestClient(create_app(monitor), "http://localhost/api/monitoring") as opened:
        yield opened


@pytest.fixture
def serve(root):
    """Starts `workflowbench serve` on the runs folder, with further options."""
    started = []

    def start(*options):
        started.append(ServerProcess(root, *options))
        return started[-1]

    yield start
    for server in started:
        server.kill()
