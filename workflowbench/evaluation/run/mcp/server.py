"""The MCP server through which an agent in any language plays a suite."""

import asyncio
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel

from workflowbench import __version__
from workflowbench.errors import WorkflowBenchError
from workflowbench.evaluation.run.mcp.session import McpSession
from workflowbench.simulator.text.functions import FINISH, SEARCH

_INSTRUCTIONS = (
    "A benchmark of tool use. Call next_episode for a task, do it with search and call, and hand "
    "it in with finish. Repeat until next_episode says done. Begin each episode with no memory of "
    "the others. Leaving in the middle of an episode loses it."
)


class Opening(BaseModel):
    done: bool
    prompt: str
    episodes_left: int  # after this one


class CallOutcome(BaseModel):
    result: str
    episode_ended: bool


def build_server(session: McpSession) -> MCPServer[Any]:
    """Its tools are async and never yield within an episode, so calls take effect in order."""
    server: MCPServer[Any] = MCPServer(
        "workflowbench", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING"
    )
    reporting = asyncio.Lock()

    def act(name: str, arguments: object = None) -> CallOutcome:
        try:
            result, ended = session.call(name, arguments)
        except WorkflowBenchError as error:
            raise ToolError(str(error)) from error
        return CallOutcome(result=result, episode_ended=ended)

    @server.tool()
    async def next_episode() -> Opening:
        """Start the next task, handing in any that is in play. After the last, write the report."""
        prompt = session.next_episode()
        if prompt is not None:
            return Opening(done=False, prompt=prompt, episodes_left=session.waiting)
        from workflowbench.evaluation.report.files import write_report

        async with reporting:
            report = await asyncio.to_thread(write_report, [session.out], session.out)
        return Opening(done=True, prompt=f"All done. Report: {report.page}", episodes_left=0)

    @server.tool()
    async def search(query: str) -> CallOutcome:
        """Find the task's tools by what they do."""
        return act(SEARCH, {"query": query})

    @server.tool()
    async def call(name: str, arguments: dict[str, Any] | None = None) -> CallOutcome:
        """Call one of the tools or actions that the task's prompt lists."""
        return act(name, arguments)

    @server.tool()
    async def finish() -> CallOutcome:
        """Hand in the goal artifacts and end the task."""
        return act(FINISH)

    @server.tool()
    async def provider_error(message: str) -> CallOutcome:
        """For the client's own code, not its model: the provider failed, so leave this unscored."""
        try:
            session.in_play()
        except WorkflowBenchError as error:
            raise ToolError(str(error)) from error
        session.abandon(f"the client's provider failed: {message}")
        return CallOutcome(
            result="Not scored; the next session serves it again.", episode_ended=True
        )

    return server
