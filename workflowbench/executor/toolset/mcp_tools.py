"""The tools of a live MCP server, as a plugin."""

import asyncio
import contextlib
import json
import os
import shlex
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from workflowbench.command_lines import split_command
from workflowbench.errors import WorkflowBenchError, import_extra
from workflowbench.executor.redacting import remember, secrets_in
from workflowbench.executor.toolset.failures import ToolError, describe, failure_from
from workflowbench.executor.toolset.mcp_http import McpEndpoint, is_url, record_responses
from workflowbench.executor.toolset.tools import Plugin, RealTool
from workflowbench.tools.formats.declared import Unusable, mapping_of
from workflowbench.tools.formats.foreign import hinted_side_effect, read_function

_MOST_PAGES = 1000
_CLOSING_SECONDS = 10


class HttpError(Exception):
    """An HTTP error status, with the response from which `failure_from` reads its class."""

    def __init__(self, response: Any, error: BaseException) -> None:
        super().__init__(
            f"HTTP {response.status_code} {response.reason_phrase} ({describe(error)})"
        )
        self.response = response


class McpServer(Plugin):
    """The tools of an MCP server. It reconnects after a lost connection or an expired session.

    Args:
        server: Its command line, which is run without a shell, or its URL.
        startup_timeout: The seconds that it may take to connect and list its tools.
        headers: HTTP headers, in whose values ``${NAME}`` stands for an environment variable.
        token_env: The environment variable that holds a bearer token.
    """

    def __init__(
        self,
        server: str | Sequence[str],
        startup_timeout: float = 60,
        *,
        headers: Mapping[str, str] | None = None,
        token_env: str | None = None,
    ) -> None:
        self._server, self._startup_timeout = server, startup_timeout
        self._endpoint = (
            McpEndpoint.parse(str(server), headers, token_env) if is_url(server) else None
        )
        if (headers or token_env) and not self._endpoint:
            raise WorkflowBenchError("headers and token_env are for an MCP server with a URL")
        self._client: Any = None
        self._keepers: list[asyncio.Task[None]] = []
        self._listed: list[dict[str, Any]] = []

    async def initialise(self) -> None:
        """Connect to the server, starting it if it is a command, and list its tools."""
        self._mcp = import_extra("mcp", "mcp")
        self._command = [] if self._endpoint else self._parsed_command()
        self._connecting = asyncio.Lock()
        try:
            await self._connected()
        except Exception as error:
            await self.clean_up()
            name, cause = self._endpoint or shlex.join(self._command), _explained(error)
            if isinstance(error, HttpError) and error.response.status_code in (401, 403):
                cause += "; give a valid token, with --token-env NAME after the URL"
            raise WorkflowBenchError(f"cannot connect to the MCP server {name}: {cause}") from None

    def _parsed_command(self) -> list[str]:
        server = self._server
        try:
            program, *arguments = split_command(server) if isinstance(server, str) else server
        except ValueError as error:
            raise WorkflowBenchError(f"{server!r} is not an MCP server's command or URL") from error
        command = [str(each) for each in (program, *arguments)]
        remember(*secrets_in(shlex.join(command)))
        return command

    async def _connected(self) -> Any:
        async with self._connecting:
            if self._client is None:
                if not self._endpoint:  # over HTTP, other calls may be in flight on the old one
                    await self.clean_up()
                ready: asyncio.Future[Any] = asyncio.get_running_loop().create_future()
                self._keepers.append(keeper := asyncio.create_task(self._keep(ready)))
                try:
                    self._client = await asyncio.wait_for(ready, self._startup_timeout)
                except BaseException:
                    keeper.cancel()
                    raise
            return self._client

    def _target(self) -> Any:
        if self._endpoint:
            return self._endpoint.transport()
        program, *arguments = self._command
        server = self._mcp.StdioServerParameters(
            command=program, args=arguments, env=dict(os.environ)
        )
        # The SDK's default is `sys.stderr` as it was on import, which may be no real file.
        return self._mcp.stdio_client(server, errlog=sys.__stderr__)

    async def _keep(self, ready: asyncio.Future[Any]) -> None:
        """Hold the connection until cancelled: the task that enters the client must leave it."""
        client, responses = None, record_responses()
        try:
            async with self._mcp.Client(self._target()) as client:
                self._listed = await _list_tools(client)
                ready.set_result(client)
                await asyncio.Event().wait()
        except Exception as error:
            if not ready.done():
                ready.set_exception(_with_status(error, responses))
        finally:
            self._drop(client)

    def _drop(self, client: Any) -> None:
        if self._client is client:
            self._client = None

    def tools(self) -> Iterable[RealTool]:
        """Return the tools that the server lists."""
        return map(_described, self._listed)

    @property
    def is_remote(self) -> bool:
        """Whether the server is reached by a URL."""
        return self._endpoint is not None

    def declaration(self, name: str) -> dict[str, Any]:
        """Return the tool `name` as the server lists it, with its schemas unchanged."""
        return next((entry for entry in self._listed if entry["name"] == name), {})

    async def execute(self, tool: RealTool, arguments: Mapping[str, Any]) -> Any:
        """Call `tool` on the server with `arguments`, and return its output."""
        # A server turns away a call in an expired session unread, so it is safe to send again.
        for _ in range(2):
            result = await self._call(tool.name, arguments)
            if result is not None:
                listed = self.declaration(tool.name)
                return _value_of(result.model_dump(mode="json", by_alias=True), listed)
        raise ToolError("unavailable", "the server ended a new session at once")

    async def _call(self, name: str, arguments: Mapping[str, Any]) -> Any:
        """The result of one call, or None if the session had expired."""
        try:
            client = await self._connected()
        except Exception as error:
            if isinstance(error, HttpError) and error.response.status_code in (401, 403, 429):
                raise _refusal(error) from None
            raise ToolError("unavailable", f"cannot connect: {_explained(error)}") from None
        responses = record_responses()
        try:
            return await client.call_tool(name, dict(arguments))
        except self._mcp.MCPError as error:
            failure = _with_status(error, responses)
            if isinstance(failure, HttpError):
                # A 5xx may come from a gateway after the server acted, as may a later response.
                status = failure.response.status_code
                if len(responses) > 1 or status >= 500 or status == 408:
                    raise failure from None
                if not _is_session_lost(failure.response, error.message):
                    raise _refusal(failure) from None
                self._drop(client)
                return None
            if error.code == self._mcp.types.INVALID_PARAMS:
                raise ToolError("bad_arguments", error.message) from error
            if error.code == self._mcp.types.CONNECTION_CLOSED:
                self._drop(client)
                if self._endpoint:
                    httpx = import_extra("httpx2", "mcp")
                    unsent = isinstance(error.__cause__, httpx.ConnectError | httpx.ConnectTimeout)
                    if unsent and not responses:
                        raise ToolError("unavailable", error.message) from None
                    raise ConnectionError(error.message) from None
            raise

    async def renew(self) -> None:
        """Connect again, reading the credentials from the environment anew."""
        self._client = None
        await self._connected()

    async def clean_up(self) -> None:
        """Close the connection, and stop the server if it is a command."""
        closing, self._keepers = set(self._keepers), []
        while closing:  # cancelled again if the server does not answer the goodbye
            for keeper in closing:
                keeper.cancel()
            _, closing = await asyncio.wait(closing, timeout=_CLOSING_SECONDS)


def _with_status(error: Exception, responses: list[Any]) -> Exception:
    return HttpError(responses[-1], error) if responses and responses[-1].is_error else error


def _explained(error: Exception) -> str:
    return str(error) if isinstance(error, HttpError | WorkflowBenchError) else describe(error)


def _refusal(error: HttpError) -> ToolError:
    failure = failure_from(error)
    return ToolError(failure.outcome.name.lower(), str(error), failure.retry_after)


def _is_session_lost(response: Any, message: str) -> bool:
    """The protocol's answer is 404; many servers answer 400, and say that it is the session."""
    status = response.status_code
    is_lost = status == 404 or (status == 400 and "session" in message.lower())
    return is_lost and "mcp-session-id" in response.request.headers


async def _list_tools(client: Any) -> list[dict[str, Any]]:
    listed, cursor = [], None
    for _ in range(_MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        listed += [each.model_dump(mode="json", by_alias=True) for each in page.tools]
        if not (cursor := page.next_cursor):
            return listed
    raise WorkflowBenchError(f"its list of tools is over the limit of {_MOST_PAGES:,} pages")


def _described(entry: dict[str, Any]) -> RealTool:
    hints = mapping_of(entry.get("annotations"))
    side_effect = hinted_side_effect(hints)  # None counts as one, unless its step says not
    idempotent = hints.get("idempotentHint") is True
    bare = RealTool(entry["name"], side_effect=side_effect, idempotent=idempotent)
    try:
        declared = read_function(entry)
    except Unusable:
        return bare  # the server will judge the arguments
    schema = entry["inputSchema"]
    fields = mapping_of(schema.get("properties"))
    # The catalog's reader settles on one type of several, which would refuse good calls here.
    parameters = tuple(
        each
        if mapping_of(fields.get(each.name)).get("type") == each.type
        else replace(each, type="")
        for each in declared.inputs
    )
    return replace(
        bare,
        description=declared.description,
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
