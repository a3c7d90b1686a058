"""The route to the goals, by the needs that the agent has learnt or that its plan names."""

from typing import Any, TypeAlias

from workflowbench.simulator.kernel.derived_state import is_spent
from workflowbench.simulator.kernel.graph.features import ASKED
from workflowbench.simulator.kernel.jit import compiled
from workflowbench.simulator.kernel.layout import FIRST_KIND, NONE, AgentState, Array

Route: TypeAlias = Any


@compiled
def find_route(state: AgentState, wirings: Array, route: Route) -> None:
    for kind in range(len(route.depth)):
        route.first_step[kind] = NONE
        route.depth[kind] = route.need_count[kind] = 0
        route.is_explored[kind] = route.is_asked_for[kind] = 0
        route.is_needed[kind] = route.is_before_effect[kind] = 0
    for slot in range(len(route.step)):
        route.step[slot] = NONE
    for step in range(state.plan_length):
        slot = state.plan_slot[step]
        earlier, kind = int(route.step[slot]), state.gives[slot]
        if earlier == NONE or state.plan_done >> earlier & 1:
            route.step[slot] = step
        if route.first_step[kind] == NONE:
            route.first_step[kind] = step
        for place in range(wirings[step].input_count):
            route.is_asked_for[wirings[step].inputs[2 * place + ASKED]] = 1
    for index in range(state.live_count):
        kind = state.live[index]
        believe(state, wirings, route, kind, state.informant[kind], route.first_step[kind])
    _measure_depths(state, route)
    _find_needed(state, route)


@compiled
def believe(
    state: AgentState, wirings: Array, route: Route, row: int, slot: int, step: int
) -> None:
    """List in a row of `route.needs` what a slot is known to need, or else what a step asks for."""
    count, is_complete = 0, False
    if slot != NONE:
        is_complete = state.needs_complete[slot] != 0
        for place in range(state.needs_seen[slot]):
            route.needs[row, count] = state.needs[slot, place]
            count += int(state.needs[slot, place] != NONE)
    if step != NONE and not is_complete:
        learnt = count
        for place in range(wirings[step].input_count):
            need, is_new = wirings[step].inputs[2 * place + ASKED], True
            for other in range(learnt):
                is_new &= route.needs[row, other] != need
            route.needs[row, count] = need
            count += int(is_new)
    route.need_count[row] = count
    route.is_explored[row] = is_complete | (step != NONE)


@compiled
def _measure_depths(state: AgentState, route: Route) -> None:
    reached = 0
    while reached < state.live_count and state.goal[state.live[reached]]:  # the goals come first
        route.queue[reached] = state.live[reached]
        route.depth[state.live[reached]] = 1
        reached += 1
    done = 0
    while done < reached:
        kind = route.queue[done]
        done += 1
        for place in range(route.need_count[kind]):
            need = route.needs[kind, place]
            if need >= FIRST_KIND and not route.depth[need]:
                route.depth[need] = route.depth[kind] + 1
                route.queue[reached] = need
                reached += 1


@compiled
def _find_needed(state: AgentState, route: Route) -> None:
    waiting = 0
    for index in range(state.live_count):
        kind = int(state.live[index])
        if state.goal[kind] and is_spent(state, kind):
            route.is_needed[kind] = 1
            route.queue[waiting] = kind
            waiting += 1
    while waiting:
        waiting -= 1
        kind = int(route.queue[waiting])
        for place in range(route.need_count[kind]):
            need = route.needs[kind, place]
            if need >= FIRST_KIND:
                route.is_before_effect[need] |= state.effect[kind - FIRST_KIND]
                if not route.is_needed[need] and is_spent(state, need):
                    route.is_needed[need] = 1
                    route.queue[waiting] = need
                    waiting += 1
