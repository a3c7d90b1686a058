"""The wordings of the `reworded` split: one model-written file for each built-in domain.

They are test data. Nothing that is scored on that split may be trained or tuned on them.
"""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from workflowbench.documents import read_document


@dataclass(frozen=True)
class Wordings:
    """Sentences, without their full stop.

    Attributes:
        goals: By capability, sentences that ask for its result.
        details: By capability, sentences that tell it from its look-alikes on the way to a goal.
        values: By parameter, sentences with ``{}`` in the place of its value.
        switches: By boolean parameter, the sentences `when_true` and `when_false`.
    """

    goals: Mapping[str, Sequence[str]]
    details: Mapping[str, Sequence[str]]
    values: Mapping[str, Sequence[str]]
    switches: Mapping[str, Mapping[str, str]]

    def clauses(self) -> list[str]:
        """Return every sentence that names a capability, and so is compared with tools."""
        return [text for texts in (*self.goals.values(), *self.details.values()) for text in texts]


@functools.cache
def builtin_wordings() -> Wordings:
    """Return the wordings of all the built-in domains."""
    sections: dict[str, dict[str, Any]] = {section.name: {} for section in fields(Wordings)}
    for path in sorted(Path(__file__).parent.glob("*.yaml")):
        for section, entries in read_document(path).items():
            sections[section] |= entries
    return Wordings(**sections)
