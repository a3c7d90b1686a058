"""Suites, the runner, statistics, plots and the report."""
