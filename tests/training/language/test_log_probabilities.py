import pytest
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.llm.hybrids import HYBRIDS
from workflowbench.training.language.log_probabilities import last_log_probabilities

SIZES = {"vocab_size": 4, "hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
DENSE = SIZES | {"intermediate_size": 16, "num_key_value_heads": 1, "initializer_range": 0.3}
SHAPES = {
    "llama": transformers.LlamaConfig(**DENSE),
    "qwen2": transformers.Qwen2Config(**DENSE),
    "qwen3": transformers.Qwen3Config(**DENSE, head_dim=8),
    "window": transformers.Qwen2Config(
        **DENSE, use_sliding_window=True, sliding_window=2, max_window_layers=0
    ),
    "bloom": transformers.BloomConfig(**SIZES, initializer_range=0.3),
}
for name, shape in HYBRIDS.items():
    SHAPES[name] = shape["kind"](**DENSE | {k: v for k, v in shape.items() if k != "kind"})
ROWS = st.tuples(*(st.lists(st.integers(0, 1), min_size=least, max_size=4) for least in (1, 0)))


def network(name):
    torch.manual_seed(0)
    return transformers.AutoModelForCausalLM.from_config(SHAPES[name]).eval()


def padded(rows):
    table = torch.tensor([[-1] * (4 - len(p)) + p + c + [-1] * (4 - len(c)) for p, c in rows])
    return table.clamp(min=0), (table >= 0).long()


@pytest.mark.parametrize("name", SHAPES)
@settings(max_examples=12)
@given(st.lists(ROWS, min_size=1, max_size=5))
def test_values_and_gradients_are_those_of_each_row_read_alone(name, rows):
    model = network(name)
    chosen, entropies = last_log_probabilities(model, *padded(rows), 4, 0.5)
    wanted, spread = torch.zeros(len(rows), 4), torch.zeros(len(rows), 4)
    for row, (prompt, completion) in enumerate(rows):
        logits = model(torch.tensor([prompt + completion])).logits[0, len(prompt) - 1 :] / 0.5
        odds, end = torch.distributions.Categorical(logits=logits), len(completion)
        wanted[row, :end] = odds.log_prob(torch.tensor([*completion, 0]))[:end]
        spread[row, :end] = odds.entropy()[:end]
    assert torch.allclose(chosen, wanted, atol=1e-4)
    assert torch.allclose(entropies, spread, atol=1e-4)
    weight = model.get_input_embeddings().weight
    ours, theirs = (torch.autograd.grad(each.sum(), weight)[0] for each in (chosen, wanted))
    assert torch.allclose(ours, theirs, atol=1e-3, rtol=1e-3)


def test_shared_tokens_are_read_once():
    model, read = network("llama"), []
    model.get_input_embeddings().register_forward_pre_hook(lambda _, x: read.append(x[0].numel()))
    last_log_probabilities(model, *padded([([1, 2, 3], [1, 1, n]) for n in (0, 1, 1, 2)]), 4, 1)
    assert read == [3 + 2 + 3]
