import asyncio
from collections import Counter

import gymnasium as gym
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.executor import PROFILES, WORKFLOW, only_retrying, rehearse
from tests.executor.doubles import Script, outcomes, run, step
from workflowbench import (
    ActionType,
    Outcome,
    TaskState,
    ToolFeature,
    WorkflowBenchError,
    load_agent,
)
from workflowbench.executor import Faults, Plugin, RealTool, ToolError
from workflowbench.simulator.kernel.codes import FAULTS


class Fixed:
    def __init__(self, action):
        self.action, self.seen = action, []

    def act(self, observation, mask):
        self.seen.append((observation.shape, mask.shape))
        return self.action


def test_the_agent_is_fed_the_simulators_state():
    tools = {"get": Script(ToolError("rate_limited"), 1).tool(), "use": Script(2).tool()}
    steps = [step("get"), step("use", inputs={"n": "get"})]
    state = run(steps, tools, agent=load_agent("expert")).state
    assert isinstance(state, TaskState)
    assert [(event.action, event.outcome) for event in state.trace] == [
        (ActionType.INVOKE_TOOL, Outcome.RATE_LIMITED),
        (ActionType.RETRY_TOOL, Outcome.DELIVERED),
        (ActionType.INVOKE_TOOL, Outcome.DELIVERED),
        (ActionType.FINISH, Outcome.DONE),
    ]
    assert (state.phase, state.dependencies["use"]) == ("ended", ("get",))


class Declaring:
    """Asks for an observation, keeps what it is shown, and calls the first tool that it may."""

    def __init__(self, **declared):
        self.seen = []
        vars(self).update(declared)

    def act(self, observation, mask):
        self.seen.append(observation)
        return int(mask.argmax())


def chain_with(agent):
    tools = {"get": Script(1).tool(), "use": Script(2).tool()}
    return run([step("get"), step("use", inputs={"n": "get"})], tools, agent=agent)


def test_an_agent_is_shown_what_it_declares():
    graph, own = Declaring(observation="graph"), Declaring(encode_state=lambda state: state.pending)
    stacked = Declaring(wrap_env=lambda env: gym.wrappers.FrameStackObservation(env, 2))
    assert all(chain_with(agent).success for agent in (graph, own, stacked))
    assert [each["tools"][:2, ToolFeature.NEEDED].tolist() for each in graph.seen] == [
        [1, 1],
        [0, 1],
    ]
    assert graph.seen[0]["plan_inputs"][1, 0].tolist() == [2, 2]
    assert graph.seen[1]["tools"][:2, ToolFeature.CAN_CALL].tolist() == [0, 1]
    assert own.seen == [(0, 1), (1,)]
    assert stacked.seen[1].tolist() == [each["flat"].tolist() for each in graph.seen]


def test_a_wrapper_that_changes_actions_is_refused():
    def shifted(env):
        return gym.wrappers.TransformAction(env, lambda action: action + 1, env.action_space)

    agent = Declaring(wrap_env=shifted)
    with pytest.raises(WorkflowBenchError, match="changes or adds actions"):
        chain_with(agent)
    assert not agent.seen


def test_an_agent_that_ignores_the_mask_cannot_repeat_a_side_effect():
    pay, stubborn = Script(1), Fixed(0)
    tools = {"pay": pay.tool(side_effect=True), "next": Script(1).tool()}
    report = run([step("pay"), step("next", after="pay")], tools, agent=stubborn)
    assert (len(pay.calls), report.status) == (1, "failed")
    assert "used up its" in report.notes[0]
    assert set(stubborn.seen) == {((512,), (64,))}


@pytest.mark.parametrize(
    ("agent", "count", "message"),
    [
        (Fixed(64), 1, "actions are 0 to 63"),
        (Fixed("go"), 1, "the agent failed"),
        ("expert", 1, "is not an agent"),
        (Fixed(0), 25, "up to 24 steps"),
    ],
)
def test_an_agent_that_cannot_steer_is_named(agent, count, message):
    with pytest.raises(WorkflowBenchError, match=message):
        run([step("t", f"s{n}") for n in range(count)], {"t": Script(1).tool()}, agent=agent)


def test_an_agent_runs_independent_steps_together_and_a_step_may_need_them_all():
    barrier = asyncio.Barrier(12)
    steps = [step("meet", f"s{n}", side_effect=False) for n in range(12)]
    steps.append(step("total", inputs={f"s{n}": f"s{n}" for n in range(12)}))
    tools = {"meet": barrier.wait, "total": lambda **parts: sum(parts.values())}
    assert run(steps, tools, agent=load_agent("expert")).outputs == {"total": 66}


def test_only_an_agent_traces_a_wrong_output_to_an_earlier_step(agent):
    tools = {
        "get": Script(-1, 2).tool(),
        "double": RealTool("double", lambda n: 2 * n, side_effect=False),
    }
    steps = [
        step("get"),
        step("double", "middle", inputs={"n": "get"}),
        step("double", inputs={"n": "middle"}, expect={"value": "double", "above": 0}),
    ]
    assert run(steps, tools, agent=agent).outputs == ({"double": 8} if agent else {})


def test_the_expert_finishes_more_runs_of_the_example_than_plain_retrying():
    rates = PROFILES["all six faults, 10% each"]
    drivers = [(WORKFLOW, load_agent("expert"), True), (only_retrying(blindly=False), None, False)]
    expert, plain = (
        Counter(asyncio.run(rehearse(*driver, rates, seed))[0] for seed in range(20))
        for driver in drivers
    )
    assert expert["finished"] > plain["finished"]
    assert not expert["repeated"]


def test_injected_faults_follow_the_seed_and_an_outage_lasts():
    def struck(seed, rates):
        steps = [step("t", retries=9)]
        return outcomes(run(steps, {"t": Script(1).tool()}, faults=Faults(rates, seed)), "t")

    rates = {"timeout": 0.4, "crashed": 0.4}
    first, second = ([struck(seed, rates) for seed in range(6)] for _ in range(2))
    assert first == second
    assert len(set(map(tuple, first))) > 1
    lengths = {len(struck(seed, {"t:unavailable": 0.5})) for seed in range(9)}
    assert lengths == {1, 10}


@pytest.mark.parametrize("rates", [{"timeot": 0.1}, {"timeout": 2}, {"other:timeout": 0.1}])
def test_a_bad_fault_is_refused(rates):
    with pytest.raises(WorkflowBenchError):
        run([step("t")], {"t": Script(1).tool()}, faults=Faults(rates))


class Ledger(Plugin):
    """Each step gives its own name. Side effects are counted, and so are inputs that are wrong."""

    def __init__(self):
        self.effects, self.bad_inputs = Counter(), 0

    def tools(self):
        return [RealTool(name) for name in ("first", "second")]

    async def execute(self, tool, arguments):
        name, effect, validated = (arguments.pop(key) for key in ("name", "effect", "validated"))
        self.effects[name] += effect
        self.bad_inputs += any(arguments[key] != key for key in arguments if key in validated)
        return name if all(key == value for key, value in arguments.items()) else "tainted"

    async def renew(self):
        pass


@st.composite
def workflows(draw):
    steps, validated = [], []
    for name in [f"s{n}" for n in range(draw(st.integers(1, 7)))]:
        earlier = [each["gives"] for each in steps]
        needs = draw(st.lists(st.sampled_from(earlier), max_size=3)) if earlier else []
        effect = draw(st.integers(0, 3)) == 0
        keys = {"fallbacks": draw(st.sampled_from([[], ["second"]])), "side_effect": effect}
        if draw(st.booleans()):
            keys["expect"] = {"value": name, "equals": name}
            validated.append(name)
        if needs and draw(st.integers(0, 5)) == 0:
            keys["when"] = {"value": needs[0], "empty": draw(st.booleans())}
        arguments = {"name": name, "effect": effect, "validated": validated}
        steps.append(step("first", name, inputs={n: n for n in needs}, arguments=arguments, **keys))
    return steps


@settings(max_examples=80)
@given(
    workflows(),
    st.dictionaries(st.sampled_from(FAULTS), st.sampled_from([0.1, 0.3, 0.6])),
    st.integers(0, 99),
    st.sampled_from([None, "random", "expert", "expert-graph"]),
)
def test_whoever_steers_nothing_is_repeated_and_nothing_is_left_untried(steps, rates, seed, name):
    ledger = Ledger()
    report = run(steps, ledger, faults=Faults(rates, seed), agent=name and load_agent(name))
    assert max(ledger.effects.values(), default=0) <= 1
    assert not ledger.bad_inputs
    assert not report.notes
    assert report.success or rates
    for found in report.steps.values():
        assert found.status != "not_run" or report.steps[found.detail.split()[-1]].status != "done"
        if found.side_effect and found.status != "in_doubt":
            assert ledger.effects[found.name] == (found.status == "done")
