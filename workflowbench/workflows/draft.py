"""A plan under edit, which records what is done to it."""

from dataclasses import dataclass, replace
from typing import Self

from workflowbench.errors import WorkflowBenchError
from workflowbench.workflows.plan import Step, Workflow


@dataclass(frozen=True)
class Edit:
    """`at` is a step's index in the clean plan; `detail` says what became of it."""

    kind: str
    at: int
    detail: str = ""


@dataclass(frozen=True)
class PlanDraft:
    """What a flaw takes and returns. Each method gives a new draft.

    Methods name a step by its index in the clean plan, so one edit never shifts another's target.
    """

    steps: tuple[Step, ...]
    origins: tuple[int | None, ...]  # each step's index in the clean plan; None if it was added
    edits: tuple[Edit, ...] = ()

    @classmethod
    def of(cls, plan: Workflow) -> Self:
        return cls(plan.steps, tuple(range(len(plan.steps))))

    @property
    def workflow(self) -> Workflow:
        """The plan as an agent gets it, with no trace of the edits."""
        return Workflow(self.steps)

    def drop(self, at: int) -> Self:
        place = self._place_of(at)
        return self._spliced(place, place + 1)._noting("drop", at, self.steps[place].tool)

    def replace(self, at: int, step: Step) -> Self:
        place = self._place_of(at)
        return self._spliced(place, place + 1, step, at)._noting("replace", at, str(step))

    def insert_after(self, at: int, step: Step) -> Self:
        """Add a step after step `at`, and after whatever was added there before."""
        place = self._place_of(at) + 1
        while place < len(self.steps) and self.origins[place] is None:
            place += 1
        return self._spliced(place, place, step)._noting("insert", at, str(step))

    def move_before(self, at: int, other: int) -> Self:
        place = self._place_of(at)
        without = self._spliced(place, place + 1)
        target = without._place_of(other)
        moved = without._spliced(target, target, self.steps[place], at)
        return moved._noting("move", at, f"before {without.steps[target].tool}")

    def _place_of(self, at: int) -> int:
        if at not in self.origins:
            left = [origin for origin in self.origins if origin is not None]
            raise WorkflowBenchError(f"the plan has no step {at!r} to edit; it has {left}")
        return self.origins.index(at)

    def _spliced(
        self, start: int, stop: int, step: Step | None = None, origin: int | None = None
    ) -> Self:
        steps, origins = ((), ()) if step is None else ((step,), (origin,))
        return type(self)(
            (*self.steps[:start], *steps, *self.steps[stop:]),
            (*self.origins[:start], *origins, *self.origins[stop:]),
            self.edits,
        )

    def _noting(self, kind: str, at: int, detail: str) -> Self:
        return replace(self, edits=(*self.edits, Edit(kind, at, detail)))
