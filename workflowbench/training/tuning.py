"""Resuming a run with other tuning, such as a lower learning rate or more steps."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from workflowbench.runs.manifest import MANIFEST_FILE, Manifest, read_manifest


def continuing(out: Path, settings: Mapping[str, Any], identity: Mapping[str, Any]) -> Manifest:
    """The manifest to open `out` with, such that only a change in `identity` is refused.

    Once the run is open, its manifest's config should be set to `settings`.
    """
    if not (out / MANIFEST_FILE).exists():
        return Manifest(kind="training", config=dict(settings))
    stored = read_manifest(out, "training").config
    return Manifest(
        kind="training", config=_overlaid(stored, identity, _partial(settings, identity))
    )


def _partial(settings: Mapping[str, Any], identity: Mapping[str, Any]) -> set[str]:
    """The sections of which the identity takes only some keys."""
    return {key for key, value in identity.items() if value != settings[key]}


def _overlaid(
    stored: Mapping[str, Any], identity: Mapping[str, Any], partial: Collection[str]
) -> dict[str, Any]:
    return {**stored, **identity} | {key: stored.get(key, {}) | identity[key] for key in partial}
