"""The class of a failure: syntax, runtime, timeout, logic or semantic."""

from collections.abc import Sequence
from typing import get_args

from workflowbench.tables.causes.signs import SIGNS, Finding, Kind
from workflowbench.tables.running import TIMEOUT, Outcome

KINDS: tuple[Kind, ...] = get_args(Kind)


def classify(outcome: Outcome, findings: Sequence[Finding]) -> Kind | None:
    """The class of the likeliest cause, or None if nothing seems wrong.

    An error's type does not settle it: an IndexError is semantic if a misspelt value left no row,
    and one of logic if the position is past the end.
    """
    if outcome.error == TIMEOUT:
        return "timeout"
    if not findings:
        return None
    if findings[0].sign == "unexplained_error" and outcome.error == "IndexError":
        return "logic"
    return SIGNS[findings[0].sign].kind
