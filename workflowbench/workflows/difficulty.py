"""What easy, medium and hard mean."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Difficulty:
    look_alikes: int  # how many look-alikes of needed tools the toolbox holds, at most
    fault_rate: float
    steps_a_stage: float

    def budget(self, stages: int) -> int:
        return int(self.steps_a_stage * stages) + 4


LEVELS = {
    "easy": Difficulty(look_alikes=1, fault_rate=0.15, steps_a_stage=3),
    "medium": Difficulty(look_alikes=3, fault_rate=0.25, steps_a_stage=2.5),
    "hard": Difficulty(look_alikes=5, fault_rate=0.35, steps_a_stage=2.25),
}

# The fewest and most stages of each type of task, at each difficulty.
STAGES = {
    "basic_task": {"easy": (1, 1), "medium": (1, 1), "hard": (1, 1)},
    "simple_task": {"easy": (2, 2), "medium": (2, 3), "hard": (3, 3)},
    "data_pipeline": {"easy": (4, 4), "medium": (5, 5), "hard": (5, 6)},
    "api_integration": {"easy": (4, 4), "medium": (5, 5), "hard": (5, 6)},
    "multi_stage_pipeline": {"easy": (6, 6), "medium": (6, 7), "hard": (7, 8)},
}
