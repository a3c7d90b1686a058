import math
import shutil

import pytest

from tests.monitor.samples import post_job, write_run
from workflowbench.monitor import Watcher
from workflowbench.monitor.server import tokens
from workflowbench.monitor.server.database import open_database
from workflowbench.runs.lines import append_metrics

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=60_000)
pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=document.title=1><b>name</b>"
LOOPBACK_ONLY = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]


@pytest.fixture
def page():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program, args=LOOPBACK_ONLY)
        opened, errors = browser.new_page(), []
        opened.set_default_timeout(60_000)
        opened.on("pageerror", lambda error: errors.append(error))
        yield opened
    assert errors == []


def test_an_operators_round(page, root, serve):
    write_run(root / "fallen", [10.0] * 30 + [1.0] * 5, status="failed", learning_rate=0.1)
    trainer = Watcher(root / "live")
    trainer.log(1, {"reward": 1})
    server, requested = serve("--scan-seconds", "0"), []
    post_job(
        server.api, "odd", [{"train/kl": 1.2, "reward": 1e308}, {"reward": -1e308}], name=MARKUP
    )
    page.on("request", lambda request: requested.append(request.url))
    page.goto(server.url)
    page.get_by_role("button", name="Diagnose all").click()
    expect(page.locator("#jobs .badge")).to_have_text(["critical 20", "warning 70", "healthy 100"])
    expect(page.locator("#job-name")).to_have_text(MARKUP)
    assert page.locator("img, b").count() == 0
    assert "NaN" not in page.locator("#charts").inner_html()

    page.get_by_role("link", name="fallen").click()
    expect(page.locator(".marker text")).to_have_text("reward_collapse")
    page.get_by_role("button", name="Apply suggestion").click()
    expect(page.locator("#applied")).to_contain_text("learning_rate 0.1 → 0.05")
    expect(page.locator("#stop")).to_be_disabled()

    page.get_by_role("link", name="live").click()
    expect(page.locator("figcaption")).to_contain_text("1 at 1")
    append_metrics(root / "live", 2, {"rollout/reward": math.nan})
    expect(page.locator("circle.broken")).to_have_count(1)
    page.locator("#diagnose").click()
    expect(page.locator("#history tr").first).to_contain_text("nan_inf (critical)")
    expect(page.locator(".anomaly")).to_contain_text("nan_inf")
    expect(page.get_by_role("button", name="Apply suggestion")).to_have_count(0)
    page.once("dialog", lambda dialog: dialog.accept())
    page.locator("#stop").click()
    expect(page.locator("#notice")).to_have_text("The trainer has been told to stop.")
    assert trainer.poll().status == "stopped"
    assert all(url.startswith(server.url) for url in requested)

    server.kill()
    expect(page.locator("#offline")).to_contain_text("Not up to date")


def test_a_new_run_appears_unasked_and_a_deleted_one_is_removed(page, root, serve):
    page.goto(serve().url)
    expect(page.locator("#jobs-note")).to_contain_text("No jobs yet")
    append_metrics(write_run(root / "a", [1.0], status="finished"), 2, {"eval/success": 0.5})
    expect(page.locator("figcaption").first).to_contain_text("eval/success")
    expect(page.locator("#jobs")).to_contain_text("finished · logged")
    expect(page.locator("#remove")).to_be_hidden()
    page.get_by_role("button", name="Diagnose all").click()
    expect(page.locator("#notice")).to_contain_text("last diagnosis: a (finished)")
    shutil.rmtree(root / "a")
    page.once("dialog", lambda dialog: dialog.accept())
    page.locator("#remove").click()
    expect(page.locator("#jobs-note")).to_contain_text("No jobs yet")


def test_a_viewer_signs_in_and_has_no_buttons(page, root, serve):
    write_run(root / "a", [1.0])
    secret = tokens.create(open_database(root, None), "reader", "viewer")
    page.goto(serve().url)
    for token, part, text in (("wrong", "#notice", "not accepted"), (secret, "#job-name", "a")):
        page.get_by_label("Access token").fill(token)
        page.get_by_role("button", name="Sign in").click()
        expect(page.locator(part)).to_contain_text(text)
    expect(page.get_by_role("button")).to_have_text(["Sign out"])


def test_another_sites_page_cannot_stop_a_job(page, serve):
    server = serve()
    post_job(server.api, "a")
    form = f'<form method="post" action="{server.url}/api/monitoring/a/stop"><button>Go</button>'
    page.goto(f"data:text/html,{form}")
    page.get_by_role("button").click()
    expect(page.locator("body")).to_contain_text("may not make changes")
    assert server.api.get("/jobs/a").json()["status"] == "running"
