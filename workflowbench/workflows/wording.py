"""Putting a route into words."""

import json
from collections.abc import Mapping, Sequence
from random import Random
from typing import Any

from workflowbench.tools.catalog import Catalog
from workflowbench.tools.tool import in_words
from workflowbench.workflows.routes import Route


def clauses_for(catalog: Catalog, route: Route, rng: Random) -> list[str]:
    """What a user would ask for: the goals, and each stage that could be mistaken for another."""
    return [
        rng.choice(tool.requests or (in_words(tool.capability),))
        for tool in route.tools
        if tool.gives in route.goals or catalog.look_alikes(tool.name)
    ]


def request_for(
    catalog: Catalog, route: Route, clauses: Sequence[str], values: Mapping[str, Any]
) -> str:
    asked = _listed(clauses)
    sentences = [f"{asked[0].upper()}{asked[1:]}."]
    if route.given:
        sentences.insert(
            0, f"You have {_listed(list(map(catalog.describe_artifact, route.given)))}."
        )
    if values:
        stated = [f"{name} {json.dumps(v, ensure_ascii=False)}" for name, v in values.items()]
        sentences.append(f"Use {_listed(stated)}.")
    return " ".join(sentences)


def _listed(parts: Sequence[str]) -> str:
    if len(parts) < 3:
        return " and ".join(parts)
    return f"{', '.join(parts[:-1])}, and {parts[-1]}"
