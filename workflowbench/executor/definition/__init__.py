"""The workflow format, and checking a workflow before it runs."""
