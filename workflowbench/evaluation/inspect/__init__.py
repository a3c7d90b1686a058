"""Suites as tasks of Inspect's, and its logs as benchmark folders."""
