"""The report's page in a browser: from a cell of the heat map to an episode."""

import shutil

import pytest

from workflowbench import load_results, load_suite, run_suite, write_report

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
pytestmark = pytest.mark.slow

MARKUP = "<img src=x><b>name</b>"
OFFLINE = ["--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server"]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    suite = load_suite("smoke", conditions=["clean", "semantic_mismatch", "wrong_wiring"])
    run_suite(suite, {MARKUP: "follower", "expert": "expert"}, folder)
    return write_report(folder, folder).page


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.mark.parametrize("width", [1366, 375], ids=["laptop", "phone"])
def test_the_worst_cell_leads_to_an_episode_beside_its_clean_twin(browser, report, width):
    page, loaded = browser.new_page(viewport={"width": width, "height": 760}), []
    page.on("request", lambda request: loaded.append(request.url))
    page.goto(report.as_uri())
    expect(page.locator(".cell:visible")).to_have_count(0)
    cells = page.locator(".grid a[href]").all()
    min(cells, key=lambda cell: int(cell.locator("em").inner_text())).click()

    results = load_results(report.parent)
    agent, flaw = results.groupby(["agent", "condition"])["success"].mean().idxmin()
    opened = page.locator(".cell:visible")
    expect(opened.locator("h3")).to_have_text(f"{agent} under {flaw}")
    expect(opened.locator("h3")).to_be_in_viewport()
    example = opened.locator(".example").first
    episode = example.locator("summary").first.inner_text().rpartition(" ")[2]
    (row,) = results[(results["agent"] == agent) & (results["id"] == episode)].itertuples()
    expect(example.locator(".request")).to_contain_text("Goals: <")
    lost, twin = example.locator(".episode").all()
    expect(lost).to_contain_text(f"({row.cause})")
    expect(lost.locator("mark").first).to_contain_text("changed by the flaw")
    expect(lost.locator(".first em").first).to_have_text(str(row.cause_step))
    expect(lost).to_contain_text(f"See step {row.cause_step}.")
    expect(lost.locator(".first mark").first).to_contain_text("wrong: ")
    expect(twin).to_contain_text("Success")
    assert (twin.bounding_box()["y"] == lost.bounding_box()["y"]) == (width > 1000)

    assert page.evaluate("document.documentElement.scrollWidth") <= width
    figure = page.locator("picture img").first
    assert (figure.evaluate("image => image.naturalWidth") < 400) == (width < 1000)
    assert page.locator("img[src=x]").count() == 0
    assert {url.partition(":")[0] for url in loaded} <= {"file", "data"}
    opened.get_by_text("Back to the heat map").click()
    expect(page.locator(".cell:visible")).to_have_count(0)
    expect(page.locator(".grid thead")).to_be_in_viewport()
