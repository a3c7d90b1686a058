"""The graph observation says what `TaskState` says, and judges plans by their words alone."""

import functools
import pickle
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.simulator.players import Restless
from workflowbench import (
    ActionType,
    Outcome,
    Step,
    StepFeature,
    Summary,
    ToolFeature,
    WorkflowBenchError,
    load_agent,
    load_suite,
)
from workflowbench.evaluation.run.play import play
from workflowbench.evaluation.suite import episode_keys_for
from workflowbench.simulator.kernel.codes import Arguments, action_index
from workflowbench.simulator.kernel.stepping import CONDITION
from workflowbench.simulator.tasks.graph_tables import pack_graphs
from workflowbench.workflows.plan import Workflow

EXPERT = load_agent("expert-graph")


def make(**options):
    return gym.make("WorkflowBench-v0", split="validation", observation="graph", **options)


@functools.cache
def validation():
    return load_suite("validation").packed()


def listed(rows):
    return [row[row >= 0].tolist() for row in rows]


def assert_says_the_same(graph, state):
    numbers = {tool.gives: 2 + slot for slot, tool in reversed(list(enumerate(state.toolbox)))}
    numbers |= {name: 0 for name, held in state.context.items() if held.made_by is None}
    slots = {tool.name: slot for slot, tool in enumerate(state.toolbox)}
    steps = state.plan.steps

    def numbered(names):
        return [numbers.get(name, 1) for name in names]

    assert graph["gives"].tolist() == numbered(tool.gives for tool in state.toolbox)
    assert listed(graph["needs"]) == [numbered(tool.needs) for tool in state.toolbox]
    assert listed([graph["plan_tools"]]) == [[slots[step.tool] for step in steps]]
    assert listed(graph["plan_inputs"][: len(steps)]) == [
        numbered(name for pair in step.inputs.items() for name in pair) for step in steps
    ]
    assert tuple(graph["plan"][:, StepFeature.PENDING].nonzero()[0]) == state.pending
    assert graph["plan"][: len(steps), StepFeature.VALIDATE].tolist() == [s.validate for s in steps]
    events = [
        [state.step - event.step, event.action, slots.get(event.tool, -1), event.outcome]
        for event in state.trace[::-1][:32]
    ]
    assert graph["trace"].tolist() == events + [[-1] * 4] * (32 - len(events))
    reliabilities = 1 - graph["tools"][:, ToolFeature.UNRELIABILITY] ** 2
    assert reliabilities == pytest.approx([tool.reliability for tool in state.toolbox])
    assert 32 * graph["summary"][Summary.STEP] == min(32, state.step)


@given(st.integers(0, 2**31), st.sampled_from([(1, 0.3), (4, 1.0)]))
@settings(max_examples=20)
def test_it_holds_the_flat_observation_and_the_task_state(seed, manner):
    slack, whim = manner  # the second outgrows the trace
    env, flat = make(slack=slack), gym.make("WorkflowBench-v0", split="validation", slack=slack)
    (graph, info), (expected, _), ended = env.reset(seed=seed), flat.reset(seed=seed), False
    agent = Restless(EXPERT, seed, whim)
    while not ended:
        assert graph in env.observation_space
        assert np.array_equal(graph["flat"], expected)
        assert_says_the_same(graph, env.unwrapped.task_state)
        action = agent.act(graph, info["action_mask"])
        (graph, _, ended, _, info), (expected, *_) = env.step(action), flat.step(action)


def test_reading_the_words_finds_the_steps_that_the_world_calls_wrong():
    packed = validation()
    wirings, truth = packed.stored_graphs().wirings, packed.steps["arguments"]
    marked = (wirings["crossed"] == 1) | (wirings["values_agree"] == -1)
    clean = np.concatenate([np.arange(at, at + n) for at, n in packed.plans[:, 0, :2]])
    assert str(packed.conditions[0]) == "clean"
    assert (truth == Arguments.WRONG).sum() > 1000
    assert marked[truth == Arguments.WRONG].mean() > 0.99
    assert marked[clean].mean() < 0.01


@pytest.mark.parametrize(
    ("words", "arguments", "agrees"),
    [
        ('Use since "2025-01-01" and limit 10.', {"limit": 10, "since": "2025-01-01"}, 1),
        ("Use limit 10 and depth 5.", {"limit": 5}, -1),
        ("Use limit 10.", {"limit": "10"}, -1),
        ('Use keys ["a", "b"].', {"keys": ("a", "b")}, 1),
        ('Use keys ["a", "b"].', {"keys": ("a",)}, -1),
        ("Use paths true.", {"paths": False}, -1),
        ("Go back to 2025-04-01, with the top 25.", {"since": "2025-04-01", "limit": 25}, 1),
        ("Orders since 2025-04-01.", {"since": "2025-04-01"}, 1),
        ("Go back to 2025-04-01, with a margin of 0.25.", {"limit": 25}, -1),
        ("Send it as Shop@Example.com.", {"sender": "shop@example.com"}, 1),
        ("Show the paths too.", {"paths": True}, 0),
        ("Use keys " + "[" * 5000, {"keys": ["z"]}, -1),
    ],
)
def test_a_value_is_read_with_or_without_its_name(words, arguments, agrees):
    task = replace(validation().task_at(0), request=words)
    plan = Workflow((Step(task.toolbox[0].name, "x", arguments=arguments),))
    (wiring,) = pack_graphs([(task, [plan])], 19).wirings
    assert wiring["values_agree"] == agrees


def test_a_check_clears_a_miswired_step():
    env = make(flaw="wrong_wiring", severity="severe")
    for seed in range(10):
        graph, _ = env.reset(seed=seed)
        miswired = graph["tools"][:, ToolFeature.MISWIRED].nonzero()[0].tolist()
        assert len(miswired) == 3 == 8 * graph["summary"][Summary.MISWIRED]
        graph, *_ = env.step(action_index(ActionType.CHECK_DEPENDENCIES, 19, miswired[0]))
        assert graph["tools"][:, ToolFeature.MISWIRED].nonzero()[0].tolist() == miswired[1:]


def test_a_retry_stays_miswired_after_a_check_that_came_too_late():
    env, found = make(flaw="wrong_wiring", fault_rates={"timeout": 0.6}), 0
    for seed in range(400):
        graph, _ = env.reset(seed=seed)
        for slot in graph["tools"][:, ToolFeature.MISWIRED].nonzero()[0][:1].tolist():
            graph, *_ = env.step(slot)
            if graph["trace"][0, 3] == Outcome.TIMEOUT:
                found += 1
                graph, *_ = env.step(action_index(ActionType.CHECK_DEPENDENCIES, 19, slot))
                assert graph["summary"][Summary.RETRY_MISWIRED] == 1
    assert found > 2


def test_the_route_shows_needless_and_missing_steps():
    def first(flaw, seed):
        env = envs[flaw]
        graph, info = env.reset(seed=seed)
        stages = len(validation().task_at(validation().task_index(info["task"])).plan.steps)
        return 8 * graph["summary"], stages

    envs = {flaw: make(flaw=flaw) for flaw in ("clean", "redundant_steps", "missing_middle")}
    for seed in range(20):
        for flaw in ("clean", "redundant_steps"):
            counts, stages = first(flaw, seed)
            assert (counts[Summary.NEEDED], counts[Summary.GAPS]) == (stages, 0)
        assert first("missing_middle", seed)[0][Summary.GAPS] > 0


def test_it_passes_the_checker_and_survives_pickling():
    env = make().unwrapped
    check_env(env, skip_render_check=True)
    env.reset(seed=3)
    assert data_equivalence(pickle.loads(pickle.dumps(env)).step(0), env.step(0), exact=True)
    with pytest.raises(WorkflowBenchError, match="choose from graph"):
        gym.make("WorkflowBench-v0", observation="graf")


def test_the_graph_expert_beats_the_expert_where_the_wiring_is_wrong():
    packed = validation()
    keys = episode_keys_for(packed, 1, 0)
    names = np.array([condition.name for condition in packed.conditions])[keys[:, CONDITION]]
    success = {
        (name, flaw): play(load_agent(name), packed, keys[names == flaw]).worlds["success"].mean()
        for name in ("expert", "expert-graph")
        for flaw in ("clean", "wrong_wiring")
    }
    assert success["expert-graph", "wrong_wiring"] > success["expert", "wrong_wiring"] + 0.25
    assert success["expert-graph", "clean"] > success["expert", "clean"] - 0.03
