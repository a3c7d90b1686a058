"""Alembic revisions of the schema, applied in order when a database is opened."""
