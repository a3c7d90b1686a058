"""A small HTTP service on the loopback interface, standing in for a provider of exchange rates."""

import json
import secrets
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

EUROS_A_UNIT = {"EUR": 1, "GBP": 1.2, "JPY": 0.006, "USD": 0.9}  # made up


class RatesService(ThreadingHTTPServer):
    """/token issues a token, which /rates asks for. /mirror/rates is open."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.token = secrets.token_hex()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: RatesService

    def do_GET(self) -> None:
        if self.path == "/token":
            self._answer(self.server.token)
        elif self.path not in ("/rates", "/mirror/rates"):
            self.send_error(404)
        elif self.path == "/rates" and self.headers["Authorization"] != self.server.token:
            self.send_error(401)
        else:
            self._answer(EUROS_A_UNIT)

    def _answer(self, content: object) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def log_message(self, format: str, *args: object) -> None:
        pass
