import contextlib
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from fastapi.testclient import TestClient
from sqlmodel import SQLModel

from tests.monitor.samples import post_job, post_rows
from workflowbench.errors import WorkflowBenchError
from workflowbench.monitor.server import database, routes, schemas
from workflowbench.monitor.server.app import create_app
from workflowbench.monitor.server.service import Monitor

NEXT_REVISION = """
import sqlalchemy as sa
from alembic import op
revision, down_revision = "3", "2"
def upgrade():
    op.add_column("monitor_job", sa.Column("note", sa.String))
"""


def differences_from_the_models(opened):
    with opened.engine.connect() as connection:
        options = {"version_table": database.VERSION_TABLE}
        context = MigrationContext.configure(connection, opts=options)
        return compare_metadata(context, SQLModel.metadata)


def test_a_new_database_has_the_schema_that_the_code_uses(monitor):
    assert differences_from_the_models(monitor.database) == []


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_the_migrations_lead_to_the_schema_that_the_code_uses(root, version):
    with serving_stored(version, root) as client:
        assert differences_from_the_models(client.app.state.monitor.database) == []


def test_an_upgrade_keeps_the_data_and_an_older_release_refuses_the_result(
    client, root, location, tmp_path, monkeypatch
):
    post_job(client, "a")
    for revision in database._MIGRATIONS.glob("v*.py"):
        (tmp_path / revision.name).write_text(revision.read_text())
    (tmp_path / "v3.py").write_text(NEXT_REVISION)
    with monkeypatch.context() as newer_release:
        newer_release.setattr(database, "_MIGRATIONS", tmp_path)
        upgraded = database.open_database(root, location)
    with upgraded.reading() as session:
        assert session.exec(sa.text("SELECT job_id, note FROM monitor_job")).all() == [("a", None)]
    upgraded.close()
    with pytest.raises(WorkflowBenchError, match="schema version 3"):
        database.open_database(root, location)


@contextlib.contextmanager
def serving_stored(version, root):
    script = Path(__file__).parents[1] / "stored" / version / "monitor.sql"
    with contextlib.closing(sqlite3.connect(root / database.DEFAULT_FILE)) as connection:
        connection.executescript(script.read_text())
    with contextlib.closing(database.open_database(root, None)) as opened:
        yield TestClient(create_app(Monitor(root, opened)), "http://localhost/api/monitoring")


def test_a_first_version_job_is_judged_from_its_rows_and_takes_more(root):
    with serving_stored("v1", root) as client:
        before = client.get("/old/health").json()["anomalies"]
        assert [(got["anomaly_type"], got["step"]) for got in before] == [("nan_inf", 2)]
        assert client.post("/diagnose-all").json()["results"][0]["anomalies"] == before
        post_rows(client, "old", [{"kl": "nan"}] * 300, start=3)
        assert client.get("/old/health").json()["anomalies"] == before
        assert len(client.get("/old/anomalies").json()) == 1


def test_a_second_version_job_remembers_an_old_collapse(root):
    with serving_stored("v2", root) as client:
        post_rows(client, "old", [{"reward": 1}] * 100, start=301)
        (anomaly,) = client.get("/old/health").json()["anomalies"]
    assert (anomaly["step"], anomaly["severity"]) == (31, "critical")


def test_two_servers_on_one_database_lose_no_row(client, monitor, root, location):
    post_job(client, "a")
    servers = [monitor, Monitor(root, database.open_database(root, location))]

    def post(step):
        posted = schemas.PostedRows(rows=[{"step": step, "reward": 1}])
        routes.post_metrics(servers[step % 2], "test", "a", posted)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(post, range(40)))
    servers[1].database.close()
    assert client.get("/jobs/a").json()["rows"] == 40
    assert [row["step"] for row in client.get("/a/metrics").json()["rows"]] == list(range(40))


def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    (tmp_path / "notes").write_text("notes " * 100)
    with pytest.raises(WorkflowBenchError, match="notes: file is not a database"):
        database.MonitorDatabase(tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "notes " * 100
