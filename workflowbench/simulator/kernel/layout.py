"""An episode's hidden world and agent state, as structured dtypes that Numba reads as C structs.

Tools are numbered by slot. Artifacts are numbered by *kind*: 2 plus the first slot that gives it,
with 0 for all that the task gives and 1 for all that nothing in the toolbox gives. Numbers that are
never NONE are unsigned, which spares Numba its test for an index from the end.
"""

import functools
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from workflowbench.simulator.kernel.codes import FAULT_COUNT, MAX_PLAN_STEPS, action_count
from workflowbench.simulator.kernel.codes import MAX_NEEDS as MAX_NEEDS
from workflowbench.simulator.kernel.features import FIXED_FEATURES

World: TypeAlias = Any
AgentState: TypeAlias = Any
Array: TypeAlias = NDArray[Any]

GIVEN, ABSENT, FIRST_KIND = 0, 1, 2
NONE = -1
MAX_SIBLINGS = 8
TRACE_LENGTH = 32
MAX_STEPS_AGO = 63  # a traced event keeps its step in six bits

# An artifact's quality in the world, and its verdict in the agent state.
WRONG, NOTHING, UNKNOWN, RIGHT = -1, 0, 0, 1

UNREACHED, FOLLOWED, DEPARTED = 0, 1, 2

# The columns of `PackedTasks.plans`.
START, LENGTH, EDITED_STEP, DROPS_CHECK = range(4)

# Each capacity is compiled apart, so toolboxes of any size share a few.
_CAPACITIES = (19, 64, 512)


def struct(**fields: Any) -> np.dtype[Any]:
    listed = [(name, *(f if isinstance(f, tuple) else (f,))) for name, f in fields.items()]
    return np.dtype((np.record, np.dtype(listed, align=True)))


PLAN_STEP = struct(after="i4", slot="i2", validate="i1", arguments="i1")


def capacity_for(width: int) -> int:
    return next(capacity for capacity in _CAPACITIES if capacity >= width)


def index_type(slots: int) -> np.dtype[Any]:
    """Return the smallest integer type that numbers the artifacts of this many slots."""
    return np.dtype(np.int8 if slots + FIRST_KIND <= np.iinfo(np.int8).max else np.int16)


@functools.cache
def world_type(slots: int) -> np.dtype[Any]:
    """The truth, and the grading that needs it."""
    kinds = slots + FIRST_KIND
    return struct(
        task_key="i8",
        fault_seed="i8",
        stages_done="i8",  # a bit for each stage that was ever done right
        extra_checks="i8",  # a bit for each step of the plan validated unasked
        reward_weights=("f8", 5),  # the fields of Reward
        tools="i4",
        stages="i4",
        budget="i4",
        redraws="i4",
        oracle_calls="i4",
        calls="i4",
        stage_total="i4",
        ended="i4",
        success="i4",
        name_key=("i8", slots),
        chance=("f4", (slots, FAULT_COUNT)),
        gives=("u2", slots),
        needs=(index_type(slots), (slots, MAX_NEEDS)),
        attempts=("i2", slots),
        planned=("i2", MAX_PLAN_STEPS),  # the clean plan's slots
        effected_by=("i2", kinds),
        need_count=("i1", slots),
        effect=("i1", slots),
        stage=("i1", slots),
        replaceable=("i1", slots),
        last_arguments=("i1", slots),
        goal=("i1", kinds),
        held=("i1", kinds),
        saved=("i1", kinds),
        lasting=("i1", kinds),  # a side effect's result, which no crash takes away
        effected=("i1", kinds),
        plan_arguments=("i1", MAX_PLAN_STEPS),
        missing=("i1", MAX_PLAN_STEPS),  # as a parallel step starts
        reactions=("i1", MAX_PLAN_STEPS + 1),
    )


@functools.cache
def agent_state_type(slots: int) -> np.dtype[Any]:
    """What the agent has been told, and what follows from it."""
    kinds = slots + FIRST_KIND
    return struct(
        # What it is told at the start.
        width="i4",  # slots in the spaces, of which the first `tools` are filled
        tools="i4",
        budget="i4",
        plan_length="i4",
        plan_after=("i4", MAX_PLAN_STEPS),  # a bit for each step that feeds this one
        risk=("f4", (slots, FAULT_COUNT)),
        relevance=("f4", slots),
        lead=("f4", slots),  # in relevance, over the best sibling (a tool of the same kind)
        kinship=("f4", slots),  # similarity to the sibling that the plan names
        profile=("f4", (slots, FIXED_FEATURES)),
        similarity=("i2", (slots, MAX_SIBLINGS)),
        sibling_rank=("i2", slots),
        neighbour=("i2", slots),
        gives=("u2", slots),
        plan_slot=("u2", MAX_PLAN_STEPS),
        effect=("i1", slots),
        goal=("i1", kinds),
        plan_validates=("i1", kinds),
        # What has happened.
        steps="i4",
        clock="i4",  # counts outcomes, to order them
        plan_done="i8",
        refusals="i4",
        wrongs="i4",
        last_type="i4",
        events=("i2", (MAX_PLAN_STEPS + 1, 3)),  # the last step's; see `note_event`
        trace=("i4", TRACE_LENGTH),  # the latest events, in a ring; see `traced_event`
        needs=(index_type(slots), (slots, MAX_NEEDS)),
        failed_at=("i4", slots),
        expired_at=("i4", slots),
        throttled_until=("i4", slots),
        needs_seen=("i1", slots),
        needs_complete=("i1", slots),
        checked=("i1", slots),
        refused=("i1", slots),
        down=("i1", slots),
        blames=("i1", slots),  # wrong outputs from right inputs; -1 after a right one
        # Most of a toolbox is never used, so a step looks only at the slots that were called or
        # checked, and at the kinds that are a goal, planned, given by those or needed by them.
        touched_count="i4",
        live_count="i4",
        touched=("u2", slots),
        live=("u2", kinds),
        is_touched=("i1", slots),
        is_live=("i1", kinds),
        # The latest artifact of each kind.
        serial=("i4", kinds),
        saved_serial=("i4", kinds),
        fed=("i2", (kinds, MAX_NEEDS)),  # the low bits of its inputs' serials
        doubt=("f4", kinds),
        maker=("u2", kinds),
        saved_maker=("u2", kinds),
        informant=("i2", kinds),  # the sibling whose needs are best known
        held=("i1", kinds),
        verdict=("i1", kinds),
        saved_verdict=("i1", kinds),
        suspect=("i1", kinds),
        judged=("i1", kinds),
        may_have_landed=("i1", kinds),
        # The derived state, worked out afresh after each step.
        pending="i8",
        batch="i8",
        next_step="i4",
        retry_slot="i4",
        recover_slot="i4",
        unsaved="i4",
        restorable="i4",
        queue=("u2", kinds),
        wanted=("i1", kinds),
        feeds_effect=("i1", kinds),
        kind_step=("i1", kinds),  # its first pending step of the plan
        slot_step=("i1", slots),
        lacking=("i1", slots),  # it is known to need something that is not there
        turn=("i1", MAX_PLAN_STEPS),  # a pending step's place among them, from 1
        mask=("i1", action_count(slots)),
    )
