"""One scripted player meets the same episodes through `bench`, Inspect and TRL's factory."""

import json
from pathlib import Path

import pytest

pytest.importorskip("inspect_ai")

from tests.evaluation.inspect.playing import evaluate, model_of, results_of
from tests.live import desk
from tests.simulator.text import player
from workflowbench import load_results, load_suite, run_suite, write_report
from workflowbench.evaluation.inspect.logs import run_folder
from workflowbench.evaluation.inspect.tasks import live, text
from workflowbench.live.dialogue import narrated
from workflowbench.live.episode import play_script
from workflowbench.live.scripts import LiveFollower
from workflowbench.llm import Reply, scripted_model
from workflowbench.llm.messages import ToolCall
from workflowbench.simulator.text.calls import read_call
from workflowbench.simulator.text.conversation import ENDED
from workflowbench.training.adapters import ToolEnvironment

SEED = 3
PLANS = ["clean", "no_plan", "missing_middle", "parameter_error", "wrong_wiring"]
# They come from the model's client or the order of play, and say nothing of the episode.
NOT_COMPARED = ["agent", "run", "line", "input_tokens", "output_tokens", "cost"]


def follower_of(suite):
    """The live `follower`, as a table from all that it has heard to what it says next.

    A result that differs by one character is not in the table.
    """
    schedule, table = suite.schedule(SEED), {}
    for row in range(len(schedule)):
        with schedule.open_dialogue(row, "native", False) as dialogue:
            play_script(LiveFollower, narrated(dialogue))
        said = [turn.text for turn in dialogue.turns]
        table |= {tuple(said[:at:2]): said[at] for at in range(1, len(said), 2)}
    return lambda messages: table[tuple(m["content"] for m in messages if m["role"] != "assistant")]


def through_trl(environment, episode, next_move):
    row = {"task": episode.task, "flaw": episode.condition, "trial": episode.trial}
    severity = episode.severity if isinstance(episode.severity, str) else None
    prompt = environment.reset(seed=SEED, severity=severity, **row)
    messages = [{"role": "user", "content": prompt.partition("\n\n")[2]}]
    while not messages[-1]["content"].endswith(ENDED):
        messages.append({"role": "tool", "content": environment.call(*next_move(messages))})
    assert environment.get_reward() is not None
    return environment.info


# Inspect logs every tool at every turn, so 100 episodes of the office would take ten minutes.
@pytest.mark.parametrize(
    ("world", "tasks", "trials", "least"),
    [
        pytest.param(None, 1, 2, 2, id="2-text"),
        pytest.param("office", 1, 2, 2, id="2-live"),
        pytest.param(None, 12, 2, 100, id="100-text", marks=pytest.mark.slow),
        pytest.param(desk.SPEC, 2, 13, 100, id="100-live", marks=pytest.mark.slow),
    ],
)
def test_the_outcomes_are_the_same(world, tasks, trials, least, tmp_path):
    plans = PLANS if least == 100 else ["clean"]
    keys = {"world": world, "max_tasks": tasks} if world else {"counts": {"data_pipeline": tasks}}
    file = tmp_path / "suite.json"
    keys |= {"conditions": plans, "severities": ["medium"], "trials": trials}
    file.write_text(json.dumps(keys))
    suite = load_suite(file)
    next_call = follower_of(suite) if world else player.next_call

    def next_move(messages):
        call = read_call(next_call(messages), ())
        return call.name, dict(call.arguments)

    def reply(request):
        if not request.tools:  # the probe
            return "OK"
        name, arguments = next_move(request.messages)
        return Reply("", (ToolCall(name, json.dumps(arguments)),))

    run_suite(suite, {"m": scripted_model(reply, native_tools=True)}, "bench", seed=SEED)
    log = evaluate((live if world else text)(str(file), seed=SEED), model_of(next_move))
    ours, theirs = (
        table.drop(columns=NOT_COMPARED).astype(str).sort_values("id", ignore_index=True)
        for table in (load_results("bench", actions=True), results_of(log))
    )
    assert len(ours) >= least
    assert theirs.compare(ours).to_dict() == {}

    environment = ToolEnvironment(split="test", **{"world": world} if world else {})
    episodes = load_results("bench")
    assert episodes["success"].notna().all()
    for episode in episodes.itertuples():
        info = through_trl(environment, episode, next_move)
        assert (info["is_success"], info["calls"]) == (episode.success, episode.calls)
        assert info["progress"] == pytest.approx(episode.progress, abs=1e-5)
    if least == 100:
        print(f"{len(episodes)} episodes, {episodes['success'].sum()} won")
        assert 0.1 < episodes["success"].mean() < 0.9
        write_report(run_folder(Path(log.location)), "report")
        assert Path("report/flaw_sensitivity.png").exists()
