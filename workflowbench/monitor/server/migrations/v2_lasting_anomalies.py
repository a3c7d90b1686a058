"""Histories remember anomalies, logs are read with verl's nulls as NaN, and pauses are kept."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.add_column("monitor_job", sa.Column("longest_pause", sa.Float))
    # Both are derived: the next scan reads each log again, and replays the stored rows.
    op.execute("UPDATE monitor_job SET history = NULL, cursor = '{}', judged = false")
