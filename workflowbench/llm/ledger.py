"""The ledger of what a run has paid for its models, kept in the run's manifest."""

import asyncio
import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from workflowbench.documents import validate
from workflowbench.llm.messages import Usage
from workflowbench.llm.meter import Meter
from workflowbench.llm.model import Model
from workflowbench.llm.spending import Spending
from workflowbench.runs.manifest import MANIFEST_FILE, Manifest, write_manifest

_SECONDS_BETWEEN_SAVES = 1.0


class Ledger:
    """Adds this process's calls to those that the manifest holds from before a resumption.

    It also has the models keep their replies in the run's folder. `since` is the `spending` that
    each model had when the run took it over, which is not the run's to pay. `meters` are those of
    a benchmark's agents that make their own calls.
    """

    def __init__(
        self,
        out: Path,
        manifest: Manifest,
        models: Mapping[str, Model],
        since: Mapping[Model, Spending] | None = None,
        meters: Mapping[str, Meter] | None = None,
    ) -> None:
        self._meters = meters or {}
        self._out, self._manifest, self._models = out, manifest, models
        self._since = since or dict.fromkeys(models.values(), Spending())
        self._before = _read(manifest)
        self.spent_before = spent_in(manifest)
        for model in self._since:
            model.keep_replies_in(out)

    def total(self) -> Spending:
        """Return what the whole run has paid. A model with two roles counts once."""
        return sum([*self._before.values(), *map(self._added_by, self._since)], Spending())

    def save(self) -> None:
        """Write the manifest, if the spending has changed."""
        key, entry = self._entry()
        if entry != self._manifest.details.get(key, {}):
            self._manifest.details[key] = entry
            write_manifest(self._out, self._manifest)

    async def keep_saving(self) -> None:
        """Save every second, so that a kill loses little from the count against a cap."""
        while True:
            await asyncio.to_thread(self.save)
            await asyncio.sleep(_SECONDS_BETWEEN_SAVES)

    def _added_by(self, model: Model) -> Spending:
        return model.spending - self._since[model]

    def _entry(self) -> tuple[str, Any]:
        """Return the key and the value in the manifest's details, as `_read` takes them."""
        total = self.total()
        if self._manifest.kind == "program":
            return "spent", total.spent
        if self._manifest.kind == "search":
            return "paid", {"usage": dataclasses.asdict(total.paid), "against_cap": total.spent}
        reported = {
            name: (self._before.get(name, Spending()) + meter.spending).model_dump()
            for name, meter in self._meters.items()
            if name in self._before or meter.spending != Spending()
        }
        return "models", reported | {
            name: {"settings": model.mask(model.describe())}
            | (self._before.get(name, Spending()) + self._added_by(model)).model_dump()
            for name, model in self._models.items()
        }


def _read(manifest: Manifest) -> dict[str, Spending]:
    """Return a benchmark's spending by model, or another run's total under the empty name."""
    details = manifest.details
    if manifest.kind == "program":
        rows = {"": {"spent": details.get("spent", 0.0)}}
    elif manifest.kind == "search":
        paid = details.get("paid", {})
        rows = {"": {"paid": paid.get("usage", {}), "spent": paid.get("against_cap", 0.0)}}
    else:
        rows = details.get("models", {})
    return {name: validate(Spending, row, MANIFEST_FILE) for name, row in rows.items()}


def spent_in(manifest: Manifest) -> float:
    """Return the dollars that count against the run's spending cap."""
    return float(sum(each.spent for each in _read(manifest).values()))


def shared_in(manifest: Manifest) -> dict[str, int]:
    """Return how many replies each of a benchmark's models took from other runs."""
    return {name: each.shared_replies for name, each in _read(manifest).items()}


def paid_in(manifest: Manifest) -> dict[str, Usage]:
    """Return the calls, tokens and dollars of each of a benchmark's models."""
    return {name: each.paid for name, each in _read(manifest).items()}
