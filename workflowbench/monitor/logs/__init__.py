"""Readers of training logs: ours, and those that other trainers write."""

from workflowbench.monitor.logs.finding import find_log, find_runs, log_in
from workflowbench.monitor.logs.reading import Cursor, Reading, read_log

__all__ = ["Cursor", "Reading", "find_log", "find_runs", "log_in", "read_log"]
