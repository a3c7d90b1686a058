import json

import pytest
import torch

import workflowbench
from tests.llm.hybrids import HYBRIDS
from tests.training.language.folders import evaluations, metrics, samples, weights
from tests.training.language.tiny import WORDS, WordTask, save_tiny_model, word_settings
from workflowbench.errors import WorkflowBenchError
from workflowbench.llm import load_model, run_sync
from workflowbench.runs.manifest import read_manifest
from workflowbench.training.entry import train_language as train
from workflowbench.training.language import trainer as trainer_module
from workflowbench.training.language.checkpoints import read_progress
from workflowbench.training.language.config import LanguageConfig
from workflowbench.training.language.log_probabilities import last_log_probabilities
from workflowbench.training.language.trainer import LanguageTrainer


@pytest.fixture
def updates(monkeypatch):
    """The trainer, its temperature and its inputs, for each micro-batch that reaches the loss."""
    seen, compute = [], LanguageTrainer._compute_loss

    def record(trainer, model, inputs):
        seen.append((trainer, trainer.temperature, inputs))
        return compute(trainer, model, inputs)

    monkeypatch.setattr(LanguageTrainer, "_compute_loss", record)
    return seen


def test_a_resumed_run_is_the_run_that_was_never_stopped(train_words):
    settings = {"warmup_steps": 3, "lora": {"rank": 4, "dropout": 0.2}, "advantage": "wa_grpo"}
    whole = train_words("whole", **settings)
    train_words("parts", steps=2, **settings)
    parts = train_words("parts", resume=True, **settings)
    assert not torch.equal(weights(whole), weights(whole, "start"))
    assert torch.equal(weights(parts), weights(whole))
    assert samples(parts) == samples(whole)
    for name in ("train/kl_reference", "train/learning_rate", "train/policy_loss"):
        assert metrics(parts)[3][name] == pytest.approx(metrics(whole)[3][name], abs=1e-7)
    first, second = (read_progress(run / "checkpoints/last") for run in (whole, parts))
    assert first.buffer
    assert (first.buffer, first.drawn) == (second.buffer, second.drawn)
    assert {path.suffix for path in parts.glob("checkpoints/*/*")} == {".json", ".safetensors"}


@pytest.mark.slow
def test_a_killed_run_redoes_the_steps_after_its_checkpoint(train_words, monkeypatch):
    whole = train_words("whole")
    with monkeypatch.context() as patch:  # a kill gives no chance to save on the way out
        save = "workflowbench.training.language.stages.StepCallback.save"
        patch.setattr(save, lambda j: j.progress.step == 2 and j._save("last", j._optimizer))
        train_words("killed", steps=3, save_every=1)
    killed = train_words("killed", resume=True)
    assert samples(killed) == samples(whole)
    assert list(evaluations(killed)) == [("start", 0), ("trained", 4)]
    assert torch.equal(weights(killed), weights(whole))


def test_ctrl_c_saves_the_last_whole_step(train_words, monkeypatch, tmp_path):
    compute = LanguageTrainer._compute_loss

    def interrupt(trainer, model, inputs):
        if trainer.state.global_step == 2:
            raise KeyboardInterrupt
        return compute(trainer, model, inputs)

    monkeypatch.setattr(LanguageTrainer, "_compute_loss", interrupt)
    with pytest.raises(KeyboardInterrupt):
        train_words()
    progress = read_progress(tmp_path / "run/checkpoints/last")
    assert (progress.step, sum(progress.drawn.values())) == (2, 6)
    assert read_manifest(tmp_path / "run").status == "stopped"


def test_a_lost_sample_reaches_the_loss_with_no_advantage_and_no_tokens(train_words, updates):
    run = train_words(steps=1, env_options={"loses": WORDS[2]}, max_lost=0.9)
    rows = samples(run)
    lost = sum(row["reward"] is None for row in rows)
    assert 0 < lost < len(rows)
    ((_, _, inputs),) = updates
    silent = inputs["completion_mask"].sum(dim=1) == 0
    assert silent.sum() == lost
    assert not inputs["advantages"][silent].any()
    wanted = sorted(row["advantage"] for row in rows)
    assert sorted(inputs["advantages"].tolist()) == pytest.approx(wanted)
    assert metrics(run)[1]["rollout/lost"] == pytest.approx(lost / len(rows))


@pytest.mark.slow
@pytest.mark.parametrize(("calls", "cause"), [(26, "10 of 12 samples"), (35, "executor is down")])
def test_a_batch_graded_by_a_dying_executor_is_not_learnt(train_words, tmp_path, calls, cause):
    with pytest.raises(WorkflowBenchError, match=cause):
        train_words(env_options={"dies_after": calls})
    assert torch.equal(weights(tmp_path / "run"), weights(train_words("one step", steps=1)))


@pytest.mark.slow
def test_accumulation_and_micro_batches_add_up_to_one_large_batch(train_words, updates):
    common = {"steps": 1, "buffer": {"size": 0}, "warm_start": {"steps": 1}}
    large = train_words("large", batch_size=6, **common)
    updates.clear()
    small = train_words("small", batch_size=3, accumulation=2, micro_batch_size=2, **common)
    assert [len(inputs["advantages"]) for *_, inputs in updates] == [2] * 12
    assert samples(small) == samples(large)
    norms = [metrics(run)[1]["train/grad_norm"] for run in (small, large)]
    assert norms[0] == pytest.approx(norms[1], rel=1e-4)


@pytest.mark.parametrize("name", HYBRIDS)
def test_a_hybrid_model_is_sampled_and_trained(name, train_words, tmp_path):
    policy = save_tiny_model(tmp_path / "policy", **HYBRIDS[name])
    run = train_words(policy=str(policy), steps=2, warm_start={"steps": 1})
    assert len({row["completion"] for row in samples(run)}) > 1
    assert weights(run).isfinite().all()
    assert not torch.equal(weights(run), weights(run, "start"))


def test_the_score_before_the_warm_start_is_logged(train_words, caplog):
    caplog.set_level("INFO", "workflowbench.training")
    run = train_words(steps=0, warm_start={"steps": 1})
    (row, _) = map(json.loads, (run / "evaluations.jsonl").read_text().splitlines())
    assert f"untrained, held out: reward {row['metrics']['eval/reward']:.3f}" in caplog.text


def test_the_warm_start_logs_its_loss_after_each_tenth(train_words, caplog):
    caplog.set_level("INFO", "workflowbench.training")
    run = train_words(steps=0, warm_start={"steps": 20}, evaluation={"cases": 0})
    rows = map(json.loads, (run / "warm_start.jsonl").read_text().splitlines())
    assert [line for line in caplog.messages if line.startswith("warm start, ")] == [
        f"warm start, step {row['step']} of 20: loss {row['loss']:.3f}" for row in list(rows)[1::2]
    ]


def test_a_second_pass_reuses_the_batch_and_can_clip(train_words):
    run = train_words(steps=2, passes=2, learning_rate=0.1)
    assert {row["step"] for row in samples(run)} == {1}
    assert metrics(run)[1]["train/clip_fraction"] == 0 < metrics(run)[2]["train/clip_fraction"]


def test_the_schedule_reaches_sampling_and_both_log_probabilities(
    train_words, updates, monkeypatch
):
    sampled, write = [], trainer_module.TokenGenerator.write
    monkeypatch.setattr(
        trainer_module.TokenGenerator,
        "write",
        lambda w, *given: sampled.append(given[2]) or write(w, *given),
    )
    train_words(steps=6, evaluation={"cases": 0})
    assert sampled == [temperature for _, temperature, _ in updates]
    assert sampled == [1.0, 0.875, 0.75, 0.625, 0.5, 0.5]
    trainer, _, inputs = updates[-1]
    tokens = torch.cat([inputs["prompt_ids"], inputs["completion_ids"]], dim=1)
    mask = torch.cat([inputs["prompt_mask"], inputs["completion_mask"]], dim=1)
    count = inputs["completion_ids"].shape[1]
    wanted = last_log_probabilities(trainer.model, tokens, mask, count, 0.5)[0] * mask[:, -count:]
    for kind in (LanguageTrainer, trainer_module.GRPOTrainer):  # the second is what a GPU runs
        found = kind._get_per_token_logps_and_entropies(trainer, trainer.model, tokens, mask, count)
        assert torch.allclose(found[0], wanted, atol=1e-4)


def test_mixed_precision_keeps_float32_weights_and_still_learns(train_words, updates):
    run = train_words(steps=1, mixed_precision="bf16", gradient_checkpointing=True)
    trainer = updates[0][0]
    assert trainer.accelerator.mixed_precision == "bf16"
    assert trainer.model.is_activation_checkpointing
    assert weights(run).dtype == torch.float32
    assert not torch.equal(weights(run), weights(run, "start"))


def test_another_run_can_start_from_a_warm_start_and_the_client_can_load_it(train_words):
    first = train_words("first", steps=0, warm_start={"steps": 25, "learning_rate": 0.03})
    before, after = (
        sum(row["completion"] in WORDS[:2] for row in samples(first, stage))
        for stage in ("untrained", "start")
    )
    assert before < 4 < 8 < after
    second = train_words("second", steps=0, adapter=str(first / "checkpoints/start"))
    assert samples(second, "start") == samples(first, "start")
    model = load_model(f"hf:{first}/checkpoints/last", cache=False)
    assert run_sync(model.complete("write", max_tokens=3)).text in WORDS[:2]
    model.close()
    with pytest.raises(WorkflowBenchError, match=r"rank 4.*does not match"):
        train_words("third", adapter=str(first / "checkpoints/start"), lora={"rank": 2})


def test_epochs_set_the_steps_and_long_prompts_are_left_out(train_words):
    run = train_words(epochs=1.5, max_prompt_tokens=8)
    details = read_manifest(run).details
    assert (details["training_cases"], details["cases_too_long"], max(metrics(run))) == (6, 2, 3)


def test_a_request_to_stop_is_obeyed(train_words, monkeypatch, tmp_path):
    from workflowbench.monitor import signals

    grade = WordTask.grade

    async def ask_to_stop(task, case, completion):
        if case.id.startswith("train"):
            request = signals.StopRequest(status="stopped", reason="enough")
            signals.write_signal(tmp_path / "run" / signals.STOP_FILE, request)
        return await grade(task, case, completion)

    monkeypatch.setattr(WordTask, "grade", ask_to_stop)
    run = train_words()
    assert read_manifest(run).status == "stopped"
    assert read_progress(run / "checkpoints/last").step == 1


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"policy": "./missing"}, "is not a folder"),
        ({"memory_gb": 1e-5}, "does not fit"),
        ({"max_completion_tokens": 40_000}, "context"),
        ({"micro_batch_size": 5}, "must divide"),
        ({"domain_ratios": {"c": 1}}, "names 'c'"),
        ({"max_prompt_tokens": 1}, "none of the 8 training cases"),
        ({"env": "WorkflowBench-v0"}, "unknown env"),
        ({"env_options": {"dies_after": -1}, "policy": "./never-read"}, "no answer"),
        ({"lora": {"modules": ["nowhere"]}}, "cannot load the policy.*nowhere"),
        ({"adapter": "./missing"}, "adapter"),
    ],
)
def test_what_cannot_work_is_refused_before_a_folder_is_made(train_words, tmp_path, changes, cause):
    with pytest.raises(WorkflowBenchError, match=cause):
        train_words(**changes)
    assert not (tmp_path / "run").exists()


@pytest.mark.slow
def test_a_resumed_run_keeps_its_spending_cap_and_records_what_changed(word_policy, tmp_path):
    settings = word_settings(word_policy, algorithm="language-grpo")
    workflowbench.train(settings, tmp_path, {"steps": 1, "max_cost": 5})
    workflowbench.train(settings, tmp_path, {"steps": 2}, resume=True)
    manifest = read_manifest(tmp_path)
    assert manifest.config["max_cost"] == 5
    assert manifest.details["changes"] == [{"step": 1, "setting": "steps", "old": 1, "new": 2}]


def test_a_folder_is_resumed_only_on_request_and_by_the_same_run(train_words):
    run = train_words(steps=0)
    with pytest.raises(WorkflowBenchError, match="--resume"):
        train_words()
    with pytest.raises(WorkflowBenchError, match="seed was 0"):
        train_words(resume=True, seed=1)
    with pytest.raises(WorkflowBenchError, match="tasks differ"):
        train_words(resume=True, env_options={"cases": 7})
    (run / "checkpoints/last/optimizer.safetensors").write_bytes(b"cut")
    with pytest.raises(WorkflowBenchError, match=r"cannot read .*optimizer"):
        train_words(resume=True)
    (run / "checkpoints/last/progress.json").write_text(json.dumps({"format_version": 2}))
    with pytest.raises(WorkflowBenchError, match="upgrade"):
        train_words(resume=True)


def test_a_run_reports_its_steps_to_the_caller_and_nothing_to_hugging_face(
    word_policy, tmp_path, monkeypatch
):
    sent, steps = [], []
    monkeypatch.delenv("CI", raising=False)
    monkeypatch.setattr("trl.trainer.base_trainer.send_telemetry", lambda **call: sent.append(call))
    config = LanguageConfig(**word_settings(word_policy, steps=2))
    run = train(config, tmp_path / "run", on_step=lambda *done: steps.append(done))
    assert (sent, steps) == ([], [(1, 2), (2, 2)])
    assert LanguageConfig(**read_manifest(run).config) == config


def test_vllm_gets_the_prompts_and_the_scheduled_temperature(train_words, monkeypatch):
    asked = []

    class StandIn:
        def __init__(self, **settings):
            self.mode, self.syncs = settings["mode"], 0

        def sync_weights(self):
            self.syncs += 1

        def generate(self, prompts, **_):
            asked.append((self.mode, self.syncs, self.temperature, len(prompts)))
            written = [[3 + row % 4, 2] for row in range(len(prompts))]
            return prompts, written, [[[-1.0], [-1.0]]] * len(prompts), None, None

    monkeypatch.setattr("trl.trainer.grpo_trainer.VLLMGeneration", StandIn)
    monkeypatch.setattr("workflowbench.training.entry.import_extra", lambda *_: None)
    run = train_words(steps=2, vllm={"mode": "colocate"})
    assert asked == [("colocate", 1, 1.0, 12), ("colocate", 2, 0.875, 12)]
    assert [row["completion"] for row in samples(run)[:4]] == list(WORDS)
    assert not torch.equal(weights(run), weights(run, "start"))
