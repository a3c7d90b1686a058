import itertools
from dataclasses import replace

import gymnasium as gym
import pytest

from tests.evaluation.plugins import HERE, cut_short
from workflowbench import WorkflowBenchError, check_flaw, load_results, load_suite, register_flaw
from workflowbench.evaluation.run.runner import run_suite
from workflowbench.workflows import flaw_registry
from workflowbench.workflows.source import load_tasks

COUNTS = {"simple_task": 2, "multi_stage_pipeline": 4}


@pytest.fixture(autouse=True)
def own_registry(monkeypatch):
    monkeypatch.setattr(flaw_registry, "_registered", {})


@pytest.fixture(scope="module")
def tasks():
    return load_tasks(load_suite("smoke", counts=COUNTS).source())


def dropping(first):
    def own(plan, task, level, rng):
        if len(plan.steps) < first + level:
            return None
        for at in range(first, first + level):
            plan = plan.drop(at)
        return plan

    return own


@pytest.mark.parametrize("flaw", [cut_short, f"{HERE}:cut_short", *flaw_registry.BUILTIN_FLAWS])
def test_sound_flaws_pass_the_check(tasks, flaw):
    light, medium, severe = check_flaw(flaw, tasks).values()
    assert light >= medium >= severe > 0


def meddling(plan, task, level, rng):
    plan.steps[0].arguments["extra"] = level
    return plan


CALLS = itertools.count()


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda plan, task, level, rng: plan, "changes no plan"),
        (lambda plan, task, level, rng: plan.drop(0), "medium adds nothing to light"),
        (lambda plan, task, level, rng: plan.drop(level % 2), "medium lacks an edit of light"),
        (lambda plan, task, level, rng: plan.drop(0) if level > 1 else None, "not at light"),
        (lambda plan, task, level, rng: plan.drop(next(CALLS) % 2), "two calls give different"),
        (lambda plan, task, level, rng: plan.drop(99), "should return None where"),
        (lambda plan, task, level, rng: plan.steps, "must return the edited plan"),
        (lambda plan, *_: plan.replace(0, replace(plan.steps[0], tool="x")), "not in the toolbox"),
        (meddling, "in place"),
    ],
)
def test_the_check_names_what_is_wrong(tasks, edit, cause):
    def own(*arguments):
        return edit(*arguments)

    with pytest.raises(WorkflowBenchError, match=cause):
        check_flaw(own, tasks)
    assert all("extra" not in task.plan.steps[0].arguments for task in tasks)


def test_a_taken_name_is_refused():
    def clean(plan, task, level, rng):
        return None

    with pytest.raises(WorkflowBenchError, match="is taken"):
        register_flaw(clean)


def test_what_a_flaw_does_is_in_the_suites_hash():
    def hash_of(flaw):
        return load_suite("smoke", counts=COUNTS, conditions=[flaw]).schedule(0).suite_hash

    assert hash_of(dropping(0)) == hash_of(dropping(0)) != hash_of(dropping(1))


@pytest.mark.slow
def test_a_flaw_that_no_module_holds_reaches_spawned_workers(tmp_path, small_shards):
    suite = load_suite("smoke", counts=COUNTS, conditions=[dropping(1), f"{HERE}:cut_short"])
    for workers in (1, 2):
        run_suite(suite, ["expert"], tmp_path / str(workers), workers=workers)
    assert len({path.read_bytes() for path in tmp_path.glob("*/episodes.jsonl")}) == 1
    assert set(load_results(tmp_path / "2")["condition"]) == {"own", f"{HERE}:cut_short"}


@pytest.mark.slow
def test_a_flaw_reaches_environments_in_spawned_workers():
    own = register_flaw(dropping(0))
    options = {"flaw": own, "severity": "medium", "split": "validation"}
    spawned = {"vectorization_mode": "async", "vector_kwargs": {"context": "spawn"}}
    envs = gym.make_vec("workflowbench:WorkflowBench-v0", 1, **spawned, **options)
    try:
        (seen,), _ = envs.reset(seed=0)
    finally:
        envs.close()
    env = gym.make("WorkflowBench-v0", **options | {"flaw": dropping(0)})
    assert (env.reset(seed=0)[0] == seen).all()
    flawed = env.unwrapped.task_state
    env.reset(options={"task": flawed.task_id})
    assert flawed.plan.steps == env.unwrapped.task_state.plan.steps[2:]
