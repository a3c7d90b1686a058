"""A right program on a clean table, drawn from the subjects and question forms of a split."""

import datetime
import functools
import random
import string
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from workflowbench.documents import read_document

_SYNONYM_SHARE = 0.15  # of questions that call the measure by another word than its column's
_GAP_SHARE = 0.3  # of tables with an empty cell


@dataclass(frozen=True)
class CaseDraft:
    """A case in the making. `slots` fill its question form; `used` names those in the code."""

    question: str
    code: str
    columns: Mapping[str, list[Any]]
    slots: Mapping[str, Any]
    used: frozenset[str]

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.columns)

    def spelt(self, slot: str) -> str:
        return repr(self.slots[slot])


@functools.cache
def material(name: str) -> dict[str, list[dict[str, Any]]]:
    """Read subjects.yaml or forms.yaml, whose entries are listed by split."""
    return dict(read_document(Path(__file__).with_name(f"{name}.yaml")))


def draw_draft(split: str, draws: random.Random) -> CaseDraft:
    subject, form = (draws.choice(material(name)[split]) for name in ("subjects", "forms"))
    columns = _draw_table(subject, draws)
    slots = _draw_slots(subject, columns, draws)
    words = slots | {slot: slots[slot].lower() for slot in ("group", "x", "y", "date", "year")}
    if draws.random() < _SYNONYM_SHARE:
        words["x"] = slots["synonym"]
    literals = {slot: repr(value) for slot, value in slots.items()}
    template = string.Template(form["code"])
    return CaseDraft(
        question=string.Template(draws.choice(form["ask"])).substitute(words),
        code=template.substitute(literals, best=slots["best"], worst=slots["worst"]),
        columns=columns,
        slots=slots,
        used=frozenset(template.get_identifiers()),
    )


def _draw_table(subject: dict[str, Any], draws: random.Random) -> dict[str, list[Any]]:
    size = draws.randint(8, 14)
    group, members, _ = subject["group"]
    members = members.split(", ")
    start = datetime.datetime(draws.randint(2012, 2021), 1, 1)
    columns: dict[str, list[Any]] = {
        subject["name"]: draws.sample(subject["names"].split(", "), size),
        group: draws.sample([*members, *draws.choices(members, k=size - len(members))], size),
    }
    for name, _, lowest, highest, *_ in subject["measures"]:
        columns[name] = draws.sample(range(lowest, highest), size)
    if draws.random() < _GAP_SHARE:
        columns[draws.choice(subject["measures"])[0]][draws.randrange(size)] = None
    days = draws.sample(range(1200), size)
    columns[subject["date"]] = [start + datetime.timedelta(days=day) for day in days]
    columns[subject["year"]] = [start.year + draws.randrange(4) for _ in range(size)]
    return columns


def _draw_slots(
    subject: dict[str, Any], columns: dict[str, list[Any]], draws: random.Random
) -> dict[str, Any]:
    (x, synonym, _, _, best_end, number_format), (y, *_) = draws.sample(subject["measures"], 2)
    group, _, absent = subject["group"]
    one, two = draws.sample(columns[subject["name"]], 2)
    row = draws.randrange(len(columns[group]))
    member = columns[group][row]
    best, worst = ("max", "min") if best_end == "high" else ("min", "max")
    return {
        "row": subject["rows"][0],
        "rows": subject["rows"][1],
        "name": subject["name"],
        "group": group,
        "x": x,
        "y": y,
        "date": subject["date"],
        "year": subject["year"],
        "synonym": synonym,
        "dress": number_format,
        "best": best,
        "worst": worst,
        "one": one,
        "two": two,
        "member": member,
        "other": draws.choice([value for value in columns[group] if value != member]),
        "absent": absent,
        "limit": draws.choice([value for value in columns[x] if value is not None]),
        "day": draws.choice(columns[subject["date"]]).date().isoformat(),
        "when": columns[subject["year"]][row],
    }
