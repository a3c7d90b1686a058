"""What the manifest says of a run's models: their settings, and what they have been paid."""

import asyncio
import dataclasses
from collections.abc import Mapping
from pathlib import Path

from workflowbench.llm import Model, Usage
from workflowbench.runs.manifest import Manifest, write_manifest

_SECONDS_BETWEEN_SAVES = 1.0


class Ledger:
    """Adds this process's calls to those that the manifest holds from before a resumption.

    It also has the models keep their replies in the run's folder.
    """

    def __init__(self, out: Path, manifest: Manifest, models: Mapping[str, Model]) -> None:
        self._out, self._manifest, self._models = out, manifest, models
        self._paid_before = paid_in(manifest)
        self._shared_before = shared_in(manifest)
        self._spent_before: dict[str, float] = {
            name: model["spent"] for name, model in manifest.details.get("models", {}).items()
        }
        self.spent_before = spent_in(manifest)
        for model in models.values():
            model.keep_replies_in(out)

    async def keep_saving(self) -> None:
        """So that a kill loses no more than a second's spending from the count against a cap."""
        while True:
            await asyncio.to_thread(self.save)
            await asyncio.sleep(_SECONDS_BETWEEN_SAVES)

    def save(self) -> None:
        entries = {
            name: {
                "settings": model.mask(model.describe()),
                "paid": dataclasses.asdict(self._paid_before.get(name, Usage()) + model.usage),
                "spent": self._spent_before.get(name, 0.0) + model.spent,
                "shared_replies": self._shared_before.get(name, 0) + model.shared_hits,
            }
            for name, model in self._models.items()
        }
        if entries != self._manifest.details.get("models", {}):
            self._manifest.details["models"] = entries
            write_manifest(self._out, self._manifest)


def spent_in(manifest: Manifest) -> float:
    """Return the dollars that count against the run's spending cap."""
    return float(sum(model["spent"] for model in manifest.details.get("models", {}).values()))


def shared_in(manifest: Manifest) -> dict[str, int]:
    """Return how many replies each model took from other runs."""
    models = manifest.details.get("models", {})
    return {name: model.get("shared_replies", 0) for name, model in models.items()}


def paid_in(manifest: Manifest) -> dict[str, Usage]:
    models = manifest.details.get("models", {})
    return {name: Usage(**model["paid"]) for name, model in models.items()}
