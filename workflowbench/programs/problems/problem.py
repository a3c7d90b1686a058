"""One problem, and its row in WorkflowBench's own JSON Lines."""

import hashlib
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict

from workflowbench.documents import validate
from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.programs.grading.extraction import gold_answer
from workflowbench.programs.grading.steps import split_tests

Domain = Literal["math", "code", "qa"]
DOMAINS: tuple[Domain, ...] = ("math", "code", "qa")


@dataclass(frozen=True)
class Problem:
    """A math, code or QA problem.

    A program sees only `text`, `entry_point` and, through the operator `Test`, `public_tests`.

    Attributes:
        id: The problem's name in results.
        text: The problem statement.
        domain: `math`, `code` or `qa`.
        answers: The accepted answers. For code, the reference solution, if there is one.
        source: The name of its data set.
        meta: Any other fields, which are kept and not used.
        entry_point: The name of the function that a code problem asks for.
        test: The hidden tests that grade a code problem.
        public_tests: The tests that a program may run.
    """

    id: str
    text: str
    domain: Domain
    answers: tuple[str, ...] = field(default=(), repr=False)
    source: str = ""
    meta: Mapping[str, Any] = field(default_factory=dict, hash=False)
    entry_point: str = ""
    test: str = field(default="", repr=False)
    public_tests: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_choice("problem_type", self.domain, DOMAINS)
        if not self.text.strip():
            raise WorkflowBenchError("the problem is empty")
        if isinstance(self.answers, str):
            raise WorkflowBenchError("answers must be a tuple of texts, not one text")
        if self.domain != "code":
            if not self.answers or not all(answer.strip() for answer in self.answers):
                raise WorkflowBenchError("ground_truth is missing or empty")
        elif not self.entry_point.isidentifier():
            raise WorkflowBenchError(
                f"a code problem needs a function's name as entry_point, got {self.entry_point!r}"
            )
        else:
            split_tests(self.test, "test")
            if self.public_tests:
                split_tests("\n".join(self.public_tests), "public_tests")

    @staticmethod
    def from_row(row: Mapping[str, Any]) -> "Problem":
        """Build a problem from a row with `problem`, `problem_type` and `ground_truth`."""
        found = validate(_Row, {key: value for key, value in row.items() if _is_given(value)}, "")
        domain: Any = found.problem_type.strip().lower()
        answers = found.ground_truth
        if domain == "math":
            answers = [gold_answer(answer) for answer in answers]
        elif domain == "qa" and found.source.lower() == "drop":
            answers = [part for answer in answers for part in answer.split("|") if part.strip()]
        digest = hashlib.sha256(found.problem.encode(errors="replace")).hexdigest()
        return Problem(
            id=found.id or f"{found.source or domain}/{digest[:12]}",
            text=found.problem,
            domain=domain,
            answers=tuple(answers),
            source=found.source,
            meta=found.meta,
            entry_point=found.entry_point.strip(),
            test="\n".join(found.test),
            public_tests=tuple(found.public_tests),
        )

    def to_row(self) -> dict[str, Any]:
        """Return the JSON that `from_row` and `load_problems` read."""
        row = {
            "id": self.id,
            "problem": self.text,
            "problem_type": self.domain,
            "ground_truth": self.answers[0] if len(self.answers) == 1 else list(self.answers),
            "source": self.source,
            "meta": dict(self.meta),
        }
        code = {"entry_point": self.entry_point, "test": self.test}
        return row | code | {"public_tests": list(self.public_tests)} if self.test else row


def _is_given(value: object) -> bool:
    """An empty cell comes from pandas as NaN, which must not become the answer "nan"."""
    return value is not None and not (isinstance(value, float) and math.isnan(value))


_Texts = Annotated[
    list[str], BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
]


class _Row(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    problem: str
    problem_type: str
    ground_truth: _Texts = []
    id: str = ""
    source: str = ""
    meta: dict[str, Any] = {}
    entry_point: str = ""
    test: _Texts = []
    public_tests: _Texts = []
