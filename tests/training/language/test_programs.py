"""The whole loop: a tiny policy, the real sandbox and grader, and an executor on loopback."""

import contextlib
import dataclasses
import json

import numpy as np
import pytest
import torch

from tests.llm.loopback import Server, completion, refusal
from tests.training import programs
from tests.training.language.folders import evaluations, metrics, samples, weights
from tests.training.language.tiny import save_tiny_model
from tests.training.programs import CAREFUL, OPENING, PLAIN, RETURN, REVISE, program, sums
from workflowbench.cli import main
from workflowbench.errors import WorkflowBenchError
from workflowbench.llm import run_sync
from workflowbench.programs import load_problems, validate_program
from workflowbench.programs.operators.registry import OPERATORS
from workflowbench.runs.manifest import read_manifest
from workflowbench.training.configuration import load_config
from workflowbench.training.entry import train
from workflowbench.training.language.checkpoints import read_progress
from workflowbench.training.language.trainer import LanguageTrainer
from workflowbench.training.tasks.program_prompts import demonstration
from workflowbench.training.tasks.programs import ProgramTask, split_problems

PIECES = (OPENING, PLAIN, CAREFUL, REVISE, RETURN)


@pytest.fixture
def executor():
    def respond(body):
        server.calls_left -= 1
        alive = server.calls_left >= 0
        return (
            completion(programs.answer(body["messages"][-1]["content"])) if alive else refusal(503)
        )

    with Server(respond) as server:
        server.calls_left = float("inf")
        yield server


@pytest.fixture
def options(executor, tmp_path):
    endpoint = {"model": "openai:m", "base_url": executor.url, "retries": 0}
    models = {"adder": {"endpoints": [endpoint | {"price": {"input": 1, "output": 1}}]}}
    (tmp_path / "models.json").write_text(json.dumps({"models": models, "cache": False}))
    return {
        "problems": programs.write_problems(tmp_path / "sums.jsonl", sums(24)),
        "model": "adder",
        "models_file": str(tmp_path / "models.json"),
    }


@pytest.fixture
def settings(options, tmp_path, monkeypatch):
    def any_program(task, case, random):
        return program([PLAIN, CAREFUL][random.integers(2)], REVISE * int(random.integers(2)))

    monkeypatch.setattr(ProgramTask, "demonstration", any_program)
    return {
        "algorithm": "language-grpo",
        "env_options": options | {"brief_prompt": True, "operators": ["Custom", "Revise"]},
        "policy": str(save_tiny_model(tmp_path / "policy", PIECES, contrast=3)),
        "dtype": "float32",
        "lora": {"rank": 8, "modules": ["up_proj", "down_proj"]},
        "max_completion_tokens": 6,
        "batch_size": 2,
        "learning_rate": 0.005,
        "temperature": {"start": 0.7, "end": 0.5},
        "advantage": "wa_grpo",
        "warm_start": {"steps": 40, "batch_size": 8, "learning_rate": 0.01},
        "buffer": {"examples": 1, "share": 0.25},
        "evaluation": {"samples": 2},
        "steps": 12,
    }


@pytest.mark.slow
def test_the_reward_rises_and_an_executors_death_changes_nothing(settings, executor, tmp_path):
    whole = train(settings, tmp_path / "whole")
    untrained, warm, trained = (row["metrics"] for row in evaluations(whole).values())
    assert untrained["eval/valid"] < 0.2 < 0.8 < warm["eval/valid"]
    assert untrained["eval/reward"] < warm["eval/reward"] < trained["eval/reward"] - 0.15
    assert trained["eval/operator/Revise"] > warm["eval/operator/Revise"]
    last = metrics(whole)[12]
    assert {"rollout/valid", "rollout/fallback", "train/tied_groups"} <= set(last)
    progress = read_progress(whole / "checkpoints/last")
    assert progress.usage.cost == pytest.approx(110e-6 * len(executor.received))
    held_out = {row["case"] for row in samples(whole, "trained")}
    assert progress.buffer
    assert not held_out & {entry.case for entry in progress.buffer}
    assert not held_out & {row["case"] for row in samples(whole)}

    executor.calls_left = len(executor.received) // 2
    with pytest.raises(WorkflowBenchError, match="samples could not be scored"):
        train(settings, tmp_path / "broken")
    assert 0 < read_progress(tmp_path / "broken/checkpoints/last").step < 12
    assert read_manifest(tmp_path / "broken").status == "stopped"
    executor.calls_left = float("inf")
    resumed = train(settings, tmp_path / "broken", resume=True)
    assert samples(resumed) == samples(whole)
    assert torch.equal(weights(resumed), weights(whole))


@pytest.mark.slow
def test_the_spending_cap_holds_across_a_resume(settings, executor, tmp_path):
    changes = {"max_cost": 0.004, "evaluation.cases": 0}
    for resume in (False, True):
        with pytest.raises(WorkflowBenchError, match="spending cap"):
            train(settings, tmp_path / "run", changes, resume=resume)
    assert 0.003 < 110e-6 * len(executor.received) <= 0.004


def test_a_dead_executor_is_found_before_the_policy_is_read(options, executor, tmp_path):
    executor.calls_left = 0
    with pytest.raises(WorkflowBenchError, match="503"):
        train("program-grpo", tmp_path / "run", {"env_options": options, "policy": "./none"})
    assert not (tmp_path / "run").exists()


def test_a_grade_carries_what_the_trace_shows(options, executor):
    task = ProgramTask(options | {"fallback": True}, None)
    odd = next(case for case in task.training if int(case.id.split("#")[0][4:]) % 2)
    revised, plain, junk = (
        run_sync(task.grade(odd, text)) for text in (program(PLAIN, REVISE), program(PLAIN), "(((")
    )
    executor.calls_left = 0
    lost = run_sync(task.grade(odd, program(PLAIN)))
    task.close()
    assert (revised.reward, revised.operators, revised.execution) == (1, ("Custom", "Revise"), 1)
    assert revised.revision_gain == 1 - plain.reward > 0 == plain.revision_gain
    assert revised.usage.input_tokens == 2 * plain.usage.input_tokens
    assert (junk.reward, junk.valid, junk.execution, junk.metrics["fallback"]) == (0, False, 0, 1)
    assert lost.reward is None


@pytest.mark.parametrize("domain", ["math", "code", "qa"])
def test_every_demonstration_is_valid_as_it_stands(domain):
    random = np.random.default_rng(0)
    written = {demonstration(domain, OPERATORS, random) for _ in range(100)}
    assert len(written) > 10
    for source in written:
        checked = validate_program(source, domain)
        assert (checked.errors, checked.repairs) == ((), ()), source


def test_no_problem_is_on_both_sides_whatever_its_id_spacing_or_place():
    problems = load_problems()
    twins = [dataclasses.replace(p, id="x", text=f" {p.text.upper()}") for p in problems[:5]]
    assert len(split_problems(problems, twins, 0)[0]) == len(problems) - 5
    learnt, held = split_problems(problems + twins, None, 0.25)
    assert sorted(p.id for p in learnt + held) == sorted(p.id for p in problems)
    assert {p.domain for p in held} == {"math", "code", "qa"}
    assert (learnt, held) == split_problems(problems[::-1], None, 0.25)


@pytest.mark.slow
def test_the_7b_recipe_reaches_the_optimiser(options, word_policy, tmp_path, monkeypatch, capsys):
    seen, compute = [], LanguageTrainer._compute_loss

    def record(trainer, model, inputs):
        seen.append((trainer, len(inputs["advantages"])))
        return compute(trainer, model, inputs)

    monkeypatch.setattr(LanguageTrainer, "_compute_loss", record)
    changes = [f"policy={word_policy}", "steps=1", "evaluation.cases=2", "env_options.model=adder"]
    changes += [f"env_options.models_file={options['models_file']}"]
    command = ["train", "program-grpo-7b", "--out", str(tmp_path / "run")]
    assert main([*command, *(f"--set={change}" for change in changes)]) == 0
    assert "held-out reward 0.000 with 0% valid, at step 1" in capsys.readouterr().out
    trainer = seen[0][0]
    lora, arguments = trainer.model.peft_config["default"], trainer.args
    assert (lora.r, lora.lora_alpha, lora.lora_dropout) == (64, 64, 0.05)
    assert set(lora.target_modules) == {"q_proj", "k_proj", "v_proj", "o_proj"}
    assert trainer.model.get_input_embeddings().weight.dtype == torch.bfloat16
    assert trainer.model.is_activation_checkpointing
    assert (trainer.num_generations, arguments.generation_batch_size) == (2, 10)
    assert sum(count for _, count in seen) == 40
    assert (trainer.epsilon_low, trainer.epsilon_high, trainer.beta) == (0.2, 0.2, 0.005)
    assert (trainer.max_completion_length, arguments.max_grad_norm) == (5120, 1)
    assert trainer.optimizer.param_groups[0]["weight_decay"] == 0.01
    assert metrics(tmp_path / "run")[1]["train/learning_rate"] == pytest.approx(2e-5 / 100)
    domains = [row["domain"] for row in samples(tmp_path / "run")]
    assert sorted(map(domains.count, ("math", "code", "qa"))) == [12, 14, 14]
    full = load_config("program-grpo-7b")
    assert (full.steps, full.save_every, full.max_prompt_tokens) == (500, 50, 3072)


def test_a_resumed_task_keeps_its_executors_replies_and_sampling(options, executor, tmp_path):
    file = tmp_path / "models.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"cache": None}))
    described = {"model": {"name": "adder", "sampling": {"max_tokens": 512}}}
    paid = []
    for folder in ("run", "run", "other"):
        with contextlib.closing(ProgramTask(options, None)) as task:
            task.start(tmp_path / folder, described)
            run_sync(task.grade(task.training[0], program(PLAIN)))
            paid.append(task.paid().calls)
    assert paid == [1, 0, 1]
    assert {sent.body["max_tokens"] for sent in executor.received} == {512}
