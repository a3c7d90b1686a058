"""The layout of the graph observation, and of the tables that it is written from."""

import functools
from enum import IntEnum
from typing import Any

import numpy as np

from workflowbench.simulator.kernel.layout import FIRST_KIND, MAX_NEEDS, index_type, struct


class ToolFeature(IntEnum):
    """The columns of the graph observation's `tools`, which has a row for each tool slot.

    A tool's *output* is the artifact that it gives, and its *siblings* give the same artifact. Its
    *believed inputs* are those that a dependency check or a call revealed. Until then they are the
    inputs that its step of the plan names, or else a sibling's. A *lead* is 4 times a difference of
    cosine similarities. Counts are divided by 8. Every feature is clipped to [-1, 1].
    """

    UNRELIABILITY = 0  #: The square root of 1 minus its stated reliability.
    RANK = 1  #: 1/n if it is the nth most relevant of the tools that give its output.
    SIBLINGS = 2  #: The count of its siblings.
    #: Its lead over its siblings, on the request's clause that fits one of them best. 1 if it has
    #: no sibling.
    CLAUSE_LEAD = 3
    KIND_LEAD = 4  #: The largest lead, on any clause, of it and its siblings over all other tools.
    FAVOURITE_KINSHIP = 5  #: Its similarity to the most relevant tool that gives its output.
    NEAREST_KINSHIP = 6  #: Its similarity to its most similar sibling.
    ERROR_RISK = 7  #: 2 times the stated probability that a call returns an error.
    IN_PLAN = 8  #: 1 if a step of the plan names it, and 0.5 if one names a sibling.
    DEAD_END = 9  #: 1 if the plan makes its output, which is neither a goal nor a step's input.
    ON_ROUTE = 10  #: 1 if its output leads to a goal through believed inputs.
    NEEDED = 11  #: 1 if its output, and every artifact from there to a goal, is missing or wrong.
    #: The count of artifacts on the shortest route from its output to a goal, inclusive.
    DEPTH = 12
    BEFORE_EFFECT = 13  #: 1 if its output is a believed input of a needed side effect.
    SAVED = 14  #: 1 if a checkpoint holds its output.
    #: 1 if its believed inputs are held, -1 if one is missing or wrong, and 0 if nothing is known
    #: of them.
    INPUTS_HELD = 15
    INPUT_DOUBT = 16  #: The sum of `Slot.DOUBT` over its believed inputs.
    #: 1 if a call would take from the plan a wrong or missing input, or a value that the request
    #: does not ask for.
    MISWIRED = 17
    #: 1 if the request states its step's values, -1 if one of them disagrees, and -0.5 if that
    #: cannot be told.
    VALUES = 18
    CALLS = 19  #: The count of its calls in the observation's `trace`.
    ERRORS = 20  #: The count of its failed calls in the observation's `trace`.
    CAN_CALL = 21  #: The action mask's entry for calling it.
    CAN_VALIDATE = 22  #: The action mask's entry for validating its output.
    CAN_CHECK = 23  #: The action mask's entry for checking its dependencies.


class StepFeature(IntEnum):
    """The columns of the graph observation's `plan`, which has a row for each step of the plan."""

    EXISTS = 0  #: 1 for a step, and 0 for padding.
    VALIDATE = 1  #: 1 if the plan asks to validate the step's output.
    CROSSED = 2  #: 1 if an input is fed another artifact than the one that it asks for.
    VALUES_AGREE = 3  #: 1 if the request states its values, and -1 if one differs or is absent.
    VALUES_UNSTATED = 4  #: 1 if the request has neither the name nor the value of an argument.
    REPEAT = 5  #: 1 if an earlier step gives the same artifact.
    EARLY = 6  #: 1 if it asks for an artifact that only a later step gives.
    UNFED = 7  #: 1 if it asks for an artifact that neither the task nor any step gives.
    PENDING = 8  #: 1 if it is still to be done.
    IS_NEXT = 9  #: 1 if it is the first pending step that is not known to lack an input.
    IN_BATCH = 10  #: 1 if `ActionType.PARALLEL_EXECUTE` would run it.
    WIRES_CALL = 11  #: 1 if a call to its tool would take this step's arguments.
    FITS_NEEDS = 12  #: 1 if it is fed all that its tool needs, and -1 if it lacks a known input.
    INPUTS_HELD = 13  #: `ToolFeature.INPUTS_HELD` of its tool.
    ON_ROUTE = 14  #: `ToolFeature.ON_ROUTE` of its tool.
    NEEDED = 15  #: `ToolFeature.NEEDED` of its tool.


class Summary(IntEnum):
    """The entries of the graph observation's `summary`, in the terms of `ToolFeature`.

    A step is *sound* if it is needed, is not miswired, and its inputs are held. The *batch* is the
    steps that `ActionType.PARALLEL_EXECUTE` would run. Counts are divided by 8. Every entry is
    clipped to [-1, 1].
    """

    BUDGET = 0  #: The episode's budget of steps, divided by 32.
    STEP = 1  #: The steps taken, divided by 32.
    NEEDED = 2  #: The count of needed artifacts.
    #: The count of steps left beyond one for each needed artifact, one for each miswired step that
    #: is needed, and one to finish.
    SPARE_STEPS = 3
    UNEXPLORED = 4  #: The count of needed artifacts whose inputs are unknown.
    GAPS = 5  #: The count of artifacts on the route that the plan leaves out, or 0 with no plan.
    DEAD_ENDS = 6  #: The count of artifacts with `ToolFeature.DEAD_END`.
    MISWIRED = 7  #: The count of miswired steps, whether or not their tools were checked.
    UNUSED_VALUES = 8  #: The count of quotations and numbers in the request that no step passes.
    CLAUSES = 9  #: The count of the request's clauses.
    PLAN_LEAD = 10  #: The lowest `ToolFeature.CLAUSE_LEAD` of the plan's tools.
    NEXT_SOUND = 11  #: 1 if the next step is sound, -1 if not, and 0 if there is none.
    BATCH_SOUND = 12  #: 1 if every step of the batch is sound, -1 if not, and 0 with no batch.
    NEXT_MISWIRED = 13  #: 1 if the next step is miswired.
    BATCH_MISWIRED = 14  #: 1 if a step of the batch is miswired.
    RETRY_MISWIRED = 15  #: 1 if a retry would repeat a miswired call.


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
