"""An answer, its code and its repairs, for a terminal or as JSON. No value is ever cut."""

import dataclasses
import json
import re
import textwrap
from typing import Any

from workflowbench.tables.asking import TableAnswer

FORMAT_VERSION = 1

# A cell or a model's code could hold escape sequences, which a terminal would obey.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def as_json_text(result: TableAnswer) -> str:
    fields = {"format_version": FORMAT_VERSION, "ok": result.ok, **dataclasses.asdict(result)}
    return json.dumps(fields, indent=2)


def as_text(result: TableAnswer) -> str:
    if result.ok:
        lines = [f"Answer:{_shown(result.answer)}"]
    else:
        lines = [f"Failed to answer: {result.error}"]
    lines += [f"Doubt: {doubt}" for doubt in result.doubts if doubt != result.error]
    lines += ["", "Code:", _indented(result.code)]
    if result.repairs:
        lines += ["", "The model first wrote:", _indented(result.first_code)]
        if result.first_answer is not None:
            lines.append(f"That gave:{_shown(result.first_answer)}")
    for number, repair in enumerate(result.repairs, start=1):
        how = "asked of the model" if repair.by_model else "rewritten"
        why = f": {repair.cause} (class: {repair.kind})" if repair.cause else ""
        lines += ["", f"Repair {number}, {repair.strategy} ({how}){why}", _indented(repair.code)]
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], "\n".join(lines))


def _indented(code: str) -> str:
    return textwrap.indent(code, "    ")


def _shown(answer: Any) -> str:
    if isinstance(answer, dict):
        return "".join(f"\n  {label}: {_inline(value)}" for label, value in answer.items())
    if isinstance(answer, list):
        return "".join(f"\n  {_inline(value)}" for value in answer) or " nothing matches"
    return f" {_inline(answer)}"


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{label}: {_inline(part)}" for label, part in value.items())
    if isinstance(value, list):
        return ", ".join(map(_inline, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.15g}"  # the 16th digit and beyond are rounding noise
    return "(missing)" if value is None else str(value)
