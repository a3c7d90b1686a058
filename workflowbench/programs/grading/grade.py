"""The five levels of reward."""

from dataclasses import dataclass
from typing import Literal

Level = Literal["correct", "equivalent", "partial", "wrong", "failed"]

REWARDS: dict[Level, float] = {
    "correct": 1.0,
    "equivalent": 0.7,
    "partial": 0.4,
    "wrong": 0.2,
    "failed": 0.0,
}


@dataclass(frozen=True)
class Grade:
    """`extracted` is the part of the answer that was compared; `detail` never quotes the gold."""

    level: Level
    extracted: str = ""
    detail: str = ""

    @property
    def reward(self) -> float:
        return REWARDS[self.level]

    @property
    def correct(self) -> bool:
        """What plain accuracy counts. A judge's opinion is not part of it."""
        return self.level == "correct"
