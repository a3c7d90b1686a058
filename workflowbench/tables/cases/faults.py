"""The faults that are injected. One that does not fit a program leaves it as it was."""

import dataclasses
import random
import re
from collections.abc import Callable
from dataclasses import dataclass

from workflowbench.tables.cases import messes
from workflowbench.tables.cases.drafts import CaseDraft
from workflowbench.tables.cells import without_accents
from workflowbench.tables.diagnosis.symptoms import Kind

Injection = Callable[[CaseDraft, random.Random], CaseDraft]

_COLUMN = r"\w+\['[^']+'\]"


@dataclass(frozen=True)
class InjectedFault:
    """`cause` is the strategy that is meant for it; a `mess` is in the table, not the code."""

    kind: Kind
    cause: str
    inject: Injection
    mess: bool = False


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
    "total_row": InjectedFault("logic", "total_rows", messes.total_row, mess=True),
    "dressed_numbers": InjectedFault(
        "runtime", "number_cleaning", messes.dressed_numbers, mess=True
    ),
    "numbers_as_text": InjectedFault(
        "runtime", "type_conversion", messes.numbers_as_text, mess=True
    ),
    "dates_as_text": InjectedFault("runtime", "dates", messes.dates_as_text, mess=True),
    "annotated_names": InjectedFault(
        "semantic", "relaxed_filters", messes.annotated_names, mess=True
    ),
    "untidy_labels": InjectedFault("semantic", "relaxed_filters", messes.untidy_labels, mess=True),
    "quoted_number": InjectedFault(
        "runtime", "type_conversion", _edit((r"(\] [=<>]=? )(\d+)", r"\1'\2'"))
    ),
    "lower_case_value": InjectedFault(
        "semantic", "relaxed_filters", _respelt("member one", lambda _, v, __: [v.lower()])
    ),
    "misspelt_value": InjectedFault(
        "semantic", "value_matching", _respelt("member one two", _value_slips)
    ),
    "other_value": InjectedFault(
        "semantic", "value_matching", _respelt("member", lambda d, *_: [d.slots["other"]])
    ),
    "lost_filter": InjectedFault(
        "semantic",
        "value_matching",
        _edit(
            (r"df\[df\['[^']+'\] == [^\]]+\]", "df"),
            (r"df\.loc\[df\['[^']+'\] == [^\],]+, ", "df["),
        ),
    ),
    "other_bound": InjectedFault(
        "semantic", "relaxed_filters", _edit((r"(\] [<>])= ", r"\1 "), (r"(\] [<>]) ", r"\1= "))
    ),
    "and_for_or": InjectedFault("logic", "empty_results", _edit((r"\) \| \(", ") & ("))),
    "extra_condition": InjectedFault("logic", "empty_results", _extra_condition),
    "other_aggregate": InjectedFault(
        "semantic",
        "aggregation",
        _edit(
            (r"\]\.(mean|median)\(", "].sum("),
            (r"\]\.(sum|median)\(", "].mean("),
            (r"\]\.(sum|nunique)\(", "].count("),
        ),
    ),
    "rows_for_count": InjectedFault(
        "semantic", "aggregation", _edit((r"= len\((.*)\)$", r"= \1"), (r"\.shape\[0\]$", ""))
    ),
    "reversed": InjectedFault(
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
    "gap_let_through": InjectedFault(
        "runtime",
        "missing_values",
        _edit(
            (r"^(?!.*groupby)(.*\])\.(sum|mean|max|min)\(\)", r"\1.values.\2()"),
            (r"^(?!.*groupby)(.*\])\.(sum|mean|idxm..)\(\)", r"\1.astype(int).\2()"),
            (r"df\.loc\[df\[('[^']+')\]\.idxmax\(\), (.*)\]", r"df.sort_values(\1)[\2].iloc[-1]"),
        ),
    ),
    "wrong_shape": InjectedFault(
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
    "wrong_position": InjectedFault(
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
    "other_column": InjectedFault(
        "semantic", "column_names", _respelt("x", lambda d, *_: [d.slots["y"]])
    ),
    "misspelt_column": InjectedFault(
        "runtime", "column_names", _respelt("name group x y date year", _column_slips)
    ),
    "invented_column": InjectedFault(
        "runtime", "column_names", _respelt("name x", _invented_columns)
    ),
    "python_operators": InjectedFault(
        "runtime",
        "syntax",
        _edit((_JOINED, r"\1 \2 \3"), (r"\) & \(", ") and ("), (r"\) \| \(", ") or (")),
    ),
    "removed_api": InjectedFault(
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
    "stuck_loop": InjectedFault(
        "timeout",
        "slow_loops",
        _edit((r"^    (\w+ \+= 1)\n(?=answer)", ""), (r"^(    \w+ \+= 1\n)(?=answer)", r"    \1")),
    ),
    "lost_import": InjectedFault("runtime", "imports", _edit((r"^(import|from) .*\n", ""))),
    "outside_world": InjectedFault(
        "runtime",
        "imports",
        _edit(
            (r"\A", "df = pd.read_csv('data.csv')\n"),
            (r"\A", "import table_tools\n"),
            (r"(?<== )df(?=[.\[])", "data"),
        ),
    ),
    "no_answer": InjectedFault(
        "logic",
        "missing_answer",
        _edit(("^answer = ", "result = "), ("^answer = (.*)", r"print(\1)"), ("^answer = ", "")),
    ),
    "broken_syntax": InjectedFault(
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
