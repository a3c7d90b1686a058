"""MCP over HTTP, against a scripted server on the loopback interface and against the SDK's."""

import base64
import json
import socket
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.executor.doubles import outcomes, run, step
from workflowbench import WorkflowBenchError
from workflowbench.cli import main
from workflowbench.executor import McpServer

TOKEN = "tk-0123456789"
HINTS = {
    "read": {"readOnlyHint": True},
    "pay": {},
    "slow": {},
    "get_rid": {"destructiveHint": True},
    "get_more": {"readOnlyHint": False},
}


class Shop(ThreadingHTTPServer):
    """Answers calls with each of `statuses` in turn, and then as a server with sessions does."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/mcp"
        self.statuses, self.done, self.sessions, self.opened = [], [], set(), 0
        self.needs, self.retry_after, self.lost = {}, "0", 404
        self.began, self.paid = threading.Event(), threading.Event()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        shop = self.server
        self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        method = self.body["method"]
        if any(self.headers[name] != value for name, value in shop.needs.items()):
            self.fail(401, f"bad credentials {self.headers['Authorization']}")
        elif method == "initialize":
            shop.opened += 1
            shop.sessions.add(session := str(shop.opened))
            info = {"capabilities": {"tools": {}}, "serverInfo": {"name": "shop", "version": "1"}}
            result = info | {"protocolVersion": "2025-06-18"}
            self.answer(200, {"result": result}, {"Mcp-Session-Id": session})
        elif self.headers["Mcp-Session-Id"] not in shop.sessions:
            self.fail(shop.lost, "No valid session")
        elif method == "tools/list":
            tools = [
                {"name": name, "inputSchema": {"type": "object"}, "annotations": hints}
                for name, hints in HINTS.items()
            ]
            self.answer(200, {"result": {"tools": tools}})
        elif method != "tools/call":
            self.answer(202, {})
        elif shop.statuses:
            if status := shop.statuses.pop(0):  # 0 hangs up
                self.fail(status, f"not for {self.headers['Authorization']}")
        else:
            shop.done.append(name := self.body["params"]["name"])
            if name == "slow":
                shop.began.set()
                shop.paid.wait(60)
            self.answer(200, {"result": {"content": [{"type": "text", "text": "ok"}]}})

    def do_GET(self):
        self.send_error(405)

    do_DELETE = do_GET

    def fail(self, status, message):
        error = {"error": {"code": -32000, "message": message}}
        self.answer(status, error, {"Retry-After": self.server.retry_after})

    def answer(self, status, content, headers=None):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(
            json.dumps({"jsonrpc": "2.0", "id": self.body.get("id")} | content).encode()
        )

    def log_message(self, *_):
        pass


@pytest.fixture
def shop():
    with Shop() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("status", "outcome", "read", "pay"),
    [
        (401, "credentials_expired", "done", "done"),
        (429, "rate_limited", "done", "done"),
        (400, "bad_arguments", "failed", "failed"),
        (403, "bad_arguments", "failed", "failed"),
        (408, "timeout", "done", "in_doubt"),
        (500, "crashed", "done", "in_doubt"),
        (502, "unavailable", "done", "in_doubt"),
        (503, "unavailable", "done", "in_doubt"),
        (504, "timeout", "done", "in_doubt"),
        (0, "unavailable", "done", "in_doubt"),
    ],
)
def test_each_status_is_classed(status, outcome, read, pay, shop):
    for name, ending in ("read", read), ("pay", pay):
        shop.statuses = [status]
        report = run([step(name)], f"mcp:{shop.url}")
        assert (outcomes(report, name)[0], report.steps[name].status) == (outcome, ending)
        assert shop.done.count(name) == (ending == "done")


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_read(as_date, shop):
    shop.statuses, shop.retry_after = [429], formatdate(time.time() + 9000) if as_date else "9000"
    assert "asks for a wait of" in run([step("read")], McpServer(shop.url)).steps["read"].detail


@pytest.mark.parametrize("lost", [404, 400])
def test_an_expired_session_is_renewed_and_calls_in_flight_are_unharmed(lost, shop):
    def expire():
        shop.began.wait(60)
        shop.sessions.clear()

    shop.lost = lost
    steps = [step("slow"), step("expire"), step("release", after=["a", "b"])]
    steps += [step("pay", name, after="expire", retries=0) for name in "ab"]
    report = run(steps, [McpServer(shop.url), {"expire": expire, "release": shop.paid.set}])
    assert report.success
    assert (shop.done, shop.opened) == (["slow", "pay", "pay"], 2)


def test_a_server_that_is_down_has_refused(shop):
    def close():
        shop.shutdown()
        shop.server_close()

    report = run([step("close"), step("pay", after="close")], [McpServer(shop.url), close])
    assert (report.steps["pay"].status, outcomes(report, "pay")) == ("failed", ["unavailable"] * 3)


def test_a_renewal_reads_the_environment_again(shop, monkeypatch):
    def rotate():
        monkeypatch.setenv("SHOP", "second")
        shop.needs["Authorization"] = "Bearer second"

    monkeypatch.setenv("SHOP", "first\n")
    shop.needs = {"Authorization": "Bearer first", "X-Team": "red"}
    server = McpServer(shop.url, token_env="SHOP", headers={"X-Team": "red"})
    report = run([step("rotate"), step("pay", after="rotate")], [server, rotate])
    assert outcomes(report, "pay") == ["credentials_expired", "delivered"]


@pytest.mark.parametrize(
    ("name", "declared", "expected"),
    [
        ("read", None, False),
        ("pay", None, True),
        ("pay", False, False),
        ("get_rid", False, True),
        ("get_more", False, True),
    ],
)
def test_only_a_tool_known_to_be_read_only_is_harmless(name, declared, expected, shop):
    report = run([step(name, side_effect=declared)], McpServer(shop.url))
    assert report.steps[name].side_effect is expected


BASIC = base64.b64encode(f"ann:{TOKEN}".encode()).decode()


@pytest.mark.parametrize(
    ("spec", "header", "is_stored"),
    [
        ("http://HOST --token-env SHOP", f"Bearer {TOKEN}", True),
        ("http://HOST --header 'Authorization: Key ${SHOP}'", f"Key {TOKEN}", True),
        (f"http://HOST --header 'Authorization: Key {TOKEN}'", f"Key {TOKEN}", False),
        (f"http://ann:{TOKEN}@HOST", f"Basic {BASIC}", False),
        ("http://ann:${SHOP}@HOST", f"Basic {BASIC}", True),
        (f"http://HOST?api_key={TOKEN}", None, False),
        (f"http://HOST/{TOKEN}{TOKEN}", None, False),
    ],
)
def test_credentials_are_sent_and_never_shown(
    spec, header, is_stored, shop, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SHOP", TOKEN)
    (tmp_path / "w.yaml").write_text("steps: [{tool: pay, gives: paid}]")
    tools = ["--tools", "mcp:" + spec.replace("HOST", shop.url.removeprefix("http://"))]
    command = ["execute", "w.yaml", "--out", "run"]
    shop.needs = {"Authorization": "another"}
    assert main([*command, *tools]) == 2
    shop.needs, shop.statuses = {"Authorization": header}, [403]
    assert main([*command, *tools]) == 1
    assert main([*command, "--resume"]) == (0 if is_stored else 2)
    assert main([*command, "--resume", *tools]) == 0
    said = "".join(capsys.readouterr())
    said += "".join(path.read_text() for path in (tmp_path / "run").iterdir())
    assert "HTTP 401" in said
    assert (TOKEN in said, BASIC in said, shop.done) == (False, False, ["pay"])


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("http://HOST --token-env UNSET_NAME", "variable UNSET_NAME is not set"),
        (f"http://HOST --token-env {TOKEN}", "takes the name of an environment variable"),
        (f"http://HOST --token {TOKEN}", "followed only by"),
        (f"http://HOST --header 'A: {TOKEN}\nB: c'", "one line of ASCII"),
        (f"http://ann:{TOKEN}/x@HOST", "URL is not valid"),
        (f"no-such-program --api-key {TOKEN}", "cannot connect"),
    ],
)
def test_bad_credentials_are_named_and_not_quoted(spec, message, shop):
    with pytest.raises(WorkflowBenchError, match=message) as caught:
        run([step("pay")], "mcp:" + spec.replace("HOST", shop.url.removeprefix("http://")))
    assert TOKEN not in str(caught.value)


def test_the_sdks_own_server_behind_a_gateway(monkeypatch):
    import uvicorn
    from mcp.server import MCPServer
    from starlette.responses import Response

    shop, statuses = MCPServer("shop", log_level="WARNING"), [429]
    shop.tool(name="pay")(lambda: "paid")
    app = shop.streamable_http_app()

    async def gateway(scope, receive, send):
        headers, answer = dict(scope.get("headers", ())), app
        if headers and headers.get(b"authorization") != f"Bearer {TOKEN}".encode():
            answer = Response(status_code=401)
        elif headers.get(b"mcp-method") == b"tools/call" and statuses:
            answer = Response(status_code=statuses.pop())
        await answer(scope, receive, send)

    monkeypatch.setenv("SHOP", TOKEN)
    server = uvicorn.Server(uvicorn.Config(gateway, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listening:
        thread = threading.Thread(target=server.run, args=([listening],), daemon=True)
        thread.start()
        url = f"http://127.0.0.1:{listening.getsockname()[1]}/mcp"
        try:
            report = run([step("pay")], McpServer(url, token_env="SHOP"))
        finally:
            server.should_exit = True
            thread.join()
    assert (outcomes(report, "pay"), report.success) == (["rate_limited", "delivered"], True)
