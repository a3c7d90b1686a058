"""The manual's examples run, and its links lead somewhere."""

import importlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
API = ROOT / "docs" / "api.md"
BLOCK = re.compile(r"^(<!-- not run: .+ -->\n)?```python\n((?s:.*?))^```", re.MULTILINE)


def examples(page):
    return [code for skipped, code in BLOCK.findall(page.read_text()) if not skipped]


def headings(page):
    titles = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.slow
@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_a_pages_examples_run_in_order(page, tmp_path):
    script = tmp_path / "page_examples.py"
    script.write_text("\n".join(examples(page)))
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose):
        file, _, heading = target.partition("#")
        path = page.parent / file if file else page
        assert path.exists(), target
        assert not heading or heading in headings(path), target


def test_the_api_page_lists_what_can_be_imported_and_all_that_is_exported():
    rows = re.findall(
        r"^\| `(workflowbench[\w.]*)` \| ([^|,]+(?:, `[^|,]+)*)", API.read_text(), re.M
    )
    listed = {(module, name) for module, names in rows for name in re.findall(r"`(\w+)`", names)}
    assert len(listed) > 80
    for module, name in listed:
        assert hasattr(importlib.import_module(module), name), (module, name)
    for module in {module for module, _ in listed}:
        exported = getattr(importlib.import_module(module), "__all__", ())
        assert {(module, name) for name in exported} <= listed
