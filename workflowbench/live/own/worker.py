"""The process in which one instance's tools, or a check function, run on their own copy."""

import asyncio
import contextlib
import inspect
import json
import os
import shlex
import socket
import sys
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from workflowbench.errors import WorkflowBenchError
from workflowbench.executor.redacting import keeping_secrets
from workflowbench.executor.toolset.failures import ToolError, describe
from workflowbench.executor.toolset.loading import open_tools, resolve_spec
from workflowbench.executor.toolset.mcp_tools import McpServer
from workflowbench.executor.toolset.tools import Plugin, RealTool
from workflowbench.live.functions import Signature
from workflowbench.live.own.fixture import REMOTE, ROOT, Fixture
from workflowbench.plugins import is_users_file

LOG_FILE = "output.log"


@dataclass(frozen=True)
class WorkerJob:
    """What a worker is to run, with the environment and the import path of its parent."""

    fixture: Fixture
    environment: dict[str, str]
    import_path: list[str]


def serve(calls: socket.socket, root: str) -> None:
    """Answer each request, a method of `_Worker` with its arguments, until the socket closes."""
    with (Path(root) / LOG_FILE).open("ab") as log:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(log.fileno(), stream.fileno())
    connection, worker = Connection(calls.detach()), _Worker(root)
    with keeping_secrets(), contextlib.suppress(EOFError, ConnectionError):
        while True:
            method, *arguments = connection.recv()
            try:
                reply = _encoded({"value": getattr(worker, method)(*arguments)})
            except ToolError as error:
                reply = _encoded({"refused": [error.code, str(error), error.retry_after]})
            except BaseException as error:
                is_explained = isinstance(error, WorkflowBenchError)
                reply = _encoded({"broken": str(error) if is_explained else describe(error)})
            connection.send_bytes(reply)


def _encoded(reply: dict[str, Any]) -> bytes:
    def plain(value: Any) -> Any:
        if hasattr(value, "tolist"):  # NumPy's
            return value.tolist()
        return dict(value) if hasattr(value, "keys") else str(value)  # such as sqlite3.Row

    try:
        return to_json(reply, fallback=plain, inf_nan_mode="null")
    except ValueError as error:
        if "value" in reply:
            raise WorkflowBenchError(f"its result is not JSON: {error}") from None
        return json.dumps(reply).encode()  # a message may quote half of a surrogate pair


class _Worker:
    def __init__(self, root: str) -> None:
        self._root = root
        self._loop = asyncio.Runner()
        self._stack = contextlib.AsyncExitStack()  # never left: the keeper ends all at once
        self._signatures: dict[str, Signature] = {}

    def enter(self, job: WorkerJob) -> None:
        fixture, root = job.fixture, self._root
        fixture.copy_to(root)
        home, beside = f"{root}{fixture.home}", f"{root}{fixture.folder}"
        os.chdir(home)
        originals = list(map(str, (fixture.home, fixture.folder, *fixture.script_folders)))
        others = [each for each in job.import_path if each not in originals]
        installed = [each for each in others if _holds_installed(each)]
        copies = [f"{root}{each}" for each in originals]
        sys.path[:] = dict.fromkeys([*installed, *copies, *others])
        os.environ.clear()
        for name, value in job.environment.items():
            is_programs = name in ("PATH", "VIRTUAL_ENV")
            os.environ[name] = value if is_programs else fixture.relocated(value, root)
        modules = os.pathsep.join(filter(None, [beside, os.environ.get("PYTHONPATH")]))
        os.environ.update(PWD=home, PYTHONPATH=modules, PYTHONDONTWRITEBYTECODE="1")
        os.environ.setdefault("PYTHONHASHSEED", "0")

    def _located(self, spec: str) -> str:
        if not spec.startswith("mcp:"):
            return spec.replace(ROOT, self._root)
        words = shlex.split(spec.removeprefix("mcp:"))
        return f"mcp:{shlex.join(word.replace(ROOT, self._root) for word in words)}"

    def start(self, specs: list[str]) -> None:
        opening = open_tools(list(map(self._located, specs)), [])
        self._toolset = self._loop.run(self._stack.enter_async_context(opening))
        if self._toolset.contested:
            raise WorkflowBenchError(f"several tools are named {min(self._toolset.contested)!r}")
        for owner in self._toolset.owners.values():
            if isinstance(owner, McpServer) and owner.is_remote:
                raise WorkflowBenchError(REMOTE)

    def declarations(self) -> list[dict[str, Any]]:
        return [
            {"name": tool.name, "side_effect": tool.side_effect, "idempotent": tool.idempotent}
            | self._described(tool)
            for tool in self._toolset.tools.values()
        ]

    def _described(self, tool: RealTool) -> dict[str, Any]:
        owner = self._toolset.owners[tool.name]
        if isinstance(owner, McpServer):
            listed = owner.declaration(tool.name)
            return {"description": listed["description"] or "", "schema": listed["inputSchema"]}
        if tool.function is not None:
            summary = (inspect.getdoc(tool.function) or "").partition("\n")[0]
            is_own = tool.description not in ("", summary)
            description = tool.description if is_own else inspect.getdoc(tool.function) or ""
            return {"description": description, "schema": self._signature(tool).schema}
        parameters = tool.parameters or ()
        schema = {
            "type": "object",
            "properties": {p.name: {"type": p.type} if p.type else {} for p in parameters},
            "required": [p.name for p in parameters if p.required],
        }
        return {"description": tool.description, "schema": schema}

    def _signature(self, tool: RealTool) -> Signature:
        assert tool.function is not None
        if tool.name not in self._signatures:
            try:
                self._signatures[tool.name] = Signature(tool.function)
            except Exception as error:
                raise WorkflowBenchError(
                    f"the signature of {tool.name} gives no JSON schema: {describe(error)}"
                ) from error
        return self._signatures[tool.name]

    def call(self, name: str, arguments: dict[str, Any]) -> Any:
        tool, owner = self._toolset.tools[name], self._toolset.owners[name]
        if tool.function is not None:
            arguments = self._signature(tool).checked(arguments)
        try:
            if tool.function is not None and type(owner) is Plugin:
                result = self._call_here(tool.function, arguments)
            else:
                result = self._settled(owner.execute(tool, arguments))
            return list(result) if inspect.isgenerator(result) else result
        except Exception as error:
            if isinstance(owner, McpServer) and _is_server_gone(error):
                raise WorkflowBenchError(f"its server died: {describe(error)}") from error
            if isinstance(error, ToolError):
                raise
            raise ToolError("crashed", describe(error)) from error

    def _call_here(self, function: Callable[..., Any], arguments: dict[str, Any]) -> Any:
        """Call on the thread that imported the module, as a connection made there demands."""
        parameters = inspect.signature(function).parameters.values()
        leading = [arguments.pop(p.name) for p in parameters if p.kind is p.POSITIONAL_ONLY]
        return self._settled(function(*leading, **arguments))

    def _settled(self, result: Any) -> Any:
        return self._loop.run(result) if inspect.iscoroutine(result) else result

    def load_check(self, spec: str) -> None:
        self._check = resolve_spec(self._located(spec))
        if not callable(self._check):
            raise WorkflowBenchError("it is not a function")

    def check(self, rows: dict[str, Any], answer: str | None) -> Any:
        return self._settled(self._check(rows, answer))


def _holds_installed(folder: str) -> bool:
    """Whether a folder on the import path is the standard library's, or one that pip has filled."""
    return not is_users_file(folder) or any(Path(folder).glob("*.dist-info"))


def _is_server_gone(error: Exception) -> bool:
    import anyio
    import mcp

    if isinstance(error, mcp.MCPError):
        return error.code == mcp.types.CONNECTION_CLOSED
    if isinstance(error, ToolError):
        return error.code == "unavailable"
    return isinstance(error, anyio.ClosedResourceError | anyio.BrokenResourceError | OSError)
