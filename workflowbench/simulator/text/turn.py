"""One entry of a conversation. It stands alone so that reading one loads no simulator."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Turn:
    speaker: Literal["environment", "agent"]
    text: str
