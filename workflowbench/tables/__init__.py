"""Answer questions on tables with model-written pandas code, and repair that code."""

from workflowbench.tables.asking import TableAnswer, ask
from workflowbench.tables.reading import read_table
from workflowbench.tables.wikitq import read_wikitq, read_wikitq_table

__all__ = ["TableAnswer", "ask", "read_table", "read_wikitq", "read_wikitq_table"]
