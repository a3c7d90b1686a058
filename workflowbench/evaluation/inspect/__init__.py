"""Suites as Inspect tasks, and Inspect logs as run folders."""
