"""The marks on an episode, and tables in a narrow terminal."""

import io
from dataclasses import replace

import pytest
from rich.console import Console

from workflowbench.cli.output.reports import FittedTable
from workflowbench.evaluation.report.tables import Table
from workflowbench.evaluation.run.trace import Trace, TraceLine, marked_draft
from workflowbench.workflows.plan import PlanDraft, Step

PARALLEL = Trace("", (), (TraceLine(1, "a", "corrupted"), TraceLine(1, "b"), TraceLine(2, "c")))
SOUND = Step("smooth", "out", {"signal": "signal"}, {"window": 11}, validate=True)


@pytest.mark.parametrize(
    ("cause", "step", "pointed"),
    [
        ("corrupted_output", 1, ["  1. a  [wrong: corrupted]  <-- first went wrong here"]),
        ("out_of_budget", 1, ["  1. a  [wrong: corrupted]  <-- first setback"]),
        ("skipped_step", 2, ["  2. c  <-- first went wrong here"]),
        ("other", 3, ["  3. (it stopped, without calling finish)  <-- first went wrong here"]),
        (None, None, []),
    ],
)
def test_only_the_call_at_fault_is_pointed_at(cause, step, pointed):
    assert [line for line in PARALLEL.in_words(cause, step) if "<--" in line] == pointed


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"arguments": {"window": 5}}, ": window was 11"),
        ({"inputs": {}, "validate": False}, ": signal was <signal>; its check was dropped"),
        ({"arguments": {"window": 11, "x": 1}}, ": x was added"),
        ({"tool": "sharpen"}, f", from {SOUND}"),
    ],
)
def test_an_edit_names_what_it_changed(changes, said):
    draft = PlanDraft(steps=(replace(SOUND, **changes),), origins=(0,), edits=())
    assert marked_draft(draft, [SOUND])[0].mark == f"changed by the flaw{said}"


@pytest.mark.parametrize("width", [60, 80, 100, 200])
def test_a_terminal_breaks_no_name_and_no_figure(width):
    columns = ("agent", "flawed", "clean", "no plan", "drop", "efficiency", "false claim")
    row = ("openai:gpt-4o-mini-2024+optimal", "85.5 [73.6, 93.7]", "97.5", "70.0", "1", "6", "51.9")
    screen = io.StringIO()
    Console(file=screen, width=width).print(FittedTable(Table("", columns, (row,))))
    shown = screen.getvalue()
    assert all(text in shown for text in (*row, *" ".join(columns).split()))
    assert (shown.count("agent") == 1) == (width >= 100)
