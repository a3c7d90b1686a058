"""The database: its tables, bringing them up to date, and its two kinds of transaction.

A change to a table needs a revision in migrations/. Times are Unix times.
"""

import contextlib
import threading
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from alembic.migration import MigrationContext
from alembic.operations import Operations
from alembic.script import ScriptDirectory
from sqlalchemy import JSON, BigInteger
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlmodel import Field, Session, SQLModel

from workflowbench.errors import WorkflowBenchError, import_extra

DEFAULT_FILE = ".monitor.db"
VERSION_TABLE = "monitor_schema_version"

_MIGRATIONS = Path(__file__).with_name("migrations")
_POSTGRES_LOCK = 0x57424D4F4E


def _of_job(**options: Any) -> Any:
    return Field(foreign_key="monitor_job.id", ondelete="CASCADE", **options)


class Job(SQLModel, table=True):
    """A run that is watched: through its log at `path`, or through the rows that it posts."""

    __tablename__ = "monitor_job"

    id: int = Field(default=None, primary_key=True)
    job_uuid: str = Field(default_factory=lambda: str(uuid.uuid4()))
    job_id: str = Field(unique=True)
    name: str
    path: str | None = Field(default=None, unique=True)  # within the runs folder
    discovered: bool = False
    status: str = "running"
    run_settings: dict[str, Any] = Field(default_factory=dict, sa_type=JSON)
    overrides: dict[str, Any] = Field(default_factory=dict, sa_type=JSON)
    cursor: dict[str, Any] = Field(default_factory=dict, sa_type=JSON)
    problem: str | None = None  # why its log cannot be read
    history: bytes | None = None  # all that the detectors need, so that judging reads no rows
    rows: int = Field(default=0, sa_type=BigInteger)
    last_step: int | None = Field(default=None, sa_type=BigInteger)
    judged: bool = False  # whether it was diagnosed since it last changed
    outcome: str = ""  # a digest of the last diagnosis that was recorded
    health_score: int | None = None
    health_status: str = "unknown"
    findings: list[str] = Field(default_factory=list, sa_type=JSON)
    created: float = Field(default_factory=time.time)
    last_logged: float | None = None
    longest_pause: float | None = None  # in seconds, between two writes that the server saw


class MetricRow(SQLModel, table=True):
    __tablename__ = "monitor_metric"
    __table_args__ = ({"sqlite_with_rowid": False},)

    job: int = _of_job(primary_key=True)
    step: int = Field(primary_key=True, sa_type=BigInteger)
    metrics: str  # a JSON object, spelled as in metrics.jsonl


class Incident(SQLModel, table=True):
    """One anomaly, from the diagnosis that first found it to the first that no longer did."""

    __tablename__ = "monitor_incident"

    id: int = Field(default=None, primary_key=True)
    job: int = _of_job(index=True)
    anomaly_type: str
    severity: str  # the worst that it has been
    message: str
    step: int = Field(sa_type=BigInteger)
    last_seen_step: int = Field(sa_type=BigInteger)
    detected: float = Field(default_factory=time.time)
    resolved: float | None = None


class Diagnosis(SQLModel, table=True):
    __tablename__ = "monitor_diagnosis"

    id: int = Field(default=None, primary_key=True)
    job: int = _of_job(index=True)
    at: float = Field(default_factory=time.time)
    actor: str
    last_step: int | None = Field(sa_type=BigInteger)
    health: dict[str, Any] = Field(sa_type=JSON)


class Alert(SQLModel, table=True):
    """An alert waits here until its channel has taken it, so that a restart loses none."""

    __tablename__ = "monitor_alert"

    id: int = Field(default=None, primary_key=True)
    job: int = _of_job(index=True)
    at: float = Field(default_factory=time.time)
    channel: str
    content: dict[str, Any] = Field(sa_type=JSON)
    state: str = Field(default="pending", index=True)
    attempts: int = 0
    error: str | None = None


class AuditEntry(SQLModel, table=True):
    __tablename__ = "monitor_audit"

    id: int = Field(default=None, primary_key=True)
    at: float = Field(default_factory=time.time)
    actor: str
    action: str
    job_id: str | None = Field(default=None, index=True)
    detail: dict[str, Any] = Field(default_factory=dict, sa_type=JSON)


class Token(SQLModel, table=True):
    __tablename__ = "monitor_token"

    id: int = Field(default=None, primary_key=True)
    name: str = Field(unique=True)
    role: str
    digest: str = Field(unique=True)
    created: float = Field(default_factory=time.time)
    revoked: float | None = None


class MonitorDatabase:
    """SQLite or PostgreSQL. Writers take turns, across processes too, and readers never wait."""

    def __init__(self, location: str | Path) -> None:
        self.engine = _create_engine(str(location))
        self._queue, self._turn = threading.Lock(), threading.Lock()
        try:
            with self.writing() as session:
                _migrate(session.connection())
        except DBAPIError as error:
            cause = str(error.orig).strip().partition("\n")[0]
            raise WorkflowBenchError(f"cannot open {self.engine.url}: {cause}") from error

    def reading(self) -> Session:
        """A session that sees one state of the database, and is never committed."""
        return Session(self.engine, autoflush=False)

    @contextlib.contextmanager
    def writing(self) -> Iterator[Session]:
        """A transaction that is on disk when the block ends, or is undone by an exception."""
        with self._queue:  # without it, a scan would take the turn again before anyone woke
            self._turn.acquire()
        try:
            with Session(self.engine, autoflush=False, expire_on_commit=False) as session:
                if self.engine.name == "sqlite":
                    session.connection(execution_options={"begin": "BEGIN IMMEDIATE"})
                else:
                    options = {"isolation_level": "READ COMMITTED"}
                    lock = sa.select(sa.func.pg_advisory_xact_lock(_POSTGRES_LOCK))
                    session.connection(execution_options=options).execute(lock)
                yield session
                session.commit()
        finally:
            self._turn.release()

    def close(self) -> None:
        self.engine.dispose()


def open_database(runs: Path, location: str | None) -> MonitorDatabase:
    """The database at `location`, or else the one in the runs folder."""
    runs.mkdir(parents=True, exist_ok=True)
    return MonitorDatabase(location or runs.resolve() / DEFAULT_FILE)


def audit(
    session: Session, actor: str, action: str, job_id: str | None = None, /, **detail: Any
) -> None:
    """Record a change in the transaction that makes it."""
    session.add(AuditEntry(actor=actor, action=action, job_id=job_id, detail=detail))


def _create_engine(location: str) -> sa.Engine:
    try:
        is_url = "://" in location
        url = sa.make_url(location) if is_url else sa.URL.create("sqlite", database=location)
    except (ArgumentError, ValueError) as error:
        raise WorkflowBenchError("--database is not a valid URL") from error
    if url.get_backend_name() in ("postgres", "postgresql"):
        import_extra("psycopg", "postgres")
        return sa.create_engine(
            url.set(drivername="postgresql+psycopg"),
            isolation_level="REPEATABLE READ",
            pool_pre_ping=True,
            connect_args={"connect_timeout": 10, "client_encoding": "utf8"},
        )
    if url.drivername != "sqlite" or url.database in (None, "", ":memory:"):
        raise WorkflowBenchError("--database must be an SQLite file or a postgresql:// URL")
    engine = sa.create_engine(url, connect_args={"timeout": 60})
    sa.event.listen(engine, "connect", _prepare_sqlite)
    sa.event.listen(engine, "begin", _begin_sqlite)
    return engine


def _prepare_sqlite(connection: Any, _: Any) -> None:
    connection.isolation_level = None  # the driver would begin a transaction only at a write
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _begin_sqlite(connection: sa.Connection) -> None:
    connection.exec_driver_sql(connection.get_execution_options().get("begin", "BEGIN"))


def _migrate(connection: sa.Connection) -> None:
    scripts = ScriptDirectory(_MIGRATIONS, version_locations=[_MIGRATIONS])
    context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
    current = context.get_current_revision()
    if current is None:
        # Every SQLModel of the process is in the metadata, a user's too.
        ours = [t for t in SQLModel.metadata.sorted_tables if t.name.startswith("monitor_")]
        SQLModel.metadata.create_all(connection, ours, checkfirst=False)
    elif current in {got.revision for got in scripts.walk_revisions()}:
        with Operations.context(context):
            for revision in reversed(list(scripts.iterate_revisions("head", current))):
                revision.module.upgrade()
    else:
        raise WorkflowBenchError(
            f"the database has schema version {current}, and this release reads up to "
            f"{scripts.get_current_head()}; upgrade WorkflowBench"
        )
    context.stamp(scripts, "head")
