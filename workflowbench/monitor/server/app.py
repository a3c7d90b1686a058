"""The web application, its background work, and the process that serves it."""

import contextlib
import logging
import mimetypes
import socket
import ssl
import threading
import time
from collections.abc import AsyncIterator, Callable
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from sqlalchemy.exc import OperationalError

from workflowbench import __version__
from workflowbench.errors import WorkflowBenchError
from workflowbench.monitor.server import alerts, guard, routes, tokens
from workflowbench.monitor.server.service import Monitor, NoSuchJob
from workflowbench.printable import one_line

_DASHBOARD = Path(__file__).with_name("dashboard")
_LONGEST_REST = 30  # seconds
_log = logging.getLogger("workflowbench.monitor")


def create_app(monitor: Monitor, scan_seconds: float = 0, public: bool = False) -> FastAPI:
    """Build the app. With `public`, every request needs a token; `scan_seconds` 0 never scans."""

    @contextlib.asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        done = threading.Event()
        if scan_seconds:
            _repeat(monitor.scan_changed, scan_seconds, done)
        if monitor.channels:
            _repeat(alerts.AlertSender(monitor.database, monitor.channels).deliver, 1, done)
        yield
        done.set()

    # FastAPI's own documentation pages load their scripts from a CDN.
    app = FastAPI(
        title="WorkflowBench monitoring",
        version=__version__,
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
    )
    app.state.monitor, app.state.public = monitor, public
    app.add_middleware(guard.Guard)
    for kind in (RequestValidationError, WorkflowBenchError, OSError, OperationalError):
        app.add_exception_handler(kind, _refusal)
    app.include_router(routes.router)
    # Windows takes this from its registry, which may say text/plain; browsers then run no module.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/static", StaticFiles(directory=_DASHBOARD))
    app.get("/", include_in_schema=False)(lambda: FileResponse(_DASHBOARD / "index.html"))
    return app


def _refusal(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        # FastAPI would echo the input, which may be NaN or megabytes long.
        problem = error.errors()[0]
        status, detail = 422, f"{'.'.join(map(str, problem['loc'])):.200}: {problem['msg']}"
        if isinstance(error.body, bytes):  # as from `curl -d`, which declares a form
            detail = "body: send JSON, with the header Content-Type: application/json"
    elif isinstance(error, WorkflowBenchError):
        status, detail = 404 if isinstance(error, NoSuchJob) else 409, str(error)
    else:
        _log.error("storage failed: %s", getattr(error, "orig", error))
        status, detail = 503, "the database or the runs folder cannot be used; see the server's log"
    return JSONResponse({"detail": one_line(detail, "?")}, status)


def _repeat(work: Callable[[], object], seconds: float, done: threading.Event) -> None:
    def loop() -> None:
        while not done.is_set():
            began = time.monotonic()
            try:
                work()
            except Exception:
                _log.exception("background work failed, and will be tried again")
            spent = time.monotonic() - began
            done.wait(max(seconds - spent, min(spent, _LONGEST_REST)))  # a slow round earns a rest

    threading.Thread(target=loop, daemon=True).start()


def serve(
    monitor: Monitor,
    host: str,
    port: int,
    scan_seconds: float,
    on_listening: Callable[[str], None],
    certificate: Path | None = None,
    key: Path | None = None,
) -> None:
    """Serve until interrupted. `on_listening` is called with the URL once the port is open."""
    public = not guard.is_loopback(host)
    with monitor.database.reading() as session:
        if public and all(token.revoked for token in tokens.listed(session)):
            raise WorkflowBenchError(
                f"serving on {host or 'every address'} needs tokens; make one with: "
                "workflowbench token create NAME --role operator"
            )
    if key and not certificate:
        raise WorkflowBenchError("--tls-key needs --tls-cert")
    app = create_app(monitor, scan_seconds, public)
    config = uvicorn.Config(app, log_level="warning", ssl_certfile=certificate, ssl_keyfile=key)
    try:
        config.load()
    except (ssl.SSLError, OSError) as error:
        raise WorkflowBenchError(f"cannot use the TLS certificate and key: {error}") from error
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=config.backlog)
    except OSError as error:
        raise WorkflowBenchError(f"cannot listen on {host}:{port}: {error.strerror}") from error
    # Connections inherit this; without it each reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    _log.setLevel(logging.INFO)
    if public and not certificate:
        _log.warning("without --tls-cert, tokens cross the network in the clear")
    address = f"{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    on_listening(f"{'https' if certificate else 'http'}://{address}")
    uvicorn.Server(config).run([listener])
