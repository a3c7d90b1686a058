"""The manual's examples run, its commands exist, its links work, and its site stands alone."""

import itertools
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from tests.api_reference import reference_names
from workflowbench.cli import build_app

ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(DOCS.rglob("*.md"))]
BLOCK = re.compile(r"^(<!-- not run: .+ -->\n)?```python\n((?s:.*?))^```", re.MULTILINE)
SHELL_BLOCK = re.compile(r"^ *```sh\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
# At the start of a command, after any variables and path, or as `python -m workflowbench`.
CALL = re.compile(r"(?:(?:^|[|;&])\s*(?:\w+=\S*\s+)*(?:\S*/)?|-m )workflowbench(?= (.*))")
# An address in a tag that is not a plain link, in a style sheet, or in a script's request.
EXTERNAL = re.compile(
    r"""(?:<(?!a\s)\w+\s[^<>]*?\b(?:src|srcset|href|data|poster)=|url\(|@import\s|fetch\(|import\()"""
    r"""["'`]?(?:https?:)?//[^\s"'`)>]+"""
)


def page_name(page):
    return page.relative_to(ROOT).as_posix()


def examples(page):
    return [code for skipped, code in BLOCK.findall(page.read_text()) if not skipped]


def headings(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    titles = re.findall(r"^#+ (.+)", prose, re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.slow
@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=page_name)
def test_a_pages_examples_run_in_order(page, tmp_path):
    script = tmp_path / "page_examples.py"
    script.write_text("\n".join(examples(page)))
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose):
        file, _, heading = target.partition("#")
        path = page.parent / file if file else page
        assert path.exists(), target
        assert DOCS not in page.parents or DOCS in path.resolve().parents, f"{target} leaves docs/"
        assert not heading or heading in headings(path), target


@pytest.fixture(scope="module")
def root_command():
    return typer.main.get_command(build_app())


def unknown_words(command, text):
    """Yield the commands and flags in the `sh` blocks of `text` that `command` does not have."""
    lines = "".join(SHELL_BLOCK.findall(text)).replace("\\\n", " ").splitlines()
    for arguments in itertools.chain.from_iterable(map(CALL.findall, lines)):
        lexer = shlex.shlex(arguments, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        current = command
        for word in itertools.takewhile(lambda word: not re.fullmatch("[|;&<>]+", word), lexer):
            if flag := re.match(r"\[?(--?[a-zA-Z][\w-]*)", word):
                known = [
                    name for each in current.params for name in each.opts + each.secondary_opts
                ]
                if flag[1] not in [*known, "--help"]:
                    yield flag[1]
            elif hasattr(current, "commands") and not word.isupper():  # COMMAND is a placeholder
                if word not in current.commands:
                    yield word
                    break
                current = current.commands[word]


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_shell_examples_name_real_commands_and_flags(page, root_command):
    assert list(unknown_words(root_command, page.read_text())) == []


@pytest.mark.parametrize(
    ("line", "unknown"),
    [
        ("workflowbench bench --suite=smoke --no-share-replies  # not --this", []),
        ("workflowbench tools list --json | sort --unique", []),
        ("workflowbench execute a.yaml --tools 'mcp:server --port 1'", []),
        ("workflowbench bnech --suite smoke", ["bnech"]),
        ("A=b .venv/bin/workflowbench tools lsit", ["lsit"]),
        ("python -m workflowbench bench --suite smoke \\\n  --agnet expert", ["--agnet"]),
        ("workflowbench bench && workflowbench report runs [--suite smoke]", ["--suite"]),
    ],
)
def test_a_mistyped_shell_example_is_noticed(line, unknown, root_command):
    assert list(unknown_words(root_command, f"```sh\n{line}\n```\n")) == unknown


@pytest.mark.parametrize(
    ("text", "is_external"),
    [
        ('<script defer src="https://example.org/mathjax.js"></script>', True),
        ('<link rel="stylesheet" href="//example.org/font.css">', True),
        ("src: url(https://example.org/font.woff2)", True),
        ('<a class="muted-link" href="https://example.org/">', False),
        ('<img alt="A plot" src="_images/plot.png">', False),
    ],
)
def test_an_external_resource_is_noticed(text, is_external):
    assert bool(EXTERNAL.search(text)) == is_external


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    build = [sys.executable, "-m", "sphinx", "--quiet", DOCS, folder]
    done = subprocess.run(build, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return folder


@pytest.mark.slow
def test_the_site_loads_nothing_from_elsewhere_and_names_no_local_path(site):
    local_paths = [f"{folder}{os.sep}" for folder in (ROOT, sys.prefix, Path.home() / ".cache")]
    for file in filter(Path.is_file, site.rglob("*")):
        text = file.read_text("utf-8", errors="replace")
        assert EXTERNAL.findall(text) == [], file
        assert [path for path in local_paths if path in text] == [], file


@pytest.mark.slow
def test_the_site_shows_every_public_name_and_command(site, root_command):
    html = "".join(page.read_text("utf-8") for page in (site / "api").glob("*.html"))
    wanted = {f"{module}.{name}" for module, name in reference_names()}
    wanted |= {f"workflowbench-{name}" for name in root_command.commands}
    assert wanted - set(re.findall(r'id="([^"]+)"', html)) == set()
