"""Running a program on a table, and what came of it."""

import ast
import functools
import io
import itertools
import pickle
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd
from pydantic import TypeAdapter, ValidationError

from workflowbench.errors import WorkflowBenchError
from workflowbench.sandbox import Limits, Sandbox
from workflowbench.tables import sandboxed
from workflowbench.tables.cells import cell_text

Shape = Literal["unset", "value", "list", "mapping", "frame", "object"]

TIMEOUT = "Timeout"
_MOST_TURNS = 60  # of `while` loops; the largest built-in table has a quarter as many rows


@dataclass(frozen=True, slots=True)
class CodeOutcome:
    """An answer as JSON with its shape, or else an error with its type and line."""

    shape: Shape = "unset"
    value: Any = None
    error: str = ""
    message: str = ""
    line: int = 0

    @property
    def ran(self) -> bool:
        """Whether the program ended and gave an answer."""
        return self.shape not in ("unset", "object")

    @property
    def items(self) -> list[str]:
        """The answer's values as whole texts, which is what is compared with a gold answer."""
        return list(texts_in(self.value)) if self.ran else []

    @property
    def empty(self) -> bool:
        return self.ran and not any(texts_in(self.value))

    @property
    def number(self) -> float | None:
        return self.value if type(self.value) in (int, float) else None

    @property
    def problem(self) -> str:
        """Why there is no answer."""
        if self.error:
            return f"{self.error}: {self.message}".removesuffix(": ")
        if self.shape == "object":
            return f"`answer` is a {self.value}, not a value"
        return "" if self.ran else "`answer` was never set"


def texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, list | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from texts_in(part)
    elif isinstance(value, bool):
        yield "yes" if value else "no"
    else:
        yield cell_text(value)


_OUTCOME = TypeAdapter(CodeOutcome)


@functools.cache
def _sandbox() -> Sandbox:
    return Sandbox([sandboxed.__name__])


def _pickled(frame: pd.DataFrame) -> bytes:
    pickler = pickle.Pickler(file := io.BytesIO())
    # Noting each object, as only cyclic ones need, takes most of the time for columns of text.
    objects = (series for _, series in frame.items() if series.dtype.kind == "O")
    pickler.fast = all(pd.api.types.infer_dtype(series) == "string" for series in objects)
    pickler.dump(frame)
    return file.getvalue()


def run_confined(code: str, frame: pd.DataFrame, limits: Limits | None = None) -> CodeOutcome:
    """Run code of any origin in the sandbox."""
    try:
        table = _pickled(frame)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise WorkflowBenchError(f"the table cannot be copied: {error}") from error
    result = _sandbox().run(f"{sandboxed.__name__}:run_pickled", code, data=table, limits=limits)
    if not result.ok:
        error_type = TIMEOUT if result.status == "timeout" else "Stopped"
        return CodeOutcome(error=error_type, message=result.error)
    try:
        outcome = _OUTCOME.validate_python(result.value)
        _ = outcome.items  # too deep an answer must fail here, and not in a caller
    except (ValidationError, RecursionError):
        return CodeOutcome(error="Stopped", message="sent a result that cannot be read")
    return outcome


class Timeout(Exception):
    """A built-in program's loop ran too long. The name matches the sandbox's `TIMEOUT`."""


def run_built_in(code: str, frame: pd.DataFrame) -> CodeOutcome:
    """Run code that this library wrote, and never a model's, in this process.

    It is many times quicker than a fork. A count of loop turns takes the place of the clock, so
    that training does not depend on the machine's load.
    """
    turns = itertools.count()

    def take_turn() -> bool:
        if next(turns) > _MOST_TURNS:
            raise Timeout("a loop did not end")
        return True

    program: Any = code
    if "while " in code:
        try:
            program = compile(_with_counted_turns(code), sandboxed.FILENAME, "exec")
        except SyntaxError:
            program = code  # running it reports the error in the usual form
    names = {"_take_turn": take_turn, "print": lambda *_: None}
    return CodeOutcome(**sandboxed.execute(program, frame.copy(), **names))


def _with_counted_turns(code: str) -> ast.Module:
    tree = ast.parse(code)
    for node in ast.walk(tree):
        if isinstance(node, ast.While):
            turn = ast.Call(ast.Name("_take_turn", ast.Load()), [], [])
            node.test = ast.BoolOp(ast.And(), [turn, node.test])
    return ast.fix_missing_locations(tree)
