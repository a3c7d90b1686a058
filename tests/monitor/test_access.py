import pytest
from fastapi.testclient import TestClient

from tests.monitor.samples import post_job, write_run
from workflowbench.cli import main
from workflowbench.monitor.server import app, guard, tokens


@pytest.fixture
def location():
    return None


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


def operations(client):
    for path, methods in client.app.openapi()["paths"].items():
        filled = path.format(job_id="a", anomaly_type="nan_inf").removeprefix("/api/monitoring")
        yield from ((method, filled) for method in methods)


def test_every_route_needs_a_token_and_every_change_an_operator(client, monitor):
    post_job(client, "a")
    viewer = bearer(tokens.create(monitor.database, "reader", "viewer"))
    for method, path in operations(client):
        assert client.request(method, path).status_code == 401
        assert client.request(method, path, headers=bearer("wb_wrong")).status_code == 401
        expected = 200 if method == "get" else 403
        assert client.request(method, path, headers=viewer).status_code == expected


def test_tokens_from_the_command_line(client, root, capsys):
    where = ["--runs", str(root)]
    assert main(["token", "create", "ci", "--role", "operator", *where]) == 0
    secret = capsys.readouterr().out.strip()
    assert client.post("/diagnose-all", headers=bearer(secret)).is_success
    assert client.get("/audit", headers=bearer(secret)).json()[0]["actor"] == "ci"
    assert not any(secret.encode() in file.read_bytes() for file in root.iterdir())
    assert main(["token", "create", "ci", *where]) == 2
    assert main(["token", "create", "other", "--role", "admin", *where]) == 2

    assert main(["token", "revoke", "ci", *where]) == main(["token", "list", *where]) == 0
    assert capsys.readouterr().out == "ci\trevoked\n"
    assert client.get("/jobs", headers=bearer(secret)).status_code == 401
    assert client.get("/jobs").status_code == 401


def test_a_token_for_another_folder_does_not_pass_unnoticed(tmp_path, capsys):
    typo = tmp_path / "typo"
    assert main(["token", "list", "--runs", str(typo)]) == 2
    assert not typo.exists()
    assert main(["token", "create", "ci", "--runs", str(typo)]) == 0
    assert f"only the server of --runs {typo}" in capsys.readouterr().err


def test_a_public_server_is_closed_without_tokens(monitor, root, capsys, monkeypatch):
    public = TestClient(app.create_app(monitor, public=True), "http://localhost")
    assert public.get("/api/monitoring/jobs").status_code == 401
    monkeypatch.setattr(app.socket, "create_server", lambda *_, **__: pytest.fail("it listened"))
    assert main(["serve", "--runs", str(root), "--host", "0.0.0.0"]) == 2
    assert "needs tokens" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://other.test"}, 403),
        ({"Origin": "http://localhost:3000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Host": "other.test", "Sec-Fetch-Site": "same-origin"}, 403),
        ({"Origin": "http://localhost"}, 200),
        ({"Host": "[::1]:8000", "Sec-Fetch-Site": "same-origin"}, 200),
    ],
)
def test_only_our_own_page_may_make_a_change(client, headers, status):
    assert client.post("/diagnose-all", headers=headers).status_code == status
    assert len(client.get("/audit").json()) == (status == 200)


def test_no_path_leads_out_of_the_runs_folder(client, root):
    outside = write_run(root.parent / "runs-private", [1.0])
    (root / "link").symlink_to(outside)
    for path in ("../runs-private", str(outside), "link", "link/metrics.jsonl", "../missing"):
        reply = client.post("/jobs", json={"job_id": "a", "path": path})
        assert reply.json() == {"detail": "the path is not inside the runs folder"}
    assert client.post("/jobs", json={"job_id": "a", "path": "x" * 400}).status_code == 409

    (root / "b").mkdir()
    (root / "b" / "metrics.jsonl").symlink_to(outside / "metrics.jsonl")
    (root / "c").mkdir()
    client.post("/jobs", json={"job_id": "c", "path": "c"})
    (root / "c").rmdir()
    (root / "c").symlink_to(outside)
    client.post("/diagnose-all")
    assert [job["rows"] for job in client.get("/jobs").json()["jobs"]] == [0, 0]
    assert client.post("/c/stop").status_code == 409
    assert not (outside / "stop.json").exists()


def test_a_request_cannot_name_an_alert_address(client):
    for fields in ({"webhook": "x"}, {"settings": {"email": "x"}}):
        assert client.post("/jobs", json={"job_id": "a", **fields}).status_code == 422


def test_an_oversized_body_is_refused_with_or_without_a_length(client):
    body = b" " * guard.MAX_BODY_BYTES + b'{"job_id": "a"}'
    for content in (body, iter([body])):
        reply = client.post("/jobs", content=content, headers={"content-type": "application/json"})
        assert reply.status_code == 413
