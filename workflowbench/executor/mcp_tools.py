"""The tools of a live MCP server, as a plugin."""

import asyncio
import contextlib
import json
import os
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from workflowbench.errors import WorkflowBenchError, import_extra
from workflowbench.executor.failures import ToolError, describe
from workflowbench.executor.tools import Plugin, RealTool
from workflowbench.tools.formats.declared import Unusable, mapping_of
from workflowbench.tools.formats.functions import read_function

_MOST_PAGES = 1000


class McpServer(Plugin):
    """A server's command line, which is run without a shell, or its URL.

    `readOnlyHint` and `idempotentHint` are believed. A lost connection is made again.
    """

    def __init__(self, server: str | Sequence[str], startup_timeout: float = 60) -> None:
        self._server, self._startup_timeout = server, startup_timeout
        self._client: Any = None
        self._keeper: asyncio.Task[None] | None = None
        self._listed: list[dict[str, Any]] = []

    async def initialise(self) -> None:
        self._mcp = import_extra("mcp", "mcp")
        self._target = self._parsed()
        self._connecting = asyncio.Lock()
        try:
            await self._connected()
        except Exception as error:
            raise WorkflowBenchError(
                f"cannot connect to the MCP server {self._server!r}: {describe(error)}"
            ) from error

    def _parsed(self) -> Any:
        server = self._server
        if isinstance(server, str) and server.startswith(("http://", "https://")):
            return server
        try:
            command, *arguments = shlex.split(server) if isinstance(server, str) else server
        except ValueError as error:
            raise WorkflowBenchError(f"{server!r} is not an MCP server's command or URL") from error
        return self._mcp.StdioServerParameters(
            command=command, args=arguments, env=dict(os.environ)
        )

    async def _connected(self) -> Any:
        async with self._connecting:
            if self._client is None:
                await self.clean_up()
                ready: asyncio.Future[Any] = asyncio.get_running_loop().create_future()
                self._keeper = asyncio.create_task(self._keep(ready))
                try:
                    self._client = await asyncio.wait_for(ready, self._startup_timeout)
                except BaseException:
                    await self.clean_up()
                    raise
            return self._client

    async def _keep(self, ready: asyncio.Future[Any]) -> None:
        """Hold the connection until cancelled: the task that enters the client must leave it."""
        try:
            async with self._mcp.Client(self._target) as client:
                self._listed = await _list_tools(client)
                ready.set_result(client)
                await asyncio.Event().wait()
        except Exception as error:
            if not ready.done():
                ready.set_exception(error)
        finally:
            self._client = None

    def tools(self) -> Iterable[RealTool]:
        return map(_described, self._listed)

    async def execute(self, tool: RealTool, arguments: Mapping[str, Any]) -> Any:
        try:
            client = await self._connected()
        except Exception as error:
            raise ToolError("unavailable", f"cannot connect: {describe(error)}") from error
        try:
            result = await client.call_tool(tool.name, dict(arguments))
        except self._mcp.MCPError as error:
            if error.code == self._mcp.types.INVALID_PARAMS:
                raise ToolError("bad_arguments", error.message) from error
            if error.code == self._mcp.types.CONNECTION_CLOSED and self._client is client:
                self._client = None
            raise
        listed = next((entry for entry in self._listed if entry["name"] == tool.name), {})
        return _value_of(result.model_dump(mode="json", by_alias=True), listed)

    async def renew(self) -> None:
        self._client = None
        await self._connected()

    async def clean_up(self) -> None:
        keeper, self._keeper = self._keeper, None
        if keeper is not None:
            keeper.cancel()
            await asyncio.wait([keeper])


async def _list_tools(client: Any) -> list[dict[str, Any]]:
    listed, cursor = [], None
    for _ in range(_MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        listed += [each.model_dump(mode="json", by_alias=True) for each in page.tools]
        if not (cursor := page.next_cursor):
            return listed
    raise WorkflowBenchError(f"its list of tools is over the limit of {_MOST_PAGES:,} pages")


def _described(entry: dict[str, Any]) -> RealTool:
    try:
        declared = read_function(entry)
    except Unusable:
        return RealTool(entry["name"])  # the server will judge the arguments
    schema = entry["inputSchema"]
    fields = mapping_of(schema.get("properties"))
    # The catalog's reader settles on one type of several, which would refuse good calls here.
    parameters = tuple(
        each
        if mapping_of(fields.get(each.name)).get("type") == each.type
        else replace(each, type="")
        for each in declared.inputs
    )
    return RealTool(
        name=entry["name"],
        description=declared.description,
        side_effect=declared.side_effect,
        idempotent=mapping_of(entry.get("annotations")).get("idempotentHint") is True,
        parameters=parameters if "properties" in schema else None,
        takes_more=bool(schema.get("additionalProperties") or schema.get("patternProperties")),
    )


def _value_of(result: dict[str, Any], listed: dict[str, Any]) -> Any:
    """Structured content if there is any; else the text, parsed if it is a JSON object or array."""
    blocks = result["content"]
    if result["isError"]:
        raise ToolError("crashed", " ".join(block.get("text", "") for block in blocks))
    structured = result["structuredContent"]
    if structured is not None:
        # The Python SDK wraps an output that is not an object in this way.
        fields = mapping_of(mapping_of(listed.get("outputSchema")).get("properties"))
        is_wrapped = list(fields) == list(mapping_of(structured)) == ["result"]
        return structured["result"] if is_wrapped else structured
    values = [_parsed_text(each["text"]) if each["type"] == "text" else each for each in blocks]
    return values[0] if len(values) == 1 else values


def _parsed_text(text: str) -> Any:
    if text.lstrip().startswith(("{", "[")):
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(text)
    return text
