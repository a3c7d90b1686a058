"""The in-process backend, on a tiny random network, against transformers' own generate."""

import asyncio
import functools
import hashlib
import json

import pytest
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from tests.llm.hybrids import HYBRIDS
from workflowbench.agents.language import LanguageAgent
from workflowbench.llm import PromptTooLong, ProviderError, Request, load_model, run_sync
from workflowbench.llm.providers.generation import Batch, load_network
from workflowbench.llm.providers.local import HuggingFaceProvider
from workflowbench.llm.settings import EndpointSettings

PROMPTS = ["a", "the same start, then one end", "the same start, then another, longer end", "zz z"]


def save_network(folder, kind=transformers.LlamaConfig, **changes):
    letters = ["<end>", *"abcdefghijklmnopqrstuvwxyz ,"]
    core = Tokenizer(models.WordLevel({letter: i for i, letter in enumerate(letters)}, " "))
    core.pre_tokenizer = pre_tokenizers.Split("", "isolated")
    core.decoder = decoders.Fuse()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=core, eos_token="<end>")
    tokenizer.save_pretrained(folder)
    make_config = functools.partial(
        kind,
        vocab_size=len(letters),
        hidden_size=32,
        intermediate_size=32,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        max_position_embeddings=160,
        initializer_range=0.4,
        eos_token_id=0,
    )
    torch.manual_seed(0)
    transformers.AutoModelForCausalLM.from_config(make_config(**changes)).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return save_network(tmp_path_factory.mktemp("tiny"))


@pytest.fixture
def model(folder):
    model = load_model(f"hf:{folder}", cache=False)
    yield model
    model.close()


def generated(network, tokenizer, prompt, most):
    tokens = torch.tensor([tokenizer.encode(prompt)])
    output = network.generate(tokens, max_new_tokens=most, do_sample=False, pad_token_id=0)
    return tokenizer.decode(output[0, tokens.shape[1] :], skip_special_tokens=True)


def ask_all(model, prompts, **options):
    async def together():
        return await asyncio.gather(*(model.complete(prompt, **options) for prompt in prompts))

    return [reply.text for reply in run_sync(together())]


def test_rows_that_join_and_leave_a_batch_write_what_generate_writes_alone(folder):
    network, tokenizer = load_network(EndpointSettings(model=f"hf:{folder}", dtype="float32"))
    widths = []
    network.register_forward_pre_hook(lambda _, inputs: widths.append(tuple(inputs[0].shape)))
    batch, replies = Batch(network, tokenizer), {}
    limits = dict(zip(PROMPTS, [100, 9, 80, 20], strict=True))
    for prompt, most in limits.items():
        batch.add(prompt, Request(({"role": "user", "content": prompt},), 0, None, most))
        replies |= batch.step() | batch.step()
    while len(replies) < len(PROMPTS):
        replies |= batch.step()

    stock = transformers.AutoModelForCausalLM.from_pretrained(folder)
    for prompt, most in limits.items():
        assert replies[prompt].text == generated(stock, tokenizer, prompt, most)
    assert max(rows for rows, _ in widths) > 1
    shared = len("the same start, then ")
    read = sum(reply.usage.input_tokens for reply in replies.values()) - shared
    written = sum(reply.usage.output_tokens - 1 for reply in replies.values())
    assert sum(rows * tokens for rows, tokens in widths) == read + written  # no work is wasted


@pytest.mark.parametrize("name", HYBRIDS)
def test_a_hybrid_model_writes_what_generate_writes_alone(name, tmp_path):
    folder, file = save_network(tmp_path / "model", **HYBRIDS[name]), tmp_path / "models.yaml"
    file.write_text(f"models: {{m: {{endpoints: [{{model: 'hf:{folder}', dtype: float32}}]}}}}")
    model = load_model("m", file)
    texts = ask_all(model, PROMPTS, max_tokens=10)
    model.close()
    stock = transformers.AutoModelForCausalLM.from_pretrained(folder)
    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(folder)
    assert texts == [generated(stock, tokenizer, prompt, 10) for prompt in PROMPTS]
    assert len(set(texts)) > 1


def test_a_sample_is_repeatable_and_differs_from_the_next(model):
    options = {"temperature": 1.5, "top_p": 0.95, "max_tokens": 12}
    first = ask_all(model, PROMPTS, **options)
    assert ask_all(model, PROMPTS, **options) == first
    assert ask_all(model, PROMPTS, sample=1, **options) != first


def test_a_tiny_top_p_is_greedy(model):
    sampled = ask_all(model, ["zz z"], temperature=2, top_p=1e-6, max_tokens=8)
    assert sampled == ask_all(model, ["zz z"], max_tokens=8)


def test_a_stop_string_ends_the_work(model):
    whole = run_sync(model.complete("zz z", max_tokens=12))
    stop = whole.text[2:4]
    cut = run_sync(model.complete("zz z", max_tokens=12, stop=stop))
    assert (cut.text, cut.finish_reason) == (whole.text.partition(stop)[0], "stop")
    assert cut.usage.output_tokens <= 4 < whole.usage.output_tokens
    assert cut.usage.cost == 0


def test_a_bad_request_fails_alone(model):
    async def together():
        calls = [
            model.complete("a" * 200),
            model.complete("a", tools=[{"type": "function"}]),
            model.complete("a", max_tokens=2),
        ]
        return await asyncio.gather(*calls, return_exceptions=True)

    too_long, with_tools, fine = run_sync(together())
    assert isinstance(too_long, PromptTooLong)
    assert "take no native tools" in str(with_tools)
    assert fine.usage.input_tokens == 1


def test_a_missing_folder_fails_the_probe(tmp_path):
    with pytest.raises(ProviderError, match="absent is not a folder"):
        load_model(f"hf:{tmp_path}/absent", cache=False).probe()


def test_an_adapter_is_applied_and_a_rewritten_one_is_not_answered_from_the_cache(folder, tmp_path):
    peft = pytest.importorskip("peft")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    models_file = tmp_path / "models.yaml"
    models_file.write_text(
        f"models: {{tuned: {{endpoints: [{{model: 'hf:{tmp_path}/adapter', dtype: float32}}]}}}}"
    )
    texts = set()
    for seed in (1, 2):
        torch.manual_seed(seed)
        config = peft.LoraConfig(r=4, lora_alpha=64, init_lora_weights=False)
        base = transformers.AutoModelForCausalLM.from_pretrained(folder)
        tuned = peft.get_peft_model(base, config).eval()
        tuned.save_pretrained(tmp_path / "adapter")
        model = load_model("tuned", models_file, cache=tmp_path / "cache")
        (text,) = ask_all(model, ["zz z"], max_tokens=10)
        model.close()
        assert text == generated(tuned, tokenizer, "zz z", 10)
        texts.add(text)
    assert len(texts) == 2


def test_an_adapter_is_known_by_its_own_content_and_its_bases(tmp_path):
    base, adapter = tmp_path / "base", tmp_path / "adapter"
    base.mkdir(), adapter.mkdir()
    (adapter / "adapter_config.json").write_text(json.dumps({"base_model_name_or_path": str(base)}))
    known = []
    for weights in ("one", "other", "one"):
        (base / "model.safetensors").write_text(weights)
        model = load_model(f"hf:{adapter}")
        provider = HuggingFaceProvider(model.settings.endpoints[0])
        known.append((provider.identity(), LanguageAgent(model).identity()))
    assert known[0] == known[2]
    assert (known[0][0] != known[1][0], known[0][1] != known[1][1]) == (True, True)


def test_a_folder_that_version_1_knew_by_its_times_is_the_same_agent(tmp_path):
    file = tmp_path / "model.safetensors"
    file.write_text("one")
    stamps = [[str(tmp_path.resolve()), [file.name, 3, file.stat().st_mtime_ns]]]
    stored = {"weights": hashlib.sha256(repr(stamps).encode()).hexdigest()}
    for is_same in (True, False):
        agent = LanguageAgent(load_model(f"hf:{tmp_path}"))
        agent.resume(stored)
        assert (agent.identity()["weights"] == stored["weights"]) == is_same
        file.write_text("other")
