"""A user's discrete agent learns no answer, loses by crashing, and is known by its code."""

import collections
import functools
import json
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

from workflowbench import RunStopped, load_agent, load_results, load_suite, run_suite
from workflowbench.agents.copying import Copier
from workflowbench.agents.scripted import Follower, RandomAgent
from workflowbench.cli import main
from workflowbench.errors import WorkflowBenchError
from workflowbench.evaluation.run.replay import find_episodes, replay
from workflowbench.llm import ProviderError, SpendingCap, scripted_model
from workflowbench.runs.lines import read_lines
from workflowbench.runs.manifest import read_manifest

HERE = __name__
FOLLOWER = Follower()
CALLS = {"down": False, "resets": 0}


@pytest.fixture(scope="module")
def small():
    conditions = ["clean", "no_plan", "missing_middle"]
    return load_suite("smoke", counts={"data_pipeline": 10}, conditions=conditions, trials=2)


def outcomes(folder):
    return {r["id"]: (r["success"], r["actions"]) for r in read_lines(folder / "episodes.jsonl")}


@pytest.fixture(scope="module")
def followed(small, tmp_path_factory):
    run_suite(small, "follower", folder := tmp_path_factory.mktemp("followed"))
    return outcomes(folder)


class Spy:
    """Raises on meeting a task again. A seed is of one task and trial, under every plan."""

    def __init__(self):
        self.met, self.lock = set(), threading.Lock()

    def reset(self, seed):
        assert seed not in self.met
        self.met.add(seed)

    def act(self, observation, mask):
        return FOLLOWER.act(observation, mask)


class SpyInItsClass(Spy):
    met = set()  # noqa: RUF012

    def __init__(self):
        pass


SPY = Spy()
one_spy = functools.cache(lambda: Spy())


@pytest.mark.parametrize(
    "agent",
    [*(f"{HERE}:{name}" for name in ("Spy", "SPY", "one_spy", "SpyInItsClass")), SPY, Spy],
)
def test_no_instance_meets_a_task_twice(small, followed, tmp_path, agent):
    run_suite(small, agent, tmp_path)
    assert outcomes(tmp_path) == followed
    assert SPY.met == set()


class SpyEverywhere(Spy):
    queue, helper, count = collections.deque(), Spy(), 0

    def reset(self, seed, met=[], *, named={}):  # noqa: B006
        kind = type(self)
        assert seed not in [*met, *named, *self.queue, *getattr(kind, "later", ())]
        assert kind.count == len(met) == len(self.queue)
        kind.helper.reset(seed)
        SpyEverywhere.queue.append(seed)
        met.append(seed)
        named[seed], kind.count, kind.later = True, kind.count + 1, [*met]


@pytest.mark.parametrize("agent", [SpyEverywhere, SpyEverywhere()])
def test_no_memory_survives_in_the_class_or_in_a_default(small, followed, tmp_path, agent):
    before = dict(vars(SpyEverywhere))
    run_suite(small, agent, tmp_path)
    assert outcomes(tmp_path) == followed
    assert all(vars(SpyEverywhere)[name] is value for name, value in before.items())
    assert not SpyEverywhere.queue


def test_an_instance_plays_one_trial_and_the_clean_plan_comes_last(small, tmp_path):
    class Counts(Spy):
        def reset(self, seed):
            super().reset(seed)
            assert len(self.met) <= 10

    run_suite(small, Counts, tmp_path)
    results = load_results(tmp_path)
    assert results["crash"].isna().all()
    assert list(results["condition"].unique()) == ["no_plan", "missing_middle", "clean"]


class RandomInRows(RandomAgent):
    """The built-in random agent, with a memory for each row."""

    def reset_batch(self, seeds):
        self.rows = [RandomAgent() for _ in seeds]
        for agent, seed in zip(self.rows, seeds, strict=True):
            agent.reset(seed)

    def act(self, observation, mask):
        raise NotImplementedError

    def act_batch(self, observations, masks):
        return [a.act(*row) for a, *row in zip(self.rows, observations, masks, strict=True)]


class RandomWithOneMemory(RandomAgent):
    def act_batch(self, observations, masks):
        return [self.act(*row) for row in zip(observations, masks, strict=True)]


class OverridesAct(Follower):
    def act(self, observation, mask):
        return len(mask) - 1


@pytest.mark.parametrize("agent", [RandomInRows, RandomWithOneMemory])
def test_a_batched_agent_with_a_memory_plays_as_it_does_alone(small, tmp_path, agent):
    run_suite(small, agent, tmp_path / "batched")
    run_suite(small, "random", tmp_path / "alone")
    assert outcomes(tmp_path / "batched") == outcomes(tmp_path / "alone")


def test_an_inherited_act_batch_does_not_hide_an_agents_own_act(small, tmp_path):
    run_suite(small, OverridesAct, tmp_path)
    assert {action for _, actions in outcomes(tmp_path).values() for action in actions} == {63}


class NeverRetries:
    def act(self, observation, mask):
        if (action := FOLLOWER.act(observation, mask)) == 57:
            raise KeyError("retry")
        return action


class NeverRetriesInBatches(NeverRetries):
    def act_batch(self, observations, masks):
        return [self.act(*row) for row in zip(observations, masks, strict=True)]


@pytest.mark.parametrize("agent", [NeverRetries, NeverRetriesInBatches])
def test_a_crash_loses_its_own_episode_and_no_other(small, followed, tmp_path, agent):
    run_suite(small, {"mine": agent}, tmp_path)
    crashed = {key: played for key, (_, played) in followed.items() if 57 in played}
    lost = {key: (False, played[: played.index(57)]) for key, played in crashed.items()}
    assert outcomes(tmp_path) == followed | lost != lost
    assert load_results(tmp_path)["crash"].notna().sum() == len(lost) > 0
    (episode,) = find_episodes(tmp_path, next(iter(lost)))
    assert "The agent raised KeyError: 'retry'" in replay(tmp_path, episode)


class AsksAProvider(Spy):
    def reset(self, seed):
        CALLS["resets"] += 1
        if CALLS["down"](seed):
            raise RuntimeError("no plan") from ProviderError("503")


def test_what_a_provider_failed_is_unscored_and_alone_played_again(small, followed, tmp_path):
    CALLS.update(down=lambda seed: True, resets=0)
    with pytest.raises(RunStopped, match="no episode of the last 8 could be run"):
        run_suite(small, AsksAProvider, tmp_path)
    assert (CALLS["resets"], read_manifest(tmp_path).status) == (8, "stopped")
    CALLS.update(down=lambda seed: seed % 4 == 0)
    run_suite(small, AsksAProvider, tmp_path)
    unscored = load_results(tmp_path)["success"].isna().sum()
    CALLS.update(down=lambda seed: False, resets=0)
    assert run_suite(small, AsksAProvider, tmp_path) == unscored == CALLS["resets"] > 0
    assert outcomes(tmp_path) == followed


def test_copies_share_a_model_and_its_cap():
    agent = Spy()
    agent.parts = {"model": scripted_model([]), "cap": SpendingCap(1), "table": np.zeros(2)}
    parts = Copier(agent)().parts
    assert [parts[name] is agent.parts[name] for name in parts] == [True, True, False]


def test_an_instance_that_cannot_be_copied_is_refused(small, tmp_path):
    class One(Spy):
        def __deepcopy__(self, memo):
            return self

    with pytest.raises(WorkflowBenchError, match="cannot be copied"):
        run_suite(small, One(), tmp_path)


def test_an_object_with_other_settings_is_another_agent(small, followed, tmp_path):
    def with_weights(value):
        agent = Spy()
        agent.weights = {"first": np.full(3, value)}
        return {"mine": agent, "theirs": load_agent("follower")}

    assert run_suite(small, with_weights(1), tmp_path, workers=2) == 2 * len(followed)
    assert run_suite(small, with_weights(1), tmp_path) == 0
    with pytest.raises(WorkflowBenchError, match="mine has changed, in its state"):
        run_suite(small, with_weights(2), tmp_path)


@pytest.mark.slow
def test_a_finished_folder_says_so_and_needs_no_option_again(tmp_path, capsys, caplog, undrawn):
    (tmp_path / "two.yaml").write_text("counts: {simple_task: 2}\nconditions: [clean]")
    out = ["--out", str(tmp_path / "run")]
    options = ["--suite", str(tmp_path / "two.yaml"), "--agent", "a=expert", "--seed", "3"]
    assert main(["bench", *options, *out]) == 0
    assert "stored results" not in capsys.readouterr().out
    assert main(["bench", *out]) == 0
    assert "These are the stored results" in capsys.readouterr().out
    assert "Nothing was played" in caplog.text


AGENT = "class Mine:\n    def act(self, observation, mask):\n        {}\n        return 63\n"
OWN_LOOP = "async def Mine(request, tools):\n    {}\n"


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "kit").mkdir()
    files = {"__init__": "", "helper": "from .deep import K", "deep": "K = 1", "unused": ""}
    for name, source in files.items():
        (tmp_path / "kit" / f"{name}.py").write_text(source)
    yield tmp_path
    for name in [name for name in sys.modules if name.partition(".")[0] in ("kit", "mine")]:
        del sys.modules[name]


@pytest.mark.parametrize(
    "source",
    [
        "import kit.helper\n" + AGENT.format("pass"),
        "import importlib\nm = importlib.import_module('kit.' + 'deep')\n" + AGENT.format("pass"),
        AGENT.format("from kit import helper"),
        OWN_LOOP.format("from kit.helper import K"),
    ],
)
def test_an_edit_to_an_imported_module_is_a_changed_agent(small, project, source):
    suite = small.model_copy(update={"conditions": ["clean"], "trials": 1})
    (project / "mine.py").write_text(source)
    run_suite(suite, "mine:Mine", project / "run")
    (project / "kit/unused.py").write_text("K = 2")
    assert run_suite(suite, "mine:Mine", project / "run") == 0
    (project / "kit/deep.py").write_text("K = 2")
    with pytest.raises(WorkflowBenchError, match=r"has changed, in kit\.deep"):
        run_suite(suite, "mine:Mine", project / "run")
    assert read_manifest(project / "run").status == "finished"


@pytest.mark.slow
def test_of_a_script_only_what_the_agent_uses_counts(project):
    script = (
        "import workflowbench as wb, kit.unused\nfrom kit.helper import K\n"
        "def choose():\n    return K + {}\n"
        + AGENT.format("choose()")
        + "agent = Mine()\nagent.words = set('abcdef')\n"
        "suite = wb.load_suite('smoke', counts=dict(simple_task=1), conditions=['clean'])\n"
        "print(wb.run_suite(suite, ['__main__:Mine', agent], 'run'))  # {}\n"
    )

    def run(*parts):
        (project / "script.py").write_text(script.format(*parts))
        done = subprocess.run(
            [sys.executable, "script.py"], cwd=project, capture_output=True, text=True
        )
        return done.stdout or done.stderr

    assert run(1, "first") == "4\n"
    (project / "kit/unused.py").write_text("K = 2")
    assert run(1, "second") == "0\n"
    assert "has changed, in __main__.choose" in run(2, "first")
    (project / "kit/deep.py").write_text("K = 2")
    assert "has changed, in kit.deep" in run(1, "first")


def test_a_part_played_folder_of_version_1_resumes(small, followed, tmp_path):
    """Those hold a user's agent's episodes task by task, and no hashes of what it imports."""
    agents = {"follower": f"{HERE}:Spy"}
    run_suite(small, "follower", tmp_path / "old")
    run_suite(small, agents, tmp_path / "run")
    manifest = json.loads((tmp_path / "run/manifest.json").read_text())
    del manifest["details"]["sources"], manifest["details"]["specs"]
    (tmp_path / "run/manifest.json").write_text(json.dumps(manifest))
    kept = Path(tmp_path, "old/episodes.jsonl").read_bytes().splitlines(keepends=True)[:25]
    (tmp_path / "run/episodes.jsonl").write_bytes(b"".join(kept))
    assert run_suite(small, agents, tmp_path / "run") == len(followed) - 25
    assert outcomes(tmp_path / "run") == followed
    assert len(list(read_lines(tmp_path / "run/episodes.jsonl"))) == len(followed)
