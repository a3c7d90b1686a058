"""The faults that are injected into a right program, and the ways its table is made untidy.

A fault that does not fit a program leaves it as it was. No mess changes the right answer.
"""

import dataclasses
import random
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workflowbench.documents import read_document
from workflowbench.tables.cases.drafts import CaseDraft
from workflowbench.tables.cells import without_accents
from workflowbench.tables.diagnosis.symptoms import Kind

Injection = Callable[[CaseDraft, random.Random], CaseDraft]

_DATE_FORMS = ("%B %d, %Y", "%d %b %Y", "%m/%d/%Y", "%d.%m.%Y")


@dataclass(frozen=True)
class Mutation:
    """An injected fault. `cause` is the strategy for it; a `mess` is in the table, not the code."""

    kind: Kind
    cause: str
    inject: Injection
    mess: bool = False


def _with_cells(draft: CaseDraft, slot: str, written: Callable[[Any], Any]) -> CaseDraft:
    name = draft.slots[slot]
    cells = [cell if cell is None else written(cell) for cell in draft.columns[name]]
    return dataclasses.replace(draft, columns={**draft.columns, name: cells})


def total_row(draft: CaseDraft, draws: random.Random) -> CaseDraft:
    """Some totals also cover rows that the table does not list, and so do not add up."""
    unlisted = draws.choice([0, 0, 0, draws.randint(20, 90)])
    label = draws.choice(["Total", "TOTAL", "Grand total", "Totals", "All"])
    row: dict[str, Any] = {draft.slots["name"]: label}
    for name in (draft.slots["x"], draft.slots["y"]):
        row[name] = sum(filter(None, draft.columns[name])) * (100 + unlisted) // 100
    columns = {name: [*cells, row.get(name)] for name, cells in draft.columns.items()}
    return dataclasses.replace(draft, columns=columns)


def numbers_as_text(draft: CaseDraft, draws: random.Random) -> CaseDraft:
    return _with_cells(draft, "x" if "x" in draft.used else "year", str)


def formatted_numbers(draft: CaseDraft, draws: random.Random) -> CaseDraft:
    number_format = draft.slots["dress"]
    return _with_cells(draft, "x", lambda c: number_format.format(c) if isinstance(c, int) else c)


def dates_as_text(draft: CaseDraft, draws: random.Random) -> CaseDraft:
    form = draws.choice(_DATE_FORMS)
    return _with_cells(draft, "date", lambda day: day.strftime(form))


def untidy_labels(draft: CaseDraft, draws: random.Random) -> CaseDraft:
    """Stray spaces or capitals, in a column that the program filters on."""
    untidy = draws.choice([str.upper, str.lower, "{} ".format, " {}".format])
    slot = "group" if "member" in draft.used else "name"
    if not draft.used & {"member", "one"}:
        return draft
    return _with_cells(draft, slot, lambda cell: untidy(cell) if draws.random() < 0.6 else cell)


def annotated_names(draft: CaseDraft, draws: random.Random) -> CaseDraft:
    note = draws.choice([" (closed)", "[1]", "*", " (new)"])
    wanted = draft.slots["one"] if "one" in draft.used else None
    return _with_cells(draft, "name", lambda cell: cell + note if cell == wanted else cell)


def handled(draft: CaseDraft, mess: str, draws: random.Random) -> CaseDraft:
    """The program with a line of its own that deals with the mess, as a careful author's has."""
    name, x, date = (f"df[{draft.spelt(slot)}]" for slot in ("name", "x", "date"))
    last = draft.columns[draft.slots["name"]][-1]
    lines = {
        "total_row": [
            "df = df.iloc[:-1]",
            f"df = df[{name} != {last!r}]",
            "df = df.drop(len(df) - 1)",
        ],
        "numbers_as_text": [f"{x} = {x}.astype(float)", f"{x} = pd.to_numeric({x})"],
        "dressed_numbers": [rf"{x} = {x}.str.replace(r'\D', '', regex=True).astype(float)"],
        "dates_as_text": [f"{date} = pd.to_datetime({date})"],
    }
    if mess not in lines:
        return draft
    return dataclasses.replace(draft, code=f"{draws.choice(lines[mess])}\n{draft.code}")


def _edit(*edits: tuple[str, str]) -> Injection:
    """Make one of the substitutions that fit."""

    def inject(draft: CaseDraft, draws: random.Random) -> CaseDraft:
        codes = [re.sub(old, new, draft.code, count=1, flags=re.MULTILINE) for old, new in edits]
        changed = [code for code in codes if code != draft.code]
        return dataclasses.replace(draft, code=draws.choice(changed)) if changed else draft

    return inject


def _respelt(
    slots: str, spellings: Callable[[CaseDraft, str, random.Random], list[str]]
) -> Injection:
    """Write one of the slots' values in another way, wherever the program has it."""

    def inject(draft: CaseDraft, draws: random.Random) -> CaseDraft:
        present = [slot for slot in slots.split() if slot in draft.used]
        if not present:
            return draft
        value = draft.slots[draws.choice(present)]
        others = [other for other in spellings(draft, value, draws) if other != value] or [value]
        code = draft.code.replace(repr(value), repr(draws.choice(others)))
        return dataclasses.replace(draft, code=code)

    return inject


def _typos(text: str, draws: random.Random) -> list[str]:
    at = draws.randrange(1, len(text) - 1)
    before, letter, after = text[:at], text[at], text[at + 1 :]
    return [before + after, before + after[0] + letter + after[1:], before + letter * 2 + after]


def _column_slips(draft: CaseDraft, name: str, draws: random.Random) -> list[str]:
    snake = name.lower().replace(" ", "_")
    plural = name[:-1] if name.endswith("s") else f"{name}s"
    return [name.lower(), snake, plural, name.split()[-1], f"{name} Name", *_typos(name, draws)]


def _invented_columns(draft: CaseDraft, name: str, draws: random.Random) -> list[str]:
    return [draft.slots["synonym"].title(), "Value"] if name == draft.slots["x"] else ["Name"]


def _value_slips(draft: CaseDraft, value: str, draws: random.Random) -> list[str]:
    return [without_accents(value), value.replace(" ", "-"), f"{value}s", *_typos(value, draws)]


def _extra_condition(draft: CaseDraft, draws: random.Random) -> CaseDraft:
    condition = f"(df[{draft.spelt('year')}] == {draws.choice([2010, 2025, 2026])})"
    return _edit((r"(?<=\[)(df\['[^']+'\] [=<>]=? [^\],]+)", rf"(\1) & {condition}"))(draft, draws)


_INJECTIONS: dict[str, Injection] = {
    "total_row": total_row,
    "dressed_numbers": formatted_numbers,
    "numbers_as_text": numbers_as_text,
    "dates_as_text": dates_as_text,
    "annotated_names": annotated_names,
    "untidy_labels": untidy_labels,
    "lower_case_value": _respelt("member one", lambda _, v, __: [v.lower()]),
    "misspelt_value": _respelt("member one two", _value_slips),
    "other_value": _respelt("member", lambda d, *_: [d.slots["other"]]),
    "extra_condition": _extra_condition,
    "other_column": _respelt("x", lambda d, *_: [d.slots["y"]]),
    "misspelt_column": _respelt("name group x y date year", _column_slips),
    "invented_column": _respelt("name x", _invented_columns),
}
FAULTS = {
    name: Mutation(inject=_INJECTIONS.get(name) or _edit(*entry.pop("edits")), **entry)
    for name, entry in read_document(Path(__file__).with_name("faults.yaml")).items()
}
