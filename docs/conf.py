"""How Sphinx builds the manual. The site loads nothing from elsewhere, so it works offline."""

import re
import shutil
from collections.abc import Iterator
from typing import Any

import typer
from sphinx.application import Sphinx
from sphinx.util.inspect import signature, stringify_signature

import workflowbench
from workflowbench.cli import build_app

project = "WorkflowBench"
release = workflowbench.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

myst_heading_anchors = 6  # `page.md#heading` links work as they do on GitHub
smartquotes = False  # it would turn --flag into a dash
default_role = "code"

autodoc_default_options = {"members": True, "exclude-members": "model_config, model_post_init"}
autodoc_member_order = "bysource"
autodoc_inherit_docstrings = False  # those of Gymnasium and pydantic link to their own sites
autodoc_preserve_defaults = True  # a default's repr can hold a path of the building machine
autodoc_typehints = "description"
autodoc_typehints_description_target = "documented"
napoleon_custom_sections = [("Attributes", "params_style")]  # several may share a description
python_maximum_signature_line_length = 88
python_use_unqualified_type_names = True
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"{project} {release}"
html_show_copyright = False
html_copy_source = False


def prepare_docstring(app: Sphinx, what: str, name: str, obj: Any, options: Any, lines: list[str]):
    text = "" if what == "module" else "\n".join(lines)  # a reference page introduces its modules
    lines[:] = markdown_to_rst(text).split("\n")


def markdown_to_rst(text: str) -> str:
    """Translate the Markdown in docstrings: Gymnasium's `## Actions`, lists, and "`Tool`s"."""
    text = re.sub(r"^## (.+)", r"\n.. rubric:: \1\n", text, flags=re.MULTILINE)
    text = text.replace(":\n- ", ":\n\n- ")
    return re.sub(r"(`+[^`]+`+)(\w)?", lambda m: rf"{m[1]}\ {m[2]}" if m[2] else m[0], text)


def prepare_signature(
    app: Sphinx, what: str, name: str, obj: Any, options: Any, arguments: str | None, result: str
):
    if what == "class" and name.startswith("workflowbench.envs."):
        # Sphinx would show the `**given` of the `__new__` that checks the arguments' names.
        found = signature(obj.__init__, bound_method=True)
        arguments = stringify_signature(found, show_annotation=False)
    # A dataclass writes a default factory as `<factory>`, which Sphinx cannot parse.
    return (arguments.replace("<factory>", "..."), result) if arguments else None


def help_sections(context: Any, depth: int = 2) -> Iterator[str]:
    for name, command in getattr(context.command, "commands", {}).items():
        child = typer.Context(command, context, info_name=name, terminal_width=80)
        yield f"{'#' * depth} {child.command_path}\n\n```text\n{child.get_help()}\n```\n"
        yield from help_sections(child, depth + 1)


def add_command_help(app: Sphinx, page: str, source: list[str]):
    """Append every command's `--help` to the command-line reference."""
    if page == "api/commands":
        root = typer.Context(typer.main.get_command(build_app()), info_name="workflowbench")
        source[0] += "\n" + "\n".join(help_sections(root))


def remove_build_cache(app: Sphinx, error: Exception | None):
    """Keep Sphinx's pickles, which hold absolute paths, out of the folder that is published."""
    if app.doctreedir.is_relative_to(app.outdir):
        shutil.rmtree(app.doctreedir, ignore_errors=True)


def setup(app: Sphinx):
    app.connect("autodoc-process-docstring", prepare_docstring, priority=400)  # before Napoleon
    app.connect("autodoc-process-signature", prepare_signature)
    app.connect("source-read", add_command_help)
    app.connect("build-finished", remove_build_cache)
