import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

from workflowbench.envs.text import TextEnv
from workflowbench.errors import WorkflowBenchError
from workflowbench.runs.lines import read_lines
from workflowbench.training.adapters import TextRollouts, export_chats

OPTIONS = {"split": "validation"}
CALLS = ("create_checkpoint()", "retry_tool()", "nonsense")


def test_exported_chats_replay_word_for_word_and_failures_are_left_out(tmp_path):
    assert export_chats(tmp_path / "all.jsonl", 20, seed=3, keep_failures=True, **OPTIONS) == 20
    env, won = TextEnv(**OPTIONS), []
    for number, chat in enumerate(read_lines(tmp_path / "all.jsonl")):
        said, _ = env.reset(seed=None if number else 3)
        for user, assistant in zip(chat["messages"][::2], chat["messages"][1::2], strict=True):
            assert (user, assistant["role"]) == ({"role": "user", "content": said}, "assistant")
            said, _, ended, _, info = env.step(assistant["content"])
        assert (ended, info["unreadable"]) == (True, 0)
        won += [chat] * info["is_success"]
    assert 5 < export_chats(tmp_path / "won.jsonl", 20, seed=3, **OPTIONS) < 20
    assert list(read_lines(tmp_path / "won.jsonl")) == won
    with pytest.raises(WorkflowBenchError, match="exists already"):
        export_chats(tmp_path / "won.jsonl", 1)


def test_no_world_means_the_simulator(tmp_path):
    plain, with_none = tmp_path / "plain.jsonl", tmp_path / "none.jsonl"
    export_chats(plain, 1, keep_failures=True, **OPTIONS)
    export_chats(with_none, 1, keep_failures=True, world=None, **OPTIONS)
    assert with_none.read_text() == plain.read_text() != ""
    assert isinstance(TextRollouts(world=None, **OPTIONS)._envs[0], TextEnv)


def test_an_agent_that_takes_the_graph_is_exported(tmp_path):
    options = OPTIONS | {"flaw": "wrong_wiring", "severity": "severe"}
    flat, graph = (
        export_chats(tmp_path / f"{name}.jsonl", 20, agent=name, **options)
        for name in ("expert", "expert-graph")
    )
    assert graph > flat


@pytest.fixture(scope="module")
def policy(tmp_path_factory):
    pytest.importorskip("trl")
    from tests.training.language.tiny import save_tiny_model

    return save_tiny_model(tmp_path_factory.mktemp("policy"), CALLS)


@pytest.fixture
def trainer(policy):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    return SimpleNamespace(
        model=AutoModelForCausalLM.from_pretrained(policy),
        processing_class=AutoTokenizer.from_pretrained(policy),
        accelerator=SimpleNamespace(unwrap_model=lambda model: model, process_index=0),
        args=SimpleNamespace(seed=0),
        state=SimpleNamespace(global_step=0),
        temperature=1.0,
        max_completion_length=4096,
    )


def test_a_group_shares_its_episode_and_only_the_policys_tokens_are_trained(trainer):
    rollouts, tokenizer = TextRollouts(turn_tokens=1, **OPTIONS), trainer.processing_class
    first, second = (row["prompt"] for row in rollouts.rows(2, first_seed=7))
    batch = rollouts.rollout([first] * 3 + [second], trainer)
    assert len({tuple(tokens) for tokens in batch["completion_ids"]}) == 4
    env = TextEnv(**OPTIONS)
    for row, seed in enumerate([7, 7, 7, 8]):
        tokens, mask = batch["completion_ids"][row], batch["env_mask"][row]
        said, _ = env.reset(seed=seed)
        messages, total = [], 0
        for reply in (token for token, own in zip(tokens, mask, strict=True) if own):
            text = "" if reply == tokenizer.eos_token_id else tokenizer.decode([reply])
            messages += [{"role": "user", "content": said}, {"role": "assistant", "content": text}]
            said, reward, ended, *_ = env.step(tokenizer.decode([reply], skip_special_tokens=True))
            total += reward
        assert (ended, total) == (True, batch["episode_reward"][row])
        whole = tokenizer.encode(tokenizer.apply_chat_template(messages, tokenize=False))
        played = batch["prompt_ids"][row] + tokens
        assert whole in (played, [*played, tokenizer.eos_token_id])


def test_running_out_of_tokens_costs_the_steps_that_were_left(trainer):
    rollouts, env = TextRollouts(turn_tokens=1, **OPTIONS), TextEnv(**OPTIONS)
    trainer.max_completion_length = 2
    batch = rollouts.rollout([rollouts.rows(1)[0]["prompt"]], trainer)
    env.reset(seed=0)
    assert (batch["env_mask"], batch["episode_cut_short"]) == ([[1]], [True])
    assert batch["episode_reward"][0] < -0.1 * env.task_state.budget


def test_foreign_prompts_and_sampling_that_would_be_ignored_are_refused(trainer):
    rollouts = TextRollouts(**OPTIONS)
    with pytest.raises(WorkflowBenchError, match=r"from rows\(\)"):
        rollouts.rollout(["hello"], trainer)
    trainer.args.top_p = 0.9
    with pytest.raises(WorkflowBenchError, match="top_p"):
        rollouts.rollout([], trainer)


@pytest.mark.slow
def test_the_example_imitates_and_then_reinforces(policy, tmp_path):
    from safetensors.torch import load_file

    main = runpy.run_path(str(Path(__file__).parents[3] / "examples/trl_text_episodes.py"))["main"]
    main(str(policy), tmp_path, episodes=4, steps=1, tokens=300)
    before, after = (
        load_file(tmp_path / stage / "adapter_model.safetensors") for stage in ("imitation", "grpo")
    )
    assert any(weight.any() for name, weight in before.items() if "lora_B" in name)
    assert any(not weight.equal(after[name]) for name, weight in before.items())
