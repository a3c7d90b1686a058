"""A policy small enough to train in seconds, and a task that needs no executor."""

import functools

import torch
from tokenizers import AddedToken, Tokenizer, decoders, models, pre_tokenizers
from transformers import AutoModelForCausalLM, LlamaConfig, PreTrainedTokenizerFast

from workflowbench.llm import ProviderError, Usage
from workflowbench.training.tasks.task import Graded, LanguageTask, TrainingCase

WORDS = ("x = 1\n", "y = f(x)\n", "import os\n", "(((\n")
TEMPLATE = (
    "{% for m in messages %}<turn>{{ m['content'] }}<end>{% endfor %}"
    "{% if add_generation_prompt %}<turn>{% endif %}"
)


def save_tiny_model(folder, pieces=WORDS, contrast=1, kind=LlamaConfig, **changes):
    """A random chat model whose tokens are `pieces`; any other word is one unknown token.

    `contrast` scales embeddings and logits, which LoRA cannot, so that the model can be sure.
    """
    special = ["<unknown>", "<turn>", "<end>"]
    core = Tokenizer(models.WordLevel({word: i for i, word in enumerate(special)}, "<unknown>"))
    core.pre_tokenizer, core.decoder = pre_tokenizers.WhitespaceSplit(), decoders.Fuse()
    core.add_special_tokens(special)
    core.add_tokens([AddedToken(piece, normalized=False) for piece in pieces])
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=core,
        unk_token="<unknown>",
        eos_token="<end>",
        pad_token="<end>",
        chat_template=TEMPLATE,
    )
    make_config = functools.partial(
        kind,
        vocab_size=len(tokenizer),
        hidden_size=32,
        intermediate_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        num_key_value_heads=1,
        max_position_embeddings=32768,
        initializer_range=0.1,
        bos_token_id=None,
        eos_token_id=tokenizer.eos_token_id,
    )
    with torch.random.fork_rng():
        torch.manual_seed(0)
        network = AutoModelForCausalLM.from_config(make_config(**changes))
    if contrast != 1:
        network.model.embed_tokens.weight.data *= contrast**2
        network.model.norm.weight.data *= contrast
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


class WordTask(LanguageTask):
    """Rewards writing the first word. Options lose samples: by their text, or after a count."""

    def __init__(self, options, cap):
        self._options, self._calls = options, 0
        self.training = [
            TrainingCase(f"train-{n}", "ab"[n % 2]) for n in range(options.get("cases", 8))
        ]
        self.held_out = [TrainingCase(f"held-{n}", "ab"[n % 2]) for n in range(6)]

    def prompt(self, case, examples):
        return [{"role": "user", "content": "".join(examples) + "write " * int(case.id[-1])}]

    def demonstration(self, case, random):
        return WORDS[random.integers(2)]

    def probe(self):
        if self._calls > self._options.get("dies_after", float("inf")):
            raise ProviderError("no answer")

    async def grade(self, case, completion):
        self._calls += 1
        dead = self._calls > self._options.get("dies_after", float("inf"))
        if dead or self._options.get("loses", "\0") in completion:
            return Graded(None, note="no answer")
        right, valid = WORDS[0] in completion, WORDS[3] not in completion
        usage = Usage(1, len(completion))
        return Graded(float(right), right, valid, completion, usage=usage, execution=float(valid))


def word_settings(policy, **changes):
    return {
        "env": "tests.training.language.tiny:WordTask",
        "policy": str(policy),
        "dtype": "float32",
        "steps": 4,
        "batch_size": 3,
        "group_size": 4,
        "max_prompt_tokens": 64,
        "max_completion_tokens": 3,
        "learning_rate": 0.01,
        "lora": {"rank": 4, "alpha": 8},
        "temperature": {"start": 1.0, "end": 0.5, "steps": 4},
        "evaluation": {"every": 100, "samples": 2},
    } | changes
