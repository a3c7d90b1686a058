import gymnasium as gym
import pytest
from gymnasium.utils.env_checker import check_env

from tests.live import desk
from tests.live.own_worlds import help_desk
from tests.training.adapters.test_text import policy, trainer  # noqa: F401
from workflowbench import load_results, load_suite, run_suite
from workflowbench.live.dialogue import narrated
from workflowbench.live.episode import play_script
from workflowbench.live.scripts import LiveFollower
from workflowbench.runs.lines import read_lines
from workflowbench.training.adapters import TextRollouts, export_chats

ID = "WorkflowBench-Live-v0"


def test_gymnasiums_checker_passes():
    check_env(gym.make(ID, render_mode="ansi").unwrapped)


@pytest.mark.parametrize("no_calls", [[], ()])
def test_a_reply_without_native_calls_is_unreadable(no_calls):
    env = gym.make(ID, world=desk.Desk(), flaw="clean", protocol="native")
    env.reset(seed=0)
    result, reward, terminated, _, info = env.step(no_calls)
    assert result.startswith("Nothing was done")
    assert (reward, terminated, info["unreadable"]) == (-0.01, False, 1)


def test_a_seed_and_options_meet_the_faults_of_that_benchmark_episode(tmp_path):
    plans = {"conditions": ["clean", "missing_middle"], "severities": ["light"]}
    suite = load_suite("live", max_tasks=2, trials=4, **plans)
    run_suite(suite, ["follower"], tmp_path / "run", seed=5)
    results, env = load_results(tmp_path / "run"), gym.make(ID).unwrapped
    for row in results.itertuples():
        options = {"task": row.task, "flaw": row.condition, "trial": row.trial}
        env.reset(seed=5, options=options | ({"severity": "light"} if row.plan == "flawed" else {}))
        play_script(LiveFollower, episode := env.dialogue.episode)
        assert (episode.success, episode.calls) == (row.success, row.calls)
        assert row.plan == "flawed" or tuple(sorted(set(episode.struck))) == row.faults
    assert results["faults"].nunique() > 2


@pytest.mark.parametrize("protocol", ["text", "native"])
def test_only_the_plan_tells_of_the_flaw(protocol):
    schedule = load_suite("live", max_tasks=1, trials=1, severities=["light"]).schedule(0)
    env, told = gym.make(ID, protocol=protocol).unwrapped, []
    for episode in schedule.episodes:
        flaw, severity = episode.condition
        options = {"task": episode.task, "flaw": flaw} | (
            {"severity": severity} if severity else {}
        )
        prompt, info = env.reset(seed=0, options=options)
        state, (before, _, after) = env.task_state, prompt.partition("Request: ")
        # The tools that a plan names are described, and not only listed.
        rules = before.partition("Tools:\n")[0]
        lines = after.split("\n")
        beside = {**vars(state), "plan": None, "answer": None}
        told.append((rules, lines[0], lines[-1], info, env.tools, beside))
        assert flaw not in prompt + repr(state) or flaw == "clean"
        assert all(str(step) in prompt for step in state.plan)
    assert len(told) > 6
    assert all(each == told[0] for each in told)


def test_success_is_claimed_only_at_the_last_request(tmp_path):
    env = gym.make(ID, world=help_desk(tmp_path), fault_rate=0).unwrapped
    for first, last, claimed in [(True, None, None), (False, True, False), (None, True, True)]:
        env.reset(options={"task": "note-then-ask", "flaw": "clean"})
        env.step(f"finish(success={first})")
        assert env.step(f"finish(success={last})")[-1]["claimed"] is claimed


def test_a_framework_that_rewrites_schemas_does_not_change_the_world():
    env = gym.make(ID, world=desk.SPEC, flaw="clean").unwrapped
    env.reset(seed=0)
    env.tools[0]["function"]["parameters"]["required"].clear()
    assert env.tools[0]["function"]["parameters"]["required"] == ["id"]


def test_a_narrated_script_plays_as_it_does_unspoken():
    env, played = gym.make(ID, flaw="clean").unwrapped, []
    for as_played in (narrated, lambda dialogue: dialogue.episode):
        env.reset(seed=2)
        play_script(LiveFollower, as_played(env.dialogue))
        played.append([(call.name, call.result) for call in env.task_state.calls])
    assert played[0] == played[1] != []


@pytest.mark.parametrize("agent", [None, "expert"])
def test_exported_chats_replay_word_for_word(agent, tmp_path):
    options = {"world": "office", "flaw": ["clean", "missing_middle"], "severity": "light"}
    export_chats(tmp_path / "all.jsonl", 6, agent=agent, seed=3, keep_failures=True, **options)
    env, won = gym.make(ID, **options), 0
    for number, chat in enumerate(read_lines(tmp_path / "all.jsonl")):
        said, _ = env.reset(seed=None if number else 3)
        for user, assistant in zip(chat["messages"][::2], chat["messages"][1::2], strict=True):
            assert user == {"role": "user", "content": said}
            said, _, ended, _, info = env.step(assistant["content"])
        assert (ended, info["unreadable"]) == (True, 0)
        won += info["is_success"]
    assert 0 < export_chats(tmp_path / "won.jsonl", 6, agent=agent, seed=3, **options) == won


def test_rollouts_play_a_world(trainer):  # noqa: F811
    options = {"world": desk.SPEC, "flaw": "clean"}
    rollouts = TextRollouts(turn_tokens=1, **options)
    batch = rollouts.rollout([rollouts.rows(1)[0]["prompt"]] * 2, trainer)
    opening, _ = gym.make(ID, **options).reset(seed=0)
    tokenizer = trainer.processing_class
    messages = [{"role": "user", "content": opening}]
    text = tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
    assert batch["prompt_ids"] == [tokenizer.encode(text)] * 2
    assert batch["episode_reward"] == pytest.approx([-0.04] * 2)  # four unreadable replies
