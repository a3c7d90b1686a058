"""The MCP server through which an agent in any language plays a suite."""

import asyncio
import contextlib
from collections.abc import Iterator
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, Tool
from pydantic import BaseModel

from workflowbench import __version__
from workflowbench.errors import WorkflowBenchError
from workflowbench.evaluation.run.mcp.session import McpSession
from workflowbench.simulator.text.functions import FINISH, SEARCH

_INSTRUCTIONS = (
    "A benchmark of tool use. Call {next} for a task, do it with {tools}, and hand it in with "
    "finish. Repeat until {next} says done. Begin each episode with no memory of the others. "
    "Leaving in the middle of an episode loses it."
)


class Opening(BaseModel):
    done: bool
    prompt: str
    episodes_left: int  # after this one


class CallOutcome(BaseModel):
    result: str
    episode_ended: bool


@contextlib.contextmanager
def _told_to_client() -> Iterator[None]:
    """Only the message of a `ToolError` reaches an MCP client."""
    try:
        yield
    except WorkflowBenchError as error:
        raise ToolError(str(error)) from error


class _Server(MCPServer[Any]):
    """Beside the tools that are added to it, it has the session's, with their schemas unchanged."""

    def __init__(self, session: McpSession) -> None:
        self._benchmark = session
        self._functions = {function.name: function for function in session.functions}
        tools = "the other tools" if session.functions else "search and call"
        instructions = _INSTRUCTIONS.format(next=self.free_name("next_episode"), tools=tools)
        super().__init__(
            "workflowbench", instructions=instructions, version=__version__, log_level="WARNING"
        )

    def free_name(self, name: str) -> str:
        return f"benchmark_{name}" if name in self._functions else name

    async def list_tools(self) -> list[Tool]:
        return await super().list_tools() + [
            Tool(name=each.name, description=each.description, input_schema=dict(each.parameters))
            for each in self._functions.values()
        ]

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        if name not in self._functions:
            return await super().call_tool(name, arguments, context)
        with _told_to_client():
            result, failed, _ = self._benchmark.call(name, arguments)
        return CallToolResult(content=[TextContent(type="text", text=result)], is_error=failed)


def build_server(session: McpSession) -> MCPServer[Any]:
    """Its tools are async and never yield within an episode, so calls take effect in order."""
    server, reporting = _Server(session), asyncio.Lock()

    def act(name: str, arguments: object = None) -> CallOutcome:
        with _told_to_client():
            result, _, ended = session.call(name, arguments)
        return CallOutcome(result=result, episode_ended=ended)

    @server.tool(server.free_name("next_episode"))
    async def next_episode() -> Opening:
        """Start the next task, handing in any that is in play. After the last, write the report."""
        prompt = session.next_episode()
        if prompt is not None:
            return Opening(done=False, prompt=prompt, episodes_left=session.waiting)
        from workflowbench.evaluation.report.files import write_report

        async with reporting:
            report = await asyncio.to_thread(write_report, [session.out], session.out)
        return Opening(done=True, prompt=f"All done. Report: {report.page}", episodes_left=0)

    async def search(query: str) -> CallOutcome:
        """Find the task's tools by what they do."""
        return act(SEARCH, {"query": query})

    async def call(name: str, arguments: dict[str, Any] | None = None) -> CallOutcome:
        """Call one of the tools or actions that the task's prompt lists."""
        return act(name, arguments)

    async def finish() -> CallOutcome:
        """Hand in the goal artifacts and end the task."""
        return act(FINISH)

    if not session.functions:
        for tool in (search, call, finish):
            server.add_tool(tool)

    @server.tool(server.free_name("provider_error"))
    async def provider_error(message: str) -> CallOutcome:
        """For the client's own code, not its model: the provider failed, so leave this unscored."""
        with _told_to_client():
            session.in_play()
        session.abandon(f"the client's provider failed: {message}")
        return CallOutcome(
            result="Not scored; the next session serves it again.", episode_ended=True
        )

    return server
