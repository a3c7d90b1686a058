"""The faults that are injected into a right program, and the ways its table is made untidy.

A fault that does not fit a program leaves it as it was. No mess changes the right answer.
"""

import dataclasses
import random
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from workflowbench.tables.cases.drafts import CaseDraft
from workflowbench.tables.cells import without_accents
from workflowbench.tables.diagnosis.symptoms import Kind

Injection = Callable[[CaseDraft, random.Random], CaseDraft]

_DATE_FORMS = ("%B %d, %Y", "%d %b %Y", "%m/%d/%Y", "%d.%m.%Y")
_COLUMN = r"\w+\['[^']+'\]"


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


_JOINED = r"\((df\[[^()]+)\) ([&|]) \((df\[[^()]+)\)"


def _extra_condition(draft: CaseDraft, draws: random.Random) -> CaseDraft:
    condition = f"(df[{draft.spelt('year')}] == {draws.choice([2010, 2025, 2026])})"
    return _edit((r"(?<=\[)(df\['[^']+'\] [=<>]=? [^\],]+)", rf"(\1) & {condition}"))(draft, draws)


# They are injected in this order, so that those which leave no valid code come last.
FAULTS = {
    "total_row": Mutation("logic", "total_rows", total_row, mess=True),
    "dressed_numbers": Mutation("runtime", "number_cleaning", formatted_numbers, mess=True),
    "numbers_as_text": Mutation("runtime", "type_conversion", numbers_as_text, mess=True),
    "dates_as_text": Mutation("runtime", "dates", dates_as_text, mess=True),
    "annotated_names": Mutation("semantic", "relaxed_filters", annotated_names, mess=True),
    "untidy_labels": Mutation("semantic", "relaxed_filters", untidy_labels, mess=True),
    "quoted_number": Mutation(
        "runtime", "type_conversion", _edit((r"(\] [=<>]=? )(\d+)", r"\1'\2'"))
    ),
    "lower_case_value": Mutation(
        "semantic", "relaxed_filters", _respelt("member one", lambda _, v, __: [v.lower()])
    ),
    "misspelt_value": Mutation(
        "semantic", "value_matching", _respelt("member one two", _value_slips)
    ),
    "other_value": Mutation(
        "semantic", "value_matching", _respelt("member", lambda d, *_: [d.slots["other"]])
    ),
    "lost_filter": Mutation(
        "semantic",
        "value_matching",
        _edit(
            (r"df\[df\['[^']+'\] == [^\]]+\]", "df"),
            (r"df\.loc\[df\['[^']+'\] == [^\],]+, ", "df["),
        ),
    ),
    "other_bound": Mutation(
        "semantic", "relaxed_filters", _edit((r"(\] [<>])= ", r"\1 "), (r"(\] [<>]) ", r"\1= "))
    ),
    "and_for_or": Mutation("logic", "empty_results", _edit((r"\) \| \(", ") & ("))),
    "extra_condition": Mutation("logic", "empty_results", _extra_condition),
    "other_aggregate": Mutation(
        "semantic",
        "aggregation",
        _edit(
            (r"\]\.(mean|median)\(", "].sum("),
            (r"\]\.(sum|median)\(", "].mean("),
            (r"\]\.(sum|nunique)\(", "].count("),
        ),
    ),
    "rows_for_count": Mutation(
        "semantic", "aggregation", _edit((r"= len\((.*)\)$", r"= \1"), (r"\.shape\[0\]$", ""))
    ),
    "reversed": Mutation(
        "semantic",
        "sort_direction",
        _edit(
            (r"(\.|idx)max\(", r"\1min("),
            (r"(\.|idx)min\(", r"\1max("),
            ("nlargest", "nsmallest"),
            ("nsmallest", "nlargest"),
            (", ascending=False", ""),
            (r"(sort_values\('[^']+')\)", r"\1, ascending=False)"),
        ),
    ),
    "gap_let_through": Mutation(
        "runtime",
        "missing_values",
        _edit(
            (r"^(?!.*groupby)(.*\])\.(sum|mean|max|min)\(\)", r"\1.values.\2()"),
            (r"^(?!.*groupby)(.*\])\.(sum|mean|idxm..)\(\)", r"\1.astype(int).\2()"),
            (r"df\.loc\[df\[('[^']+')\]\.idxmax\(\), (.*)\]", r"df.sort_values(\1)[\2].iloc[-1]"),
        ),
    ),
    "wrong_shape": Mutation(
        "semantic",
        "answer_shape",
        _edit(
            (r"(idxm..\(\)), '[^']+'\]$", r"\1]"),
            (r"= \w+\.loc\[(.*)\.idx(m..)\(\), '[^']+'\]$", r"= \1.\2()"),
            (r"= \w+\.loc\[(.*\.idxm..\(\)), '[^']+'\]$", r"= \1"),
            (r"\.idx(m..)\(\)$", r".\1()"),
            (r"\.idxm..\(\)$", ""),
            (r"(?<=[)\]])\['[^']+'\]\.(iloc\[0\]|values\[0\]|tolist\(\))\Z", ""),
            (r"(\.iloc\[0\])\['[^']+'\]$", r"\1"),
        ),
    ),
    "wrong_position": Mutation(
        "logic",
        "index_bounds",
        _edit(
            (r"\.iloc\[-1\]", ".iloc[len(df)]"),
            (r"\.iloc\[2\]", ".iloc[3]"),
            (r"\.iloc\[1\]", ".iloc[2]"),
            (r"\.(iloc|values)\[0\]", r".\1[1]"),
            (r"\]\.(?:iloc|values)\[(0|-1)\]", r"][\1]"),
        ),
    ),
    "other_column": Mutation(
        "semantic", "column_names", _respelt("x", lambda d, *_: [d.slots["y"]])
    ),
    "misspelt_column": Mutation(
        "runtime", "column_names", _respelt("name group x y date year", _column_slips)
    ),
    "invented_column": Mutation("runtime", "column_names", _respelt("name x", _invented_columns)),
    "python_operators": Mutation(
        "runtime",
        "syntax",
        _edit((_JOINED, r"\1 \2 \3"), (r"\) & \(", ") and ("), (r"\) \| \(", ") or (")),
    ),
    "removed_api": Mutation(
        "runtime",
        "removed_apis",
        _edit(
            (r"\.loc\[", ".ix["),
            (r"\.sort_values\(", ".sort("),
            (r"\.values\[", ".as_matrix()["),
            (r"\]\.iloc\[(-?\d)\]", r"].iget(\1)"),
            (r"= int\(", "= np.int("),
        ),
    ),
    "stuck_loop": Mutation(
        "timeout",
        "slow_loops",
        _edit((r"^    (\w+ \+= 1)\n(?=answer)", ""), (r"^(    \w+ \+= 1\n)(?=answer)", r"    \1")),
    ),
    "lost_import": Mutation("runtime", "imports", _edit((r"^(import|from) .*\n", ""))),
    "outside_world": Mutation(
        "runtime",
        "imports",
        _edit(
            (r"\A", "df = pd.read_csv('data.csv')\n"),
            (r"\A", "import table_tools\n"),
            (r"(?<== )df(?=[.\[])", "data"),
        ),
    ),
    "no_answer": Mutation(
        "logic",
        "missing_answer",
        _edit(("^answer = ", "result = "), ("^answer = (.*)", r"print(\1)"), ("^answer = ", "")),
    ),
    "broken_syntax": Mutation(
        "syntax",
        "syntax",
        _edit(
            (r"[)\]]\Z", ""),
            (r"\)\Z", "))"),
            (rf"(\[{_COLUMN}) == ", r"\1 = "),
            (r"'([^']+)'", "\u2018\\1\u2019"),
            (r"\A", "Here is the code you asked for:\n"),
            (r"\A", "  "),
            (r":$", ""),
            (r"\) & \(", ") && ("),
            ("^answer = ", "return "),
        ),
    ),
}
