from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workflowbench import WorkflowBenchError
from workflowbench.envs import plan
from workflowbench.envs.plan import score_plan, scored_task
from workflowbench.planning.library import ScoredRequest, builtin_library
from workflowbench.planning.proposal import holding, similarity_to_reference
from workflowbench.planning.request import PlanRequest
from workflowbench.planning.session import MAX_MOVES, Move
from workflowbench.workflows.plan import Workflow
from workflowbench.workflows.task import check_task


@pytest.fixture(scope="module")
def env():
    return gym.make("WorkflowBench-Plan-v0", split="validation", render_mode="ansi").unwrapped


def reference(task):
    return [task.tool(step.tool) for step in task.plan.steps]


def copy_reference(env, task_id):
    """Add the reference's tools as they are found, searching for the rest."""
    _, info = env.reset(options={"task": task_id})
    wanted, ended, total = set(scored_task(task_id)[0].stages), False, 0
    while not ended:
        slots = [at for at, tool in enumerate(env.candidates) if tool.capability in wanted]
        if slots:
            wanted.remove(env.candidates[slots[0]].capability)
        can_search = wanted and info["action_mask"][Move.SEARCH_NEED]
        action = slots[0] if slots else Move.SEARCH_NEED if can_search else Move.SUBMIT
        _, reward, ended, _, info = env.step(action)
        total += reward
    return total, info


def test_the_reference_can_mostly_be_found_and_then_succeeds(env):
    results = [copy_reference(env, task_id) for task_id in env.task_ids[::6]]
    won = [(total, info) for total, info in results if info["is_success"]]
    assert len(won) > 0.85 * len(results)
    assert all(info["node_f1"] == info["edge_f1"] == info["progress"] == 1 for _, info in won)
    assert all(total > 5 for total, _ in won)


def test_needed_tools_are_not_slipped_into_the_candidates(env):
    missing = 0
    for task_id in env.task_ids[::6]:
        env.reset(options={"task": task_id})
        missing += not set(scored_task(task_id)[0].stages) <= {t.capability for t in env.candidates}
    assert missing > 5


@given(st.integers(0, 2**31))
@settings(max_examples=10)
def test_what_is_shown_does_not_depend_on_the_reference(seed):
    envs = [gym.make("WorkflowBench-Plan-v0", split="validation").unwrapped for _ in range(2)]
    seen, info = envs[0].reset(seed=seed)
    task, other = envs[0]._started[0], scored_task(envs[0].task_ids[0])[0]
    request = PlanRequest.of(task)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            plan, "scored_task", lambda _: (other, ScoredRequest(builtin_library(), request))
        )
        assert np.array_equal(seen, envs[1].reset(seed=seed)[0])
    chance, ended = np.random.default_rng(seed), False
    while not ended:
        action = chance.choice(info["action_mask"].nonzero()[0])
        (seen, _, ended, _, info), (twin, *_) = (each.step(action) for each in envs)
        assert np.array_equal(seen, twin)
        assert seen in envs[0].observation_space


def test_wrong_and_needless_tools_cost():
    task, _ = scored_task("validation-multi_stage_pipeline-hard-0")
    catalog, tools = builtin_library().catalog, reference(task)
    best, result = score_plan(task, tools)
    assert result["is_success"]
    assert best == pytest.approx(0.9 * len(tools) + 5.4)

    at = next(at for at, tool in enumerate(tools) if catalog.look_alikes(tool.name))
    swapped = [*tools[:at], catalog.look_alikes(tools[at].name)[0], *tools[at + 1 :]]
    for wrong in (swapped, tools[1:], []):
        pay, result = score_plan(task, wrong)
        assert not result["is_success"]
        assert pay < best - 5

    stranger = next(tool for tool in catalog if tool.domain != task.domain and tool.needs)
    pay, result = score_plan(task, [*tools, stranger])
    assert pay == pytest.approx(best - 0.7 - 0.5 / (len(tools) + 1))
    assert result["node_f1"] == pytest.approx(2 * len(tools) / (2 * len(tools) + 1))


def test_f1_counts_nodes_and_the_edges_between_them():
    task, _ = scored_task("validation-simple_task-easy-0")
    first, second = reference(task)
    edges = len(first.needs) + len(second.needs)
    assert similarity_to_reference(task, [first]) == pytest.approx(
        {"node_f1": 2 / 3, "edge_f1": 2 * len(first.needs) / (len(first.needs) + edges)}
    )
    assert similarity_to_reference(task, [replace(first, name="its_alternative"), second]) == {
        "node_f1": 1,
        "edge_f1": 1,
    }


def test_a_toolbox_that_holds_a_plan_keeps_its_size_and_its_route():
    task, _ = scored_task("validation-multi_stage_pipeline-hard-0")
    strangers = [tool for tool in builtin_library().tools if tool.domain != task.domain]
    widened = holding(task, strangers[:10])
    check_task(widened)
    assert len(widened.toolbox) == 19
    assert all(tool in widened.toolbox for tool in strangers[:10])
    with pytest.raises(WorkflowBenchError, match="cannot hold"):
        holding(task, strangers[:15])


def test_undo_takes_back_a_tool_and_running_out_of_moves_ends_the_episode(env):
    env.reset(seed=0)
    env.step(0)
    assert env.candidates[0].name in str(env.workflow)
    env.step(Move.UNDO)
    assert env.workflow == Workflow()
    endings = [env.step(Move.SUBMIT)[2] for _ in range(MAX_MOVES - 2)]
    assert endings == [False] * (MAX_MOVES - 3) + [True]
