"""The public names, as the pages of the API reference ask Sphinx for them."""

import importlib
import re
from pathlib import Path

PAGES = sorted((Path(__file__).parents[1] / "docs" / "api").glob("*.md"))
DIRECTIVE = re.compile(r"^\.\. auto(\w+):: ([\w.]+)", re.MULTILINE)


def reference_names():
    """Yield each name's module and the name. A whole module stands for its `__all__`."""
    for kind, path in DIRECTIVE.findall("\n".join(page.read_text() for page in PAGES)):
        if kind == "module":
            yield from ((path, name) for name in importlib.import_module(path).__all__)
        else:
            yield tuple(path.rsplit(".", 1))
