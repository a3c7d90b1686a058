import json
import runpy
from pathlib import Path

import pandas as pd
import pytest

from tests.llm.loopback import Server, completion
from tests.training import programs
from tests.training.programs import CAREFUL, PLAIN, REVISE, program, sums
from workflowbench.errors import WorkflowBenchError
from workflowbench.llm import ProviderError, scripted_model
from workflowbench.programs import ProgramRunner, example_program, load_problems
from workflowbench.training.adapters import compute_score, program_reward, program_rows

EXAMPLES = Path(__file__).parents[3] / "examples"
BEST = program(CAREFUL, REVISE)


def columns(problems):
    return pd.DataFrame(program_rows(problems)).to_dict("list")


@pytest.fixture(scope="module")
def adder():
    def add(request):
        return (
            ProviderError("refused")
            if "is 3 +" in request.prompt
            else programs.answer(request.prompt)
        )

    with ProgramRunner(scripted_model(add)) as runner:
        yield runner


def test_trls_form_grades_text_and_chats_and_leaves_out_what_was_lost(adder):
    written = [BEST, [{"role": "assistant", "content": program(PLAIN)}], "(((", BEST]
    wrong = adder.run(program(PLAIN), sums(2)[1]).reward
    given = columns(sums(4)) | {"trainer_state": None}
    assert program_reward(written, executor=adder, **given) == [1, wrong, 0, None]
    assert wrong < 1


@pytest.mark.parametrize("truth", ["42", ["42"], ["42"] * 3])
def test_a_column_has_a_value_for_each_completion(adder, truth):
    with pytest.raises(WorkflowBenchError, match="ground_truth must be a list"):
        program_reward([BEST] * 2, executor=adder, **columns(sums(2)) | {"ground_truth": truth})


def test_a_number_from_a_data_frame_is_an_answer(adder):
    truth, info = pd.Series([1002])[0], {"problem": "What is 2 + 1000?"}
    assert compute_score("math", BEST, truth, info, executor=adder) == 1


def test_rows_come_from_a_file_as_from_its_problems(tmp_path):
    path = programs.write_problems(tmp_path / "sums.jsonl", sums(3))
    assert program_rows(path) == program_rows(load_problems(path))


def test_a_dead_executor_stops_either_trainer():
    with ProgramRunner(scripted_model(lambda _: ProviderError("down"))) as dead:
        with pytest.raises(ProviderError, match="down"):
            program_reward([BEST], executor=dead, **columns(sums(1)))
        with pytest.raises(ProviderError, match="down"):
            compute_score("qa", BEST, "1000", {"problem": "What is 0 + 1000?"}, executor=dead)


def test_verls_own_gsm8k_rows_work_and_a_row_without_a_problem_is_named(adder):
    info = {"question": "What is 2 + 1000?", "answer": "#### 1002", "index": 0}
    assert compute_score("openai/gsm8k", BEST, "1002", info, executor=adder) == 1
    assert compute_score("openai/gsm8k", BEST, "7", info, executor=adder) < 1
    with pytest.raises(WorkflowBenchError, match="problem: is required"):
        compute_score("openai/gsm8k", BEST, "1002", None, executor=adder)
    with pytest.raises(WorkflowBenchError, match="problem_type: is required"):
        compute_score("mine", BEST, "1002", info, executor=adder)


def test_the_verl_example_grades_each_domain_from_its_parquet_files(tmp_path):
    pytest.importorskip("pyarrow")
    example = runpy.run_path(str(EXAMPLES / "verl_program_reward.py"))
    example["main"](tmp_path / "data")
    train, test = (pd.read_parquet(tmp_path / f"data/{name}.parquet") for name in ("train", "test"))
    gold = {problem.text: problem.answers[0] for problem in load_problems()}
    assert len(train) + len(test) == len(gold)
    with ProgramRunner(scripted_model(lambda request: gold[request.prompt])) as knowing:
        scores = {
            row.data_source: example["compute_score"](
                data_source=row.data_source,
                solution_str=example_program("direct").source,
                ground_truth=row.reward_model["ground_truth"],
                extra_info=row.extra_info,
                executor=knowing,
            )
            for row in train.drop_duplicates("data_source").itertuples()
        }
    assert scores == {"math": 1, "code": 1, "qa": 1}


@pytest.mark.slow
def test_the_trl_example_updates_on_real_rewards(tmp_path, monkeypatch):
    pytest.importorskip("trl")
    from safetensors.torch import load_file

    from tests.training.language.tiny import save_tiny_model

    policy = save_tiny_model(
        tmp_path / "policy", [program(PLAIN), example_program("direct").source]
    )
    with Server(completion("The answer is 5.")) as server:
        models = {"five": {"endpoints": [{"model": "openai:m", "base_url": server.url}]}}
        (tmp_path / "models.json").write_text(json.dumps({"models": models, "cache": False}))
        monkeypatch.setenv("WORKFLOWBENCH_MODELS", str(tmp_path / "models.json"))
        main = runpy.run_path(str(EXAMPLES / "trl_program_reward.py"))["main"]
        main(str(policy), "five", str(tmp_path / "out"), steps=3, tokens=1)
    assert server.received
    adapter = load_file(tmp_path / "out/adapter_model.safetensors")
    assert any(weight.any() for name, weight in adapter.items() if "lora_B" in name)
