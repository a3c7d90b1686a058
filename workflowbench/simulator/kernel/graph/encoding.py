"""The graph observation, from the agent state, the plan's words and the request. No world is seen.

Each part of it is written as one flat row, which `simulator.observations` gives its shape.
"""

from workflowbench.simulator.kernel.agent_state import traced_event
from workflowbench.simulator.kernel.codes import LAST_ERROR, ActionType, Fault, Outcome
from workflowbench.simulator.kernel.derived_state import is_spent
from workflowbench.simulator.kernel.encoding import eighths
from workflowbench.simulator.kernel.graph.features import (
    ASKED,
    FED,
    FIXED_TOOL_FEATURES,
    STEP_FEATURES,
    TOOL_FEATURES,
    TRACE_COLUMNS,
    StepFeature,
    Summary,
    ToolFeature,
)
from workflowbench.simulator.kernel.graph.route import Route, believe, find_route
from workflowbench.simulator.kernel.jit import compiled
from workflowbench.simulator.kernel.layout import (
    FIRST_KIND,
    GIVEN,
    MAX_NEEDS,
    NONE,
    TRACE_LENGTH,
    AgentState,
    Array,
)
from workflowbench.simulator.kernel.primitives import copy_block, prefetch
from workflowbench.simulator.kernel.stepping import CONDITION, TASK

_SPARE_ROW = GIVEN  # of `route.needs`: what the task gives has no needs

Tables = tuple[Array, Array, Array, Array, Array, Array]  # see `GraphTables`


@compiled
def encode_graphs(
    tables: Tables,
    states: Array,
    episode_keys: Array,
    rows: Array,
    starts: Array,
    routes: Array,
    out: tuple[Array, ...],
    first: int,
    stop: int,
) -> None:
    """Encode a range of the listed rows. `starts[task, condition]` is a plan's first wiring."""
    profiles, counts, matches, tool_embeddings, clause_embeddings, wirings = tables
    tools, summary, plan, plan_tools, plan_inputs, gives, needs, trace = out[:8]
    for index in range(first, stop):
        state, key, route = states[rows[index]], episode_keys[rows[index]], routes[0]
        task, own = key[TASK], wirings[starts[key[TASK], key[CONDITION]] :]
        following = rows[min(index + 1, stop - 1)]
        next_task = episode_keys[following, TASK]
        prefetch(states, following)
        prefetch(profiles, next_task)
        prefetch(matches, next_task)
        prefetch(tool_embeddings, next_task)
        prefetch(clause_embeddings, next_task)
        prefetch(wirings, starts[next_task, episode_keys[following, CONDITION]])
        find_route(state, own, route)
        _fill(tools[index], 0)
        _fill(summary[index], 0)
        _fill(plan[index], 0)
        _encode_tools(state, own, route, profiles[task], tools[index])
        _encode_plan(state, own, route, plan[index], tools[index])
        _encode_edges(state, own, plan_tools[index], plan_inputs[index], gives[index], needs[index])
        _encode_trace(state, trace[index], tools[index])
        _summarise_route(state, route, tools[index], summary[index])
        _summarise_plan(state, own, counts[task], plan[index], tools[index], summary[index])
        summary[index, Summary.RETRY_MISWIRED.value] = _retry_is_miswired(state, route, plan[index])
        copy_block(out[8][index], 0, matches[task], 0, matches.shape[1])
        copy_block(out[9][index], 0, tool_embeddings[task], 0, tool_embeddings.shape[1])
        copy_block(out[10][index], 0, clause_embeddings[task], 0, clause_embeddings.shape[1])


@compiled
def _fill(row: Array, value: int) -> None:
    for index in range(len(row)):
        row[index] = value


@compiled
def _encode_tools(
    state: AgentState, wirings: Array, route: Route, profile: Array, tools: Array
) -> None:
    """What siblings share is written to the first and copied; the rest is written over it."""
    for kind in range(FIRST_KIND, FIRST_KIND + state.tools):
        if state.is_live[kind] | route.depth[kind]:
            _encode_kind(state, route, kind, tools[(kind - FIRST_KIND) * TOOL_FEATURES :])
    for slot in range(state.tools):
        at, first = slot * TOOL_FEATURES, (int(state.gives[slot]) - FIRST_KIND) * TOOL_FEATURES
        copy_block(tools, at, tools, first, TOOL_FEATURES)
        copy_block(tools, at, profile, slot * FIXED_TOOL_FEATURES, FIXED_TOOL_FEATURES)
        announced = 0.0
        for fault in range(Fault.CORRUPTED.value):
            announced += float(state.risk[slot, fault])
        row = tools[at:]
        row[ToolFeature.ERROR_RISK] = min(1.0, 2 * announced)
        row[ToolFeature.CAN_CALL] = state.mask[slot]
        row[ToolFeature.CAN_VALIDATE] = state.mask[state.width + slot]
        row[ToolFeature.CAN_CHECK] = state.mask[2 * state.width + slot]
    for slot in range(state.tools):
        step = route.step[slot]
        if (step != NONE) | (state.needs_complete[slot] != 0):
            believe(state, wirings, route, _SPARE_ROW, slot, step)
            _encode_inputs(state, route, _SPARE_ROW, tools[slot * TOOL_FEATURES :])


@compiled
def _encode_kind(state: AgentState, route: Route, kind: int, row: Array) -> None:
    is_planned = route.first_step[kind] != NONE
    is_used = (state.goal[kind] != 0) | (route.is_asked_for[kind] != 0)
    row[ToolFeature.IN_PLAN] = is_planned / 2
    row[ToolFeature.DEAD_END] = is_planned & (not is_used)
    row[ToolFeature.ON_ROUTE] = route.depth[kind] > 0
    row[ToolFeature.NEEDED] = route.is_needed[kind]
    row[ToolFeature.DEPTH] = eighths(route.depth[kind])
    row[ToolFeature.BEFORE_EFFECT] = route.is_before_effect[kind]
    row[ToolFeature.SAVED] = state.saved_serial[kind] > 0
    _encode_inputs(state, route, kind, row)


@compiled
def _encode_inputs(state: AgentState, route: Route, believed: int, row: Array) -> None:
    is_lacking, doubt = False, 0.0
    for place in range(route.need_count[believed]):
        need = route.needs[believed, place]
        is_lacking |= is_spent(state, need)
        doubt += float(state.held[need] * state.doubt[need])
    row[ToolFeature.INPUTS_HELD] = -1 if is_lacking else route.is_explored[believed]
    row[ToolFeature.INPUT_DOUBT] = min(1.0, doubt)


@compiled
def _encode_plan(
    state: AgentState, wirings: Array, route: Route, plan: Array, tools: Array
) -> None:
    for step in range(state.plan_length):
        slot, wiring = int(state.plan_slot[step]), wirings[step]
        row, tool = plan[step * STEP_FEATURES :], tools[slot * TOOL_FEATURES :]
        row[StepFeature.EXISTS] = 1
        row[StepFeature.VALIDATE] = wiring.validate
        row[StepFeature.CROSSED] = wiring.crossed
        row[StepFeature.VALUES_AGREE] = wiring.values_agree
        row[StepFeature.VALUES_UNSTATED] = wiring.values_unstated
        row[StepFeature.REPEAT] = route.first_step[state.gives[slot]] != step
        for place in range(wiring.input_count):
            asked = wiring.inputs[2 * place + ASKED]
            row[StepFeature.EARLY] |= route.first_step[asked] > step
            row[StepFeature.UNFED] |= (route.first_step[asked] == NONE) & (asked != GIVEN)
        row[StepFeature.PENDING] = state.pending >> step & 1
        row[StepFeature.IS_NEXT] = step == state.next_step
        row[StepFeature.IN_BATCH] = (state.batch >> step & 1) & _has_batch(state)
        row[StepFeature.WIRES_CALL] = (route.step[slot] == step) & (state.checked[slot] == 0)
        row[StepFeature.FITS_NEEDS] = _fits_needs(state, wirings, step)
        row[StepFeature.INPUTS_HELD] = tool[ToolFeature.INPUTS_HELD]
        row[StepFeature.ON_ROUTE] = tool[ToolFeature.ON_ROUTE]
        row[StepFeature.NEEDED] = tool[ToolFeature.NEEDED]
        if route.step[slot] == step:
            is_only_unstated = (wiring.values_unstated != 0) & (wiring.values_agree >= 0)
            tool[ToolFeature.IN_PLAN] = 1
            tool[ToolFeature.MISWIRED] = _is_miswired(row) & (state.checked[slot] == 0)
            tool[ToolFeature.VALUES] = -0.5 if is_only_unstated else wiring.values_agree


@compiled
def _has_batch(state: AgentState) -> bool:
    return bool(state.batch & (state.batch - 1) != 0)


@compiled
def _fits_needs(state: AgentState, wirings: Array, step: int) -> int:
    slot, wiring = state.plan_slot[step], wirings[step]
    for place in range(state.needs_seen[slot]):
        need = state.needs[slot, place]
        is_fed = need == NONE
        for other in range(wiring.input_count):
            is_fed |= wiring.inputs[2 * other + FED] == need
        if not is_fed:
            return -1
    return int(state.needs_complete[slot])


@compiled
def _is_miswired(row: Array) -> bool:
    is_at_odds = (row[StepFeature.VALUES_AGREE] < 0) | (row[StepFeature.FITS_NEEDS] < 0)
    return bool(is_at_odds | (row[StepFeature.CROSSED] != 0))


@compiled
def _encode_edges(
    state: AgentState,
    wirings: Array,
    plan_tools: Array,
    plan_inputs: Array,
    gives: Array,
    needs: Array,
) -> None:
    _fill(plan_tools, NONE)
    _fill(plan_inputs, NONE)
    _fill(gives, NONE)
    _fill(needs, NONE)
    for step in range(state.plan_length):
        plan_tools[step] = state.plan_slot[step]
        copy_block(plan_inputs, 2 * MAX_NEEDS * step, wirings[step].inputs[:], 0, 2 * MAX_NEEDS)
    for slot in range(state.tools):
        gives[slot] = state.gives[slot]
    for index in range(state.touched_count):
        slot = int(state.touched[index])
        at = MAX_NEEDS * slot
        for place in range(state.needs_seen[slot]):
            needs[at] = state.needs[slot, place]
            at += int(state.needs[slot, place] != NONE)


@compiled
def _encode_trace(state: AgentState, trace: Array, tools: Array) -> None:
    _fill(trace, NONE)
    for age in range(min(state.clock, TRACE_LENGTH)):
        steps_ago, action_type, slot, outcome = traced_event(state, age)
        row = trace[age * TRACE_COLUMNS :]
        row[0], row[1], row[2], row[3] = steps_ago, action_type, slot, outcome
        if _is_call(outcome):
            tool = tools[slot * TOOL_FEATURES :]
            errors = float(tool[ToolFeature.ERRORS]) + (outcome <= LAST_ERROR) / 8
            tool[ToolFeature.CALLS] = min(1.0, float(tool[ToolFeature.CALLS]) + 1 / 8)
            tool[ToolFeature.ERRORS] = min(1.0, errors)


@compiled
def _is_call(outcome: int) -> bool:
    return (outcome <= Outcome.DELIVERED.value) & (outcome != Outcome.NOT_ALLOWED.value)


@compiled
def _summarise_route(state: AgentState, route: Route, tools: Array, summary: Array) -> None:
    needed = unexplored = gaps = dead_ends = checks = 0
    for kind in range(FIRST_KIND, FIRST_KIND + state.tools):
        is_planned = route.first_step[kind] != NONE
        needed += route.is_needed[kind]
        unexplored += (route.is_needed[kind] != 0) & (route.is_explored[kind] == 0)
        gaps += (route.depth[kind] > 0) & (not is_planned)
        dead_ends += is_planned & (state.goal[kind] == 0) & (route.is_asked_for[kind] == 0)
    for step in range(state.plan_length):
        slot = int(state.plan_slot[step])
        tool = tools[slot * TOOL_FEATURES :]
        is_due = (route.step[slot] == step) & (tool[ToolFeature.NEEDED] != 0)
        checks += is_due & (tool[ToolFeature.MISWIRED] != 0)
    summary[Summary.BUDGET] = min(1.0, state.budget / 32)
    summary[Summary.STEP] = min(1.0, state.steps / 32)
    summary[Summary.NEEDED] = eighths(needed)
    summary[Summary.SPARE_STEPS] = eighths(state.budget - state.steps - needed - checks - 1)
    summary[Summary.UNEXPLORED] = eighths(unexplored)
    summary[Summary.GAPS] = eighths(gaps * (state.plan_length > 0))
    summary[Summary.DEAD_ENDS] = eighths(dead_ends)


@compiled
def _summarise_plan(
    state: AgentState, wirings: Array, counts: Array, plan: Array, tools: Array, summary: Array
) -> None:
    """`counts` are those of the request's clauses and of the values that it states."""
    miswired, unused, lead = 0, (1 << int(counts[1])) - 1, 1.0
    summary[Summary.BATCH_SOUND] = _has_batch(state)
    for step in range(state.plan_length):
        row = plan[step * STEP_FEATURES :]
        tool = tools[int(state.plan_slot[step]) * TOOL_FEATURES :]
        miswired += _is_miswired(row)
        unused &= ~int(wirings[step].values_used)
        lead = min(lead, float(tool[ToolFeature.CLAUSE_LEAD]))
        is_due = (row[StepFeature.NEEDED] != 0) & (row[StepFeature.INPUTS_HELD] > 0)
        is_sound = is_due & (tool[ToolFeature.MISWIRED] == 0)
        if row[StepFeature.IS_NEXT]:
            summary[Summary.NEXT_SOUND] = 1 if is_sound else -1
            summary[Summary.NEXT_MISWIRED] = tool[ToolFeature.MISWIRED]
        if row[StepFeature.IN_BATCH] and not is_sound:
            summary[Summary.BATCH_SOUND] = -1
            if tool[ToolFeature.MISWIRED]:
                summary[Summary.BATCH_MISWIRED] = 1
    unused_count = 0
    while unused:
        unused &= unused - 1
        unused_count += 1
    summary[Summary.MISWIRED] = eighths(miswired)
    summary[Summary.UNUSED_VALUES] = eighths(unused_count)
    summary[Summary.CLAUSES] = eighths(counts[0])
    summary[Summary.PLAN_LEAD] = lead * (state.plan_length > 0)


@compiled
def _retry_is_miswired(state: AgentState, route: Route, plan: Array) -> bool:
    """A retry repeats a call's arguments, so a check helps it only if it came before that call."""
    failed = state.retry_slot
    if failed == NONE or route.step[failed] == NONE:
        return False
    if not _is_miswired(plan[route.step[failed] * STEP_FEATURES :]):
        return False
    for age in range(min(state.clock, TRACE_LENGTH)):
        _, action_type, slot, outcome = traced_event(state, age)
        if slot == failed and outcome != Outcome.NOT_ALLOWED.value:
            if action_type == ActionType.CHECK_DEPENDENCIES.value:
                return True
            if _is_call(outcome) and action_type != ActionType.RETRY_TOOL.value:
                break
    return not state.checked[failed]
