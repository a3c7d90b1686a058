"""Sending alerts. Their addresses come from whoever starts the server, never from a request."""

import http.client
import json
import logging
import math
import smtplib
import ssl
import time
from collections.abc import Callable, Mapping, Sequence
from email.message import EmailMessage
from email.utils import formatdate
from html import escape
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from sqlmodel import col, select

from workflowbench.errors import WorkflowBenchError
from workflowbench.monitor.server.database import Alert, MonitorDatabase

Channel = Callable[[Mapping[str, Any]], None]

MAX_ATTEMPTS = 30
REST_SECONDS = 60

_TIMEOUT = 10
_log = logging.getLogger("workflowbench.monitor")


class _NoRedirects(HTTPRedirectHandler):
    """A redirected POST loses its body, and would then pass for delivered."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


def webhook(url: str) -> Channel:
    if _split(url, "--webhook", ("http", "https")).username:
        raise WorkflowBenchError("--webhook cannot hold a user name; put its secret in the path")

    def send(content: Mapping[str, Any]) -> None:
        # Chat services show `text`, and read <...> in it as a mention or a link.
        body = json.dumps({"text": escape(_headline(content), quote=False), **content}).encode()
        request = Request(url, body, {"Content-Type": "application/json"})
        build_opener(_NoRedirects).open(request, timeout=_TIMEOUT).close()

    return send


def email(url: str, sender: str, recipients: Sequence[str]) -> Channel:
    server = _split(url, "--smtp", ("smtp", "smtps"))
    for address in (sender, *recipients):
        if "@" not in address or not address.isprintable():
            raise WorkflowBenchError(f"{address!r} is not an e-mail address")

    def send(content: Mapping[str, Any]) -> None:
        anomaly, message = content["anomaly"], EmailMessage()
        message["From"], message["To"] = sender, ", ".join(recipients)
        message["Subject"] = (
            f"{anomaly['severity']}: {anomaly['anomaly_type']} in {content['job_id']}"
        )
        message["Date"] = formatdate()
        message.set_content(f"{_headline(content)}\n\n{anomaly['suggestion']}")
        with _connect(server) as connection:
            if server.username:
                if server.scheme == "smtp":  # a password never travels in the clear
                    connection.starttls(context=ssl.create_default_context())
                connection.login(unquote(server.username), unquote(server.password or ""))
            connection.send_message(message)

    return send


def _connect(server: SplitResult) -> smtplib.SMTP:
    host, port = str(server.hostname), server.port or 0
    if server.scheme == "smtps":
        return smtplib.SMTP_SSL(host, port, timeout=_TIMEOUT, context=ssl.create_default_context())
    return smtplib.SMTP(host, port, timeout=_TIMEOUT)


def _split(url: str, option: str, schemes: tuple[str, str]) -> SplitResult:
    try:
        parts = urlsplit(url)
        if parts.scheme in schemes and parts.hostname and parts.port != 0:
            return parts
    except ValueError:
        pass
    raise WorkflowBenchError(f"{option} must be a URL that starts {':// or '.join(schemes)}://")


def _headline(content: Mapping[str, Any]) -> str:
    anomaly = content["anomaly"]
    return (
        f"{content['job_name']} ({content['job_status']}): {anomaly['severity']} "
        f"{anomaly['anomaly_type']} at step {anomaly['step']}: {anomaly['message']}"
    )


class AlertSender:
    """Delivers pending alerts. A channel that fails rests, and then tries the same alert again."""

    def __init__(self, database: MonitorDatabase, channels: Mapping[str, Channel]) -> None:
        self._database, self._channels = database, channels
        self._rests_until = dict.fromkeys(channels, -math.inf)

    def deliver(self) -> None:
        with self._database.reading() as session:
            waiting = select(Alert).where(Alert.state == "pending")
            pending = session.exec(waiting.order_by(col(Alert.id))).all()
        for alert in pending:
            if self._rests_until.get(alert.channel, math.inf) > time.monotonic():
                continue
            error = self._send(alert)
            with self._database.writing() as session:
                if stored := session.get(Alert, alert.id):
                    stored.attempts, stored.error = stored.attempts + 1, error
                    if error is None or stored.attempts >= MAX_ATTEMPTS:
                        stored.state = "abandoned" if error else "sent"

    def _send(self, alert: Alert) -> str | None:
        try:
            self._channels[alert.channel](alert.content)
        except (OSError, http.client.HTTPException, ValueError) as failure:
            # Only the kind of failure is kept: its message may quote a secret in the address.
            error = f"{type(failure).__name__} {getattr(failure, 'code', '')}".strip()
            _log.warning("an alert by %s failed: %s", alert.channel, error)
            self._rests_until[alert.channel] = time.monotonic() + REST_SECONDS
            return error
        return None
