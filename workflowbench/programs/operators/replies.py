"""Reading the fields of a reply. Small models drop tags, so ``Name: value`` is read as well."""

import re
from collections.abc import Sequence

_YES = ("true", "yes", "correct", "valid")


def field(reply: str, name: str, others: Sequence[str] = ()) -> str | None:
    """The text in ``<name>``, or after ``Name:`` up to the next of the `others`."""
    if tagged := re.findall(rf"<{name}>(.*?)(?:</{name}>|\Z)", reply, re.S | re.I):
        return _trimmed(tagged[-1])
    following = "".join(rf"|^[ *#]*{other}[ *]*:|<{other}>" for other in others)
    labelled = rf"^[ *#]*(?:final )?{name}[ *]*:(?:\*\*)?(.*?)(?:\Z{following})"
    found = re.search(labelled, reply, re.S | re.I | re.M)
    return _trimmed(found[1]) if found else None


def _trimmed(text: str) -> str:
    """Without blank lines around it. Code that starts on a line of its own keeps its indent."""
    return re.sub(r"\A(?:[ \t]*\n)+|\A[ \t]+", "", text).rstrip()


def approves(reply: str) -> bool:
    """Whether the verdict is a plain yes. Anything else, silence too, is a no."""
    verdict = field(reply, "verdict", ["feedback", "issues", "answer"])
    first_clause = re.split(r"[\n.,:;!]", (reply if verdict is None else verdict).strip())[0]
    return first_clause.strip(" *`\"'").lower() in _YES


def label_of(index: int) -> str:
    """A, B, ... Z, AA, AB, ..."""
    quotient, remainder = divmod(index, 26)
    return (label_of(quotient - 1) if quotient else "") + chr(ord("A") + remainder)


def choice_in(reply: str, count: int) -> int | None:
    """The index of the one solution that the reply picks, if it does pick one."""
    labels = [label_of(index) for index in range(count)]
    stated = field(reply, "choice") or field(reply, "solution_letter") or reply
    alone = re.match(r"\W*(?:Solution )?([A-Z]{1,2})(?:[).:*]|[ \t]*(?:\n|$))", stated)
    named = (
        {alone[1]} if alone else set(re.findall(r"\b(?:[Ss]olution|is) \W*([A-Z]{1,2})\b", stated))
    )
    if len(named) == 1 and (label := named.pop()) in labels:
        return labels.index(label)
    return None


def items_in(text: str) -> list[str]:
    """The entries of a numbered or bulleted list, or else its lines."""
    marked = re.findall(r"^[ \t]*(?:\d+[.)]|[-*•])[ \t]+(.*\S)", text, re.M)
    return marked or [line.strip() for line in text.splitlines() if line.strip()]
