"""A chat-completions server on 127.0.0.1 that answers, or misbehaves, as it is told."""

import contextlib
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG, DROP, DRIP = "hang", "drop", "drip"


@dataclass(frozen=True)
class Response:
    body: dict | str
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Received:
    path: str
    headers: dict
    body: dict


def completion(content, finish_reason="stop", usage=(100, 10), **message):
    choice = {"message": {"role": "assistant", "content": content, **message}, "index": 0}
    body = {"id": "1", "object": "chat.completion", "created": 0, "model": "m"}
    body["choices"] = [choice | {"finish_reason": finish_reason}]
    if usage:
        counts = {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
        body["usage"] = counts | {"total_tokens": sum(usage)}
    return Response(body)


def refusal(status, message="no", **headers):
    """An error. Unless told otherwise, it asks to be retried at once, which keeps tests quick."""
    return Response({"error": {"message": message}}, status, headers or {"retry-after-ms": "1"})


class Server(ThreadingHTTPServer):
    """`script` is a function of the request's body, or responses of which the last repeats."""

    request_queue_size = 256

    def __init__(self, *script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = list(script)
        self.received = []
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *details):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def answer(self, request):
        return self.respond(request.body)

    def respond(self, body):
        line = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        return line(body) if callable(line) else line


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):  # the client gave up, or was killed
            super().handle()

    def do_POST(self):
        try:
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        except ValueError:
            raise ConnectionError from None
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.received.append(request := Received(self.path, headers, body))
        response = self.server.answer(request)
        if isinstance(response, Response):
            return self._send(response)
        self.close_connection = True
        if response == HANG:
            self.server.closing.wait()
        elif response == DRIP:
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 9999999\r\n\r\n")
            while not self.server.closing.wait(0.01):
                self.wfile.write(b" ")

    def _send(self, response):
        is_page = isinstance(response.body, str)
        content = (response.body if is_page else json.dumps(response.body)).encode()
        kind = "text/html" if is_page else "application/json"
        headers = {"Content-Type": kind, "Content-Length": len(content), **response.headers}
        lines = [f"HTTP/1.1 {response.status} -", *(f"{k}: {v}" for k, v in headers.items())]
        self.wfile.write("\r\n".join([*lines, "", ""]).encode() + content)
