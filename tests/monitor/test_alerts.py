import email
import os
import socketserver

import pytest

from tests.monitor.samples import Hook, listening, post_job, post_rows, write_run
from workflowbench.cli import main
from workflowbench.monitor.server import alerts


@pytest.fixture
def sent(monitor):
    """Delivers what is pending, and returns the severities of all that has been sent."""
    received = []
    monitor.channels["test"] = received.append

    def deliver():
        alerts.AlertSender(monitor.database, monitor.channels).deliver()
        return [content["anomaly"]["severity"] for content in received]

    return deliver


class Mailbox(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            if line.lower().startswith(b"data"):
                self.wfile.write(b"354 go on\r\n")
                text = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.received.append(email.message_from_bytes(text))
            self.wfile.write(b"221 bye\r\n" if line.lower().startswith(b"quit") else b"250 ok\r\n")


def test_an_anomaly_is_sent_once_from_high_and_again_only_if_it_worsens(client, sent):
    post_job(client, "a")
    seen = []
    for step, kl in enumerate([1.2, 1.7, 1.7, 2.5, 2.5], start=1):
        post_rows(client, "a", [{"train/kl": kl}], start=step)
        seen.append((client.post("/a/diagnose").json()["status"], len(sent())))
    assert seen == [("running", 0), ("running", 1), ("running", 1), ("failed", 2), ("failed", 2)]
    assert sent() == ["high", "critical"]
    assert len(client.get("/a/anomalies").json()) == 1


def test_an_anomaly_that_clears_and_later_returns_is_a_new_one(client, sent):
    post_job(client, "a")
    for start, kl in ((1, 1.7), (11, 0.1), (21, 1.7)):
        post_rows(client, "a", [{"train/kl": kl}] * 10, start=start)
        client.post("/diagnose-all")
    assert sent() == ["high", "high"]
    assert [bool(past["resolved"]) for past in client.get("/a/anomalies").json()] == [False, True]


def test_a_run_that_ended_long_ago_alerts_nobody(client, root, sent):
    for name in ("old", "new"):
        write_run(root / name, [float("nan")], status="failed")
    os.utime(root / "old" / "metrics.jsonl", (0, 1))
    client.post("/diagnose-all")
    assert sent() == ["critical"]
    assert client.get("/old/alerts").json() == []


def test_a_webhook_is_tried_until_it_takes_the_alert(client, monitor):
    with listening(Hook) as hook:
        monitor.channels["webhook"] = alerts.webhook(f"http://127.0.0.1:{hook.server_address[1]}/x")
        post_job(client, "a", [{"reward": "nan"}], name="<!channel>")
        client.post("/a/diagnose")
        states = []
        for hook.status in (500, 302, 200, 200):
            courier = alerts.AlertSender(monitor.database, monitor.channels)
            courier.deliver()
            courier.deliver()
            (alert,) = client.get("/a/alerts").json()
            states.append((alert["state"], alert["error"]))
    assert states[:3] == [
        ("pending", "HTTPError 500"),
        ("pending", "HTTPError 302"),
        ("sent", None),
    ]
    assert len(hook.received) == 3
    assert hook.received[-1]["text"].startswith("&lt;!channel&gt; (failed): critical nan_inf")


def test_e_mail_arrives_and_a_password_is_never_sent_in_the_clear(client, monitor):
    with listening(Mailbox) as mailbox:
        for name, login in (("open", ""), ("login", "user:secret@")):
            url = f"smtp://{login}127.0.0.1:{mailbox.server_address[1]}"
            monitor.channels[name] = alerts.email(url, "from@example.test", ["to@example.test"])
        post_job(client, "a", [{"reward": "inf"}])
        client.post("/a/diagnose")
        alerts.AlertSender(monitor.database, monitor.channels).deliver()
    (message,) = mailbox.received
    assert (message["Subject"], message["To"]) == ("critical: nan_inf in a", "to@example.test")
    errors = {alert["channel"]: alert["error"] for alert in client.get("/a/alerts").json()}
    assert errors == {"open": None, "login": "SMTPNotSupportedError"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--webhook", "not a url"], "http:// or https://"),
        (["--email-to", "to@example.test"], "--smtp"),
        (["--tls-cert", "missing.pem"], "TLS certificate"),
        (["--database", "mysql:///x"], "SQLite file"),
    ],
)
def test_bad_options_are_refused_at_the_start(root, capsys, options, cause):
    assert main(["serve", "--runs", str(root), "--port", "0", *options]) == 2
    assert cause in capsys.readouterr().err
