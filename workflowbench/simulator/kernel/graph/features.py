"""The layout of the graph observation, and of the tables that it is written from.

A tool's *believed needs* are those that a check or a call revealed. Until then they are the inputs
that its step of the plan names, or else a sibling's. Counts are in eighths, up to 1.
"""

import functools
from enum import IntEnum
from typing import Any

import numpy as np

from workflowbench.simulator.kernel.layout import FIRST_KIND, MAX_NEEDS, index_type, struct


class ToolFeature(IntEnum):
    """The columns of `tools`, which has a row for each slot. Leads are cosines times 4."""

    UNRELIABILITY = 0  # the square root of 1 less its stated reliability
    RANK = 1  # 1/n if it is the nth most relevant tool of its kind
    SIBLINGS = 2
    CLAUSE_LEAD = 3  # over its siblings, on the clause that best fits its kind; 1 if it has none
    KIND_LEAD = 4  # of its kind over all others, on the clause where that is greatest
    FAVOURITE_KINSHIP = 5  # similarity to the most relevant tool of its kind; 1 for that tool
    NEAREST_KINSHIP = 6  # similarity to its nearest sibling
    ERROR_RISK = 7  # the stated chance of an announced error, times 2
    IN_PLAN = 8  # 1 if a step names it, 0.5 a sibling
    DEAD_END = 9  # its kind is planned, is no goal, and no step asks for it
    ON_ROUTE = 10  # its kind leads to a goal, by believed needs
    NEEDED = 11  # so, and it is lacking or wrong, as is all that lies between it and the goal
    DEPTH = 12  # the kinds on the shortest such route, with itself and the goal
    BEFORE_EFFECT = 13  # its kind is a believed need of a side effect that is needed
    SAVED = 14  # a checkpoint holds its kind
    INPUTS_HELD = 15  # its believed needs: 1 all there, -1 one is lacking or wrong, 0 none known
    INPUT_DOUBT = 16  # the sum of their `Slot.DOUBT`
    MISWIRED = 17  # a call would take a step's crossed or missing input, or a value not asked for
    VALUES = 18  # its step's: 1 the request states them, -1 not one of them, -0.5 it cannot tell
    CALLS = 19  # these two count what `trace` holds
    ERRORS = 20
    CAN_CALL = 21  # these three repeat the mask
    CAN_VALIDATE = 22
    CAN_CHECK = 23


class StepFeature(IntEnum):
    """The columns of `plan`, which has a row for each step."""

    EXISTS = 0
    VALIDATE = 1
    CROSSED = 2  # an input is fed another artifact than the one that it asks for
    VALUES_AGREE = 3  # 1 the request states its values, -1 one is another or is not there
    VALUES_UNSTATED = 4  # the request has neither the name nor the value of an argument
    REPEAT = 5  # an earlier step gives the same kind
    EARLY = 6  # it asks for an artifact that only a later step gives
    UNFED = 7  # it asks for one that no step gives
    PENDING = 8
    IS_NEXT = 9
    IN_BATCH = 10  # a parallel step would run it
    WIRES_CALL = 11  # a call of its tool would take its arguments
    FITS_NEEDS = 12  # 1 it is fed all that its tool needs, -1 it lacks a need that was learnt
    INPUTS_HELD = 13  # these three are its tool's
    ON_ROUTE = 14
    NEEDED = 15


class Summary(IntEnum):
    """The entries of `summary`. A step is *sound* if needed, well wired, and its inputs held."""

    BUDGET = 0  # these two are in 32nds
    STEP = 1
    NEEDED = 2  # kinds
    SPARE_STEPS = 3  # beyond one for each of those, one for each that is miswired and one to finish
    UNEXPLORED = 4  # needed kinds with no believed needs
    GAPS = 5  # kinds on the route that the plan, if there is one, leaves out
    DEAD_ENDS = 6
    MISWIRED = 7  # steps, checked or not
    UNUSED_VALUES = 8  # quotations and numbers in the request that no step passes
    CLAUSES = 9
    PLAN_LEAD = 10  # the least `CLAUSE_LEAD` of the plan's tools
    NEXT_SOUND = 11  # 1 or -1; 0 if there is no next step
    BATCH_SOUND = 12  # the same for all the steps that would run in parallel
    NEXT_MISWIRED = 13
    BATCH_MISWIRED = 14
    RETRY_MISWIRED = 15  # a retry would repeat a miswired call


TOOL_FEATURES, STEP_FEATURES, SUMMARY_FEATURES = len(ToolFeature), len(StepFeature), len(Summary)
FIXED_TOOL_FEATURES = int(ToolFeature.ERROR_RISK)  # those before it are the task's alone
TRACE_COLUMNS = 4  # steps ago, the action's type, the slot and the outcome
MAX_CLAUSES = 8
MAX_VALUES = 31
EMBEDDING_SIZE = 16
ASKED, FED = 0, 1  # the two artifacts of a step's input


@functools.cache
def wiring_type(slots: int) -> np.dtype[Any]:
    """Return the type of what a step of a plan says, read beside the request."""
    return struct(
        values_used="i4",  # a bit for each value that the request states
        inputs=(index_type(slots), 2 * MAX_NEEDS),  # ASKED and FED in turn
        input_count="i1",
        validate="i1",
        crossed="i1",
        values_agree="i1",
        values_unstated="i1",
    )


@functools.cache
def route_type(slots: int) -> np.dtype[Any]:
    """Return the type of the encoder's working memory, which each observation fills afresh."""
    kinds = slots + FIRST_KIND
    return struct(
        needs=("i2", (kinds, 2 * MAX_NEEDS)),  # believed
        need_count=("i2", kinds),
        first_step=("i2", kinds),
        depth=("i2", kinds),
        queue=("i2", kinds),
        step=("i2", slots),  # the one whose arguments an unchecked call takes
        is_explored=("i1", kinds),
        is_asked_for=("i1", kinds),
        is_needed=("i1", kinds),
        is_before_effect=("i1", kinds),
    )
