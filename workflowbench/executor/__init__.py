"""Running a workflow on real tools."""

from workflowbench.executor.execute import execute_workflow
from workflowbench.executor.failures import ToolError
from workflowbench.executor.faults import Faults
from workflowbench.executor.mcp_tools import McpServer
from workflowbench.executor.report import ExecutionReport
from workflowbench.executor.tools import Plugin, RealTool, tool

__all__ = [
    "ExecutionReport",
    "Faults",
    "McpServer",
    "Plugin",
    "RealTool",
    "ToolError",
    "execute_workflow",
    "tool",
]
