"""The first schema. Nothing is upgraded to it: a new database is made from the models."""

revision = "1"
down_revision = None
