"""Who may ask: tokens and roles, the checks against other sites, and the limit on a body."""

import ipaddress
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from workflowbench.monitor.server import tokens
from workflowbench.monitor.server.schemas import Caller

MAX_BODY_BYTES = 4 * 2**20

_TOO_LARGE = f"the body is over the limit of {MAX_BODY_BYTES // 2**20} MiB"
_REPLY_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def viewer(
    request: Request,
    bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
) -> Caller:
    with request.app.state.monitor.database.reading() as session:
        if request.app.state.public or tokens.are_in_use(session):
            token = tokens.find(session, bearer.credentials) if bearer else None
            if token is None:
                raise HTTPException(401, "a valid token is needed", {"WWW-Authenticate": "Bearer"})
            return Caller(name=token.name, role=token.role)
    # Another site can point its own name at this machine, and so become the same origin.
    if not is_loopback(_without_port(request.headers.get("host", ""))):
        raise HTTPException(403, "without tokens, the server answers only as localhost")
    return Caller(name="(local)", role="operator")


def operator(caller: Annotated[Caller, Depends(viewer)]) -> str:
    """The name under which the caller's changes are audited."""
    if caller.role != "operator":
        raise HTTPException(403, "this needs an operator's token")
    return caller.name


def _without_port(host: str) -> str:
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


class Guard:
    """Refuses changes that another site's page asks for, and bodies over the limit."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers, received = Headers(scope=scope), 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_BODY_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_REPLY_HEADERS)
            await send(message)

        app, length = self._app, headers.get("content-length", "")
        if scope["method"] not in ("GET", "HEAD") and _is_from_another_site(headers):
            app = JSONResponse({"detail": "another site's page may not make changes"}, 403)
        elif length.isdecimal() and int(length) > MAX_BODY_BYTES:
            app = JSONResponse({"detail": _TOO_LARGE}, 413)
        await app(scope, receive_within_limit, send_with_headers)


def _is_from_another_site(headers: Headers) -> bool:
    """Browsers send one of these headers with every change, and a page cannot forge either."""
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = headers.get("origin")
    return origin is not None and origin.partition("://")[2] != headers.get("host")
