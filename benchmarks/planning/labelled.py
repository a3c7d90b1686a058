"""Requests with their labels inline, one a line. All are model-written and model-labelled.

    [words]<capability>      the words ask for it; `a|b` is either, and `a+b` both
    [words]<!>               they ask for what the catalog cannot do
    [words]<have:artifact>   the user has this already
    {words}<parameter=JSON>  they state a value; null if they fix no exact one

A file beside a catalog of its name is about that catalog, and any other about the built-in one.
"""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from workflowbench.tools.catalog import Catalog
from workflowbench.tools.formats.loading import builtin_catalog, load_catalog

REQUESTS = Path(__file__).with_name("requests")
BUILTIN = builtin_catalog()

_MARKUP = re.compile(r"([\[{])|[\]}]<([^<>]+)>")


class Label(NamedTuple):
    kind: str  # clause, given or value
    start: int
    end: int
    # A clause's sets of capabilities, one of each being asked for; an artifact; (parameter, value).
    meaning: Any


@dataclass(frozen=True)
class LabelledRequest:
    text: str
    labels: tuple[Label, ...]
    catalog: Catalog

    def meanings(self, kind):
        return [label.meaning for label in self.labels if label.kind == kind]

    @property
    def is_doable(self):
        return all(self.meanings("clause"))


def parse(line, catalog):
    text, opened, labels, at = "", [], [], 0
    for found in _MARKUP.finditer(line):
        text, at = text + line[at : found.start()], found.end()
        if found[1]:
            opened.append(len(text))
            continue
        place, label = (opened.pop(), len(text)), found[2]
        if found[0].startswith("}"):
            name, _, value = label.partition("=")
            labels.append(Label("value", *place, (name, json.loads(value))))
        elif label.startswith("have:"):
            labels.append(Label("given", *place, label.removeprefix("have:")))
        else:
            asked = [frozenset(part.split("|")) for part in label.split("+") if label != "!"]
            labels.append(Label("clause", *place, tuple(asked)))
    return LabelledRequest(text + line[at:], tuple(labels), catalog)


def read_split(split):
    """The requests of each file of `train`, `validation` or `test`, by its name."""
    files = {}
    for path in sorted((REQUESTS / split).glob("*.txt")):
        own = path.with_suffix(".yaml")
        catalog = load_catalog(own).catalog if own.exists() else BUILTIN
        lines = path.read_text("utf-8").splitlines()
        files[path.stem] = [parse(line, catalog) for line in lines if line.strip()[:1] not in "#"]
    return files
