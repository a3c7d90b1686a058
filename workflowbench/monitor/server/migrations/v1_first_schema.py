"""The first schema."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def _required(name: str, kind: Any, *references: sa.ForeignKey, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, *references, nullable=False, **options)


def _id() -> sa.Column[Any]:
    return _required("id", sa.Integer, primary_key=True)


def _job(**options: Any) -> sa.Column[Any]:
    owner = sa.ForeignKey("monitor_job.id", ondelete="CASCADE")
    return _required("job", sa.Integer, owner, **options)


def upgrade() -> None:
    op.create_table(
        "monitor_job",
        _id(),
        _required("job_uuid", sa.String),
        _required("job_id", sa.String, unique=True),
        _required("name", sa.String),
        sa.Column("path", sa.String, unique=True),
        _required("discovered", sa.Boolean),
        _required("status", sa.String),
        _required("run_settings", sa.JSON),
        _required("overrides", sa.JSON),
        _required("cursor", sa.JSON),
        sa.Column("problem", sa.String),
        _required("rows", sa.BigInteger),
        sa.Column("last_step", sa.BigInteger),
        _required("judged", sa.Boolean),
        _required("outcome", sa.String),
        sa.Column("health_score", sa.Integer),
        _required("health_status", sa.String),
        _required("findings", sa.JSON),
        _required("created", sa.Float),
        sa.Column("last_logged", sa.Float),
        sa.Column("history", sa.LargeBinary),
    )
    op.create_table(
        "monitor_metric",
        _job(primary_key=True),
        _required("step", sa.BigInteger, primary_key=True),
        _required("metrics", sa.String),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "monitor_incident",
        _id(),
        _job(index=True),
        _required("anomaly_type", sa.String),
        _required("severity", sa.String),
        _required("message", sa.String),
        _required("step", sa.BigInteger),
        _required("last_seen_step", sa.BigInteger),
        _required("detected", sa.Float),
        sa.Column("resolved", sa.Float),
    )
    op.create_table(
        "monitor_diagnosis",
        _id(),
        _job(index=True),
        _required("at", sa.Float),
        _required("actor", sa.String),
        sa.Column("last_step", sa.BigInteger),
        _required("health", sa.JSON),
    )
    op.create_table(
        "monitor_alert",
        _id(),
        _job(index=True),
        _required("at", sa.Float),
        _required("channel", sa.String),
        _required("content", sa.JSON),
        _required("state", sa.String, index=True),
        _required("attempts", sa.Integer),
        sa.Column("error", sa.String),
    )
    op.create_table(
        "monitor_audit",
        _id(),
        _required("at", sa.Float),
        _required("actor", sa.String),
        _required("action", sa.String),
        sa.Column("job_id", sa.String, index=True),
        _required("detail", sa.JSON),
    )
    op.create_table(
        "monitor_token",
        _id(),
        _required("name", sa.String, unique=True),
        _required("role", sa.String),
        _required("digest", sa.String, unique=True),
        _required("created", sa.Float),
        sa.Column("revoked", sa.Float),
    )
