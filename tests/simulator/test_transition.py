"""Each fault, and its right answer, on a task small enough to read."""

from dataclasses import replace

import pytest

from tests.simulator.players import take
from workflowbench import ActionType, Outcome, Task, Tool, Workflow
from workflowbench.simulator.kernel.codes import NO_FAULT, Fault, action_index
from workflowbench.simulator.kernel.draws import fault_at, is_down, lands
from workflowbench.simulator.settings import REWARDS, Settings
from workflowbench.simulator.simulation import Simulation
from workflowbench.simulator.tasks.packed_tasks import pack_tasks
from workflowbench.workflows.flaw_registry import Condition
from workflowbench.workflows.plan import step_for
from workflowbench.workflows.task import check_task

INVOKE, VALIDATE, CHECK, RETRY, RECOVER, SAVE, RESTORE, PARALLEL, BRANCH, FINISH = ActionType

TOOLS = (
    Tool("orders", "", "rows", ("shop",), capability="orders"),
    Tool("rates", "", "prices", ("shop",)),
    Tool("join", "", "table", ("rows", "prices")),
    Tool("send", "", "receipt", ("table",), side_effect=True),
    Tool("orders_mirror", "", "rows", ("shop",), capability="orders"),
    Tool("refunds", "", "rows", ("shop",)),
)
ORDERS, RATES, JOIN, SEND, MIRROR, LOOK_ALIKE = range(6)
PLAN = Workflow(tuple(step_for(tool, {}) for tool in TOOLS[:4]))
TASK = Task(
    id="shop",
    request="Send the priced orders.",
    given=("shop",),
    goals=("receipt",),
    plan=PLAN,
    toolbox=TOOLS,
    relevance=(500,) * 6,
    likeness=((0, 0, 0, 0, 900, 700),) * 4 + ((900, 0, 0, 0, 0, 700),) * 2,
    budget=20,
    fault_rate=0,
    task_type="api_integration",
    difficulty="easy",
    domain="shop",
)


def started(plan=PLAN, reward="default"):
    check_task(TASK)
    packed = pack_tasks([TASK], [Condition("given")], planner=lambda *_: plan)
    simulation = Simulation(packed.under(Settings(reward=REWARDS[reward])))
    simulation.start(0, 0, 0, 0)
    return simulation


def struck(slot, fault, landing=False):
    """An episode in which the tool meets this fault at its first attempt and none at its second."""
    simulation = started()
    world = simulation.world
    world["chance"][slot, fault] = 0.5
    for world["fault_seed"] in range(1000):
        draws = [fault_at(world, slot, attempt) for attempt in range(2)]
        if is_down(world, slot) or (
            draws == [fault, NO_FAULT] and lands(world, slot, 0) == landing
        ):
            return simulation
    raise AssertionError("no such luck")


def invoke(simulation, *slots):
    return [take(simulation, INVOKE, slot) for slot in slots][-1]


def wins(simulation, *slots):
    invoke(simulation, *slots)
    take(simulation, FINISH)
    assert simulation.ended
    return bool(simulation.world["success"])


def allows(simulation, kind, slot=0):
    return bool(simulation.mask[action_index(kind, len(TOOLS), slot)])


@pytest.mark.parametrize(("reward", "last"), [("default", 5.4), ("classic", 0.4)])
def test_a_faultless_run_is_paid_by_the_stage_and_for_success(reward, last):
    simulation = started(reward=reward)
    actions = [ORDERS, RATES, JOIN, SEND, action_index(FINISH, len(TOOLS))]
    assert list(map(simulation.step, actions)) == pytest.approx([0.9, 0.9, 0.9, 0.9, last])


@pytest.mark.parametrize(("reward", "error"), [("default", -0.2), ("classic", -0.6)])
def test_a_stage_is_paid_once_by_any_route_and_errors_cost(reward, error):
    paid = map(started(reward=reward).step, [ORDERS, ORDERS, MIRROR, LOOK_ALIKE, SEND])
    assert list(paid) == pytest.approx([0.9, -0.1, -0.1, -0.1, error])


def test_an_alternative_wins_and_a_look_alike_does_not():
    assert wins(started(), MIRROR, RATES, JOIN, SEND)
    assert not wins(started(), LOOK_ALIKE, RATES, JOIN, SEND)


def test_wrongness_flows_downstream_and_validation_sees_it():
    simulation = struck(RATES, Fault.CORRUPTED)
    assert invoke(simulation, ORDERS, RATES, JOIN) == Outcome.DELIVERED
    verdicts = [take(simulation, VALIDATE, slot) for slot in (JOIN, ORDERS, RATES)]
    assert verdicts == [Outcome.INVALID, Outcome.VALID, Outcome.INVALID]
    assert wins(simulation, RATES, JOIN, SEND)


def test_a_missing_input_is_named_and_then_masked():
    simulation = started(Workflow())
    assert invoke(simulation, JOIN) == Outcome.MISSING_INPUT
    assert simulation.state().dependencies == {"join": ("rows",)}
    assert not allows(simulation, INVOKE, JOIN)
    take(simulation, CHECK, JOIN)
    assert simulation.state().dependencies == {"join": ("rows", "prices")}


@pytest.mark.parametrize(
    ("inputs", "outcome"),
    [({}, Outcome.BAD_ARGUMENTS), ({"rows": "prices", "prices": "rows"}, Outcome.DELIVERED)],
)
def test_a_check_mends_a_miswired_step(inputs, outcome):
    steps = list(PLAN.steps)
    steps[JOIN] = replace(steps[JOIN], inputs=inputs)
    simulation = started(Workflow(tuple(steps)))
    assert invoke(simulation, ORDERS, RATES, JOIN) == outcome
    assert simulation.world["stage_total"] == 2
    take(simulation, CHECK, JOIN)
    assert wins(simulation, JOIN, SEND)


def test_a_rate_limit_holds_off_a_call_but_not_a_retry():
    simulation = struck(RATES, Fault.RATE_LIMITED)
    assert invoke(simulation, RATES) == Outcome.RATE_LIMITED
    assert invoke(simulation, RATES) == Outcome.NOT_ALLOWED
    assert take(simulation, RETRY) == Outcome.DELIVERED


def test_expired_credentials_must_be_renewed():
    simulation = struck(RATES, Fault.CREDENTIALS_EXPIRED)
    assert invoke(simulation, RATES) == Outcome.CREDENTIALS_EXPIRED
    assert not allows(simulation, RETRY)
    assert not allows(simulation, INVOKE, RATES)
    take(simulation, RECOVER)
    assert take(simulation, RETRY) == Outcome.DELIVERED


@pytest.mark.parametrize(
    ("kind", "outcome"), [(RETRY, Outcome.DELIVERED), (INVOKE, Outcome.REPEATED_EFFECT)]
)
def test_only_a_retry_is_safe_after_a_side_effect_timed_out_but_happened(kind, outcome):
    simulation = struck(SEND, Fault.TIMEOUT, landing=True)
    assert invoke(simulation, ORDERS, RATES, JOIN, SEND) == Outcome.TIMEOUT
    assert take(simulation, kind, SEND) == outcome


def test_repeating_a_side_effect_is_allowed_and_fails_the_task():
    simulation = started()
    invoke(simulation, ORDERS, RATES, JOIN, SEND)
    assert allows(simulation, INVOKE, SEND)
    assert invoke(simulation, SEND) == Outcome.REPEATED_EFFECT
    assert simulation.ended
    assert not simulation.world["success"]


def test_a_crash_loses_what_no_checkpoint_holds():
    simulation = struck(JOIN, Fault.CRASHED)
    invoke(simulation, ORDERS)
    take(simulation, SAVE)
    assert invoke(simulation, RATES, JOIN) == Outcome.CRASHED
    assert set(simulation.state().context) == {"shop"}
    take(simulation, RESTORE)
    assert set(simulation.state().context) == {"shop", "rows"}
    assert wins(simulation, RATES, JOIN, SEND)


def test_a_branch_falls_to_the_nearest_neighbour_in_one_step():
    simulation = struck(ORDERS, Fault.UNAVAILABLE)
    take(simulation, BRANCH)
    events = [(event.step, event.tool, event.outcome) for event in simulation.events()]
    assert events == [(1, "orders", Outcome.UNAVAILABLE), (1, "orders_mirror", Outcome.DELIVERED)]
    assert simulation.world["calls"] == 2


def test_parallel_runs_what_the_plan_calls_independent_even_if_it_is_not():
    simulation = started()
    take(simulation, PARALLEL)
    assert [event.tool for event in simulation.events()] == ["orders", "rates"]
    unwired = replace(PLAN.steps[JOIN], inputs={"rows": "shop", "prices": "shop"})
    simulation = started(Workflow((*PLAN.steps[:JOIN], unwired)))
    assert take(simulation, PARALLEL) == Outcome.MISSING_INPUT


def test_masked_actions_waste_steps_until_the_budget_ends_the_episode():
    simulation = started()
    outcomes = {take(simulation, FINISH) for _ in range(TASK.budget)}
    assert outcomes == {Outcome.NOT_ALLOWED}
    assert simulation.ended
    assert not simulation.world["success"]
