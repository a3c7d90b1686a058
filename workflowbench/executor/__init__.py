"""Running a workflow on real tools."""

from workflowbench.executor.execute import execute_workflow
from workflowbench.executor.report import ExecutionReport
from workflowbench.executor.runtime.faults import Faults
from workflowbench.executor.toolset.describing import describe_tools
from workflowbench.executor.toolset.failures import ToolError
from workflowbench.executor.toolset.mcp_tools import McpServer
from workflowbench.executor.toolset.tools import Plugin, RealTool, tool

__all__ = [
    "ExecutionReport",
    "Faults",
    "McpServer",
    "Plugin",
    "RealTool",
    "ToolError",
    "describe_tools",
    "execute_workflow",
    "tool",
]
