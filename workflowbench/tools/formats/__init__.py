"""Readers of catalog files: our own, MCP, OpenAI functions, OpenAPI 3, TaskBench and NESTFUL."""

from workflowbench.tools.formats.declared import Assumption, LoadedCatalog, SkippedTool
from workflowbench.tools.formats.loading import load_catalog
from workflowbench.tools.formats.native import scaffold

__all__ = ["Assumption", "LoadedCatalog", "SkippedTool", "load_catalog", "scaffold"]
