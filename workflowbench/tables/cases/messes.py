"""Ways in which real tables are untidy. Each leaves the right answer as it was."""

import dataclasses
import random
from collections.abc import Callable
from typing import Any

from workflowbench.tables.cases.drafts import CaseDraft

_DATE_FORMS = ("%B %d, %Y", "%d %b %Y", "%m/%d/%Y", "%d.%m.%Y")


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


def dressed_numbers(draft: CaseDraft, draws: random.Random) -> CaseDraft:
    dress = draft.slots["dress"]
    return _with_cells(draft, "x", lambda c: dress.format(c) if isinstance(c, int) else c)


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
