"""Reaching an MCP server over HTTP: its credentials, and the statuses that the SDK keeps back."""

import base64
import contextlib
import contextvars
import os
import re
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urlsplit

from workflowbench.command_lines import split_command
from workflowbench.errors import WorkflowBenchError, import_extra
from workflowbench.executor.redacting import remember, secrets_in

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_SHORTEST_KEY_IN_PATH = 20
_SHORTEST_TOKEN = 10
_CONNECT_TIMEOUT = 30

# The SDK sends each request in its caller's context, so concurrent calls do not mix theirs up.
_responses: contextvars.ContextVar[list[Any]] = contextvars.ContextVar("responses")


def is_url(server: object) -> bool:
    return isinstance(server, str) and server.lstrip().lower().startswith(("http://", "https://"))


def record_responses() -> list[Any]:
    """Return a list that gathers the HTTP responses to what this task sends from now on."""
    responses: list[Any] = []
    _responses.set(responses)
    return responses


async def _record(response: Any) -> None:
    if response.request.method == "POST" and not response.is_redirect:
        _responses.get([]).append(response)


@dataclass(frozen=True, repr=False)
class McpEndpoint:
    """A URL and headers, in which ``${NAME}`` stands for an environment variable."""

    url: str
    headers: Mapping[str, str]

    @classmethod
    def parse(
        cls, text: str, headers: Mapping[str, str] | None = None, token_env: str | None = None
    ) -> "McpEndpoint":
        """Read ``URL [--token-env NAME] [--header 'NAME: VALUE']...``. No error quotes it."""
        usage = "an MCP server's URL is followed only by --token-env NAME or --header 'NAME: VALUE'"
        url, *rest = text.split(maxsplit=1)
        found = dict(headers or {})
        try:
            words = split_command("".join(rest))
            options = list(zip(words[::2], words[1::2], strict=True))
        except ValueError:
            raise WorkflowBenchError(usage) from None
        for option, value in options:
            name, colon, content = value.partition(":")
            if option == "--token-env":
                token_env = value
            elif option == "--header" and colon:
                found[name] = content
            else:
                raise WorkflowBenchError(usage)
        if token_env is not None:
            if not token_env.isidentifier():
                raise WorkflowBenchError("--token-env takes the name of an environment variable")
            found["Authorization"] = f"Bearer ${{{token_env}}}"
        return cls(url, found)

    def __str__(self) -> str:
        """Only the scheme, host and port: servers take secrets in each other part of a URL."""
        scheme, _, rest = self.url.partition("://")
        return f"{scheme}://{re.split('[/?#]', rest.rpartition('@')[2])[0]}"

    def written_secrets(self) -> list[str]:
        """Return what may be secret in the URL and headers themselves, variables apart."""
        parts = re.split("[/?&=#]", self.url)[3:]
        found = [part for part in parts if len(part) >= _SHORTEST_KEY_IN_PATH]
        found += [*secrets_in(self.url), *(value.strip() for value in self.headers.values())]
        return [each for each in found if not _VARIABLE.search(each)]

    @contextlib.asynccontextmanager
    async def transport(self) -> AsyncIterator[Any]:
        """Open the SDK's transport, with the environment as it is now."""
        httpx = import_extra("httpx2", "mcp")
        streamable = import_extra("mcp.client.streamable_http", "mcp")
        url, headers = self._resolved()
        timeout = httpx.Timeout(None, connect=_CONNECT_TIMEOUT)  # each step has its own
        hooks = {"response": [_record]}
        async with (
            httpx.AsyncClient(headers=headers, timeout=timeout, event_hooks=hooks) as client,
            streamable.streamable_http_client(
                url, http_client=client, keep_open_on_network_error=True
            ) as streams,
        ):
            yield streams

    def _resolved(self) -> tuple[str, dict[str, str]]:
        remember(*secrets_in(dict(self.headers)))
        # Of "Bearer x", a server may quote the last word alone. A short one is no token.
        words = [each.split()[-1] for each in self.written_secrets() if each]
        remember(*secrets_in(self.url), *(word for word in words if len(word) >= _SHORTEST_TOKEN))
        headers = {name: _expanded(value).strip() for name, value in self.headers.items()}
        for name, value in headers.items():
            if not (_HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
                raise WorkflowBenchError("a header must be one line of ASCII, as NAME: VALUE")
        try:
            parts = urlsplit(_expanded(self.url))
            _ = parts.port
        except WorkflowBenchError:
            raise
        except ValueError:
            raise WorkflowBenchError(
                "its URL is not valid; in a password, write / ? and # as %2F %3F and %23"
            ) from None
        login, at, host = parts.netloc.rpartition("@")
        if at:  # as a header, since the HTTP library logs URLs
            if "authorization" in map(str.lower, headers):
                raise WorkflowBenchError("it has both a password in its URL and a token; keep one")
            user, _, password = login.partition(":")
            basic = base64.b64encode(f"{unquote(user)}:{unquote(password)}".encode()).decode()
            remember(password, basic)
            headers["Authorization"] = f"Basic {basic}"
        return parts._replace(netloc=host).geturl(), headers


def _expanded(text: str) -> str:
    def value(found: re.Match[str]) -> str:
        content = os.environ.get(found[1], "").strip()
        if not content:
            # Too long for a name, it is likelier the token itself, put there by the shell.
            name = found[1] if found[1].isupper() or len(found[1]) < 16 else "that it names"
            raise WorkflowBenchError(f"the environment variable {name} is not set")
        remember(content)
        return content

    return _VARIABLE.sub(value, text)
