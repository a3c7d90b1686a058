"""What runs in the sandbox: one program on its own copy of the table, and its answer as JSON."""

import datetime
import decimal
import io
import math
import pickle
import traceback
import types
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

FILENAME = "<program>"
_LONGEST_MESSAGE = 500
# Some of Arrow's operations wait for threads, which a confined child cannot start.
_PYTHON_STRINGS = ("mode.string_storage", "python")
_GROUPS = (pd.api.typing.DataFrameGroupBy, pd.api.typing.SeriesGroupBy)


def run_pickled(code: str, table: bytes) -> dict[str, Any]:
    """The sandbox's entry. Pickles pass only this way, from the host to the confined child."""
    return execute(code, pickle.loads(table))


def execute(code: str | types.CodeType, frame: pd.DataFrame, **names: Any) -> dict[str, Any]:
    # One namespace for globals and locals, or a comprehension could not see the code's helpers.
    scope = {"__name__": "__main__", "df": frame, "pd": pd, "np": np, **names}
    try:
        with warnings.catch_warnings(action="ignore"), pd.option_context(*_PYTHON_STRINGS):
            exec(compile(code, FILENAME, "exec") if isinstance(code, str) else code, scope)
            if "answer" not in scope:
                return {"shape": "unset"}
            shape, value = _shaped(_called(scope["answer"], scope.get("df", frame)))
    except MemoryError:
        raise
    except (Exception, SystemExit) as error:
        steps = traceback.walk_tb(error.__traceback__)
        lines = [line for step, line in steps if step.f_code.co_filename == FILENAME]
        return {
            "error": type(error).__name__,
            "message": " ".join(str(error)[:_LONGEST_MESSAGE].split()),
            "line": lines[-1] if lines else getattr(error, "lineno", None) or 0,
        }
    return {"shape": shape, "value": value}


def _called(answer: Any, frame: pd.DataFrame) -> Any:
    """An `answer` that the program defines as a function is called, with the table if it can be."""
    if not isinstance(answer, types.FunctionType) or answer.__code__.co_filename != FILENAME:
        return answer
    return answer(frame) if answer.__code__.co_argcount else answer()


def _shaped(answer: Any) -> tuple[str, Any]:
    if isinstance(answer, pd.DataFrame) and answer.shape[1] == 1:
        answer = answer.iloc[:, 0]
    if isinstance(answer, pd.DataFrame):
        if any(answer.index.names) or not pd.api.types.is_integer_dtype(answer.index):
            answer = answer.reset_index(allow_duplicates=True)
        rows = answer.itertuples(index=False, name=None)
        return "frame", [_labelled(answer.columns, row) for row in rows]
    if isinstance(answer, pd.Series):
        labelled = any(answer.index.names) or not pd.api.types.is_integer_dtype(answer.index)
        if labelled and len(answer):
            return "mapping", _labelled(answer.index, answer)
    if callable(answer) or isinstance(answer, _GROUPS):
        return "object", type(answer).__name__
    value = _plain(answer)
    if isinstance(value, list):
        is_one = len(value) == 1 and not isinstance(value[0], list | dict)
        return ("value", value[0]) if is_one else ("list", value)
    return "mapping" if isinstance(value, dict) else "value", value


def _labelled(labels: Iterable[Any], values: Iterable[Any]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for label, value in zip(labels, values, strict=True):
        parts = label if isinstance(label, tuple) else (label,)
        key = stem = ", ".join(str(_plain(part)) for part in parts)
        if key in mapping:
            key = f"{stem} ({len(mapping) + 1})"
        mapping[key] = _plain(value)
    return mapping


def _plain(value: Any) -> Any:
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = pd.array([value])[0]
    elif isinstance(value, np.generic) or (isinstance(value, np.ndarray) and not value.ndim):
        value = value.item()
    if isinstance(value, decimal.Decimal):
        value = float(value)
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return None
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, datetime.datetime):
        return value.isoformat(sep=" ").removesuffix(" 00:00:00")
    if isinstance(value, pd.DataFrame):
        return _shaped(value)[1]
    if isinstance(value, Mapping):
        return _labelled(value.keys(), value.values())
    if isinstance(value, set | frozenset):
        return sorted(map(_plain, value), key=str)
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return [_plain(item) for item in value]
    return str(value)


def _warm_up() -> None:
    """pandas imports parts of itself at first use; done here, no fork pays for it again."""
    frame = pd.read_csv(io.StringIO("a,b\nx,1"))
    frame = pickle.loads(pickle.dumps(frame))
    execute("answer = df[df.a.str.contains('x')].groupby('a').b.sum(), repr(df)", frame)


_warm_up()
