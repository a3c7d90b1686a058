from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlmodel import SQLModel

from tests.monitor.samples import post_job
from workflowbench.errors import WorkflowBenchError
from workflowbench.monitor.server import database, schemas
from workflowbench.monitor.server.service import Monitor

SECOND_REVISION = """
import sqlalchemy as sa
from alembic import op
revision, down_revision = "2", "1"
def upgrade():
    op.add_column("monitor_job", sa.Column("note", sa.String))
"""


def test_the_migrations_build_the_schema_that_the_code_uses(monitor):
    with monitor.database.engine.connect() as connection:
        options = {"version_table": database.VERSION_TABLE}
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, SQLModel.metadata) == []


def test_an_upgrade_keeps_the_data_and_an_older_release_refuses_the_result(
    client, root, location, tmp_path, monkeypatch
):
    post_job(client, "a")
    first = database._MIGRATIONS / "v1_first_schema.py"
    (tmp_path / first.name).write_text(first.read_text())
    (tmp_path / "v2.py").write_text(SECOND_REVISION)
    with monkeypatch.context() as newer_release:
        newer_release.setattr(database, "_MIGRATIONS", tmp_path)
        upgraded = database.open_database(root, location)
    with upgraded.reading() as session:
        assert session.exec(sa.text("SELECT job_id, note FROM monitor_job")).all() == [("a", None)]
    upgraded.close()
    with pytest.raises(WorkflowBenchError, match="schema version 2"):
        database.open_database(root, location)


def test_two_servers_on_one_database_lose_no_row(client, monitor, root, location):
    post_job(client, "a")
    servers = [monitor, Monitor(root, database.open_database(root, location))]

    def post(step):
        servers[step % 2].post("a", schemas.PostedRows(rows=[{"step": step, "reward": 1}]), "test")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(post, range(40)))
    servers[1].database.close()
    assert client.get("/jobs/a").json()["rows"] == 40
    assert [row["step"] for row in client.get("/a/metrics").json()["rows"]] == list(range(40))


def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    (tmp_path / "notes").write_text("notes " * 100)
    with pytest.raises(WorkflowBenchError, match="notes: file is not a database"):
        database.Database(tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "notes " * 100
