"""Loading a Hugging Face model, and generating for many requests at once, a token at a time.

This stands in for `model.generate` because it reuses the keys and values of a conversation's
earlier turns. On a CPU that makes multi-turn episodes 1.5 to 1.8 times as fast, and single-turn
rollouts at most 1.2 times (benchmarks/local_models.py).
"""

import hashlib
import inspect
import itertools
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

import jinja2
import torch
import transformers
from transformers.cache_utils import DynamicCache, DynamicLayer, DynamicSlidingWindowLayer
from transformers.utils.hub import cached_file
from transformers.utils.peft_utils import find_adapter_config_file

from workflowbench.documents import read_document
from workflowbench.errors import import_extra
from workflowbench.llm.failures import PromptTooLong, ProviderError
from workflowbench.llm.messages import Message, Reply, Request, Usage
from workflowbench.llm.providers import attention
from workflowbench.llm.providers.attention import History, Prefixes
from workflowbench.llm.settings import EndpointSettings

Key = TypeVar("Key", bound=Hashable)
Tokens = list[int]
_ROWS_AT_ONCE = 32
_ATTENTION_LAYERS = (DynamicLayer, DynamicSlidingWindowLayer)


def load_network(settings: EndpointSettings) -> tuple[Any, Any]:
    """The network and its tokenizer. Only safetensors are read; no repository's code runs."""
    source = settings.model_name
    if (source.startswith(".") or Path(source).anchor) and not Path(source).is_dir():
        raise ProviderError(f"{source} is not a folder")
    device = torch.device(settings.device or torch.accelerator.current_accelerator(True) or "cpu")
    dtype = getattr(torch, settings.dtype) if settings.dtype else fastest_dtype(device)
    adapter = find_adapter_config_file(source)
    base = read_document(Path(adapter))["base_model_name_or_path"] if adapter else source
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    network: Any = transformers.AutoModelForCausalLM.from_pretrained(
        base, dtype=dtype, use_safetensors=True, trust_remote_code=False
    )
    if adapter:
        if cached_file(source, "adapter_model.safetensors") is None:
            raise ProviderError(f"{source} has no adapter_model.safetensors")
        # Left unmerged: in bfloat16, a small update would be rounded out of the base's weights.
        peft = import_extra("peft", "train")
        network = peft.PeftModel.from_pretrained(network, source).get_base_model()
    has_tokenizer = (Path(source) / "tokenizer_config.json").is_file()
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        source if has_tokenizer else base, trust_remote_code=False
    )
    if device.type == "cpu":
        attention.use_grouped_attention(network)
    return network.to(device).eval(), tokenizer


def fastest_dtype(device: torch.device) -> torch.dtype:
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported() else torch.float16
    if device.type == "cpu":
        # Without these instructions bfloat16 is emulated, and slower than float32.
        native = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()
        return torch.bfloat16 if native else torch.float32
    return torch.float16


@dataclass
class _Row:
    request: Request
    prompt: list[int]
    most_tokens: int
    # Each row has its own stream, so that a draw does not depend on what else is in the batch.
    random: torch.Generator
    written: list[int] = field(default_factory=list)
    own_cache: Any = None

    @property
    def cached_tokens(self) -> int:
        """How many tokens have been through the network: all but the last one written."""
        return len(self.prompt) + len(self.written) - 1


class Batch(Generic[Key]):
    """Prompts are read one by one, without padding; their next tokens are written together.

    A hybrid model's recurrent state cannot be padded or cut back to a prefix. So each of its rows
    has the library's own cache, and goes through the network alone.
    """

    def __init__(self, network: Any, tokenizer: Any) -> None:
        self._network = network
        self._tokenizer = tokenizer
        ends = network.generation_config.eos_token_id
        self._end_tokens = {tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}
        config = network.config.get_text_config()
        self._context: int = getattr(config, "max_position_embeddings", None) or 2**31
        takes = inspect.signature(network.forward).parameters  # transformers 5 renamed it
        self._cache_argument = "cache" if "cache" in takes else "past_key_values"
        layers = DynamicCache(config=network.config).layers
        self._is_hybrid = any(type(layer) not in _ATTENTION_LAYERS for layer in layers)
        self._prefixes = Prefixes()
        self.clear()

    def clear(self) -> None:
        self._waiting: dict[Key, Request] = {}
        self._rows: dict[Key, _Row] = {}
        self._cache: Any = None
        self._cached: list[Key] = []  # whose rows the cache holds, finished ones too

    def add(self, key: Key, request: Request) -> None:
        self._waiting[key] = request

    def drop(self, keys: Collection[Key]) -> None:
        for key in keys:
            self._waiting.pop(key, None)
            self._rows.pop(key, None)

    def step(self) -> dict[Key, Reply | ProviderError]:
        """Take in the waiting requests, or else write a token for each row. Returns what ended."""
        refused: dict[Key, Reply | ProviderError] = {}
        joining: dict[Key, _Row] = {}
        for key, request in self._waiting.items():
            try:
                joining[key] = self._row_for(request, self._encode(request))
            except ProviderError as error:
                refused[key] = error
        self._waiting = {}
        return refused | self._advance(joining)

    @torch.inference_mode()
    def _advance(self, joining: dict[Key, _Row]) -> dict[Key, Reply]:
        histories = {key: self._read_prompt(row) for key, row in joining.items()}
        self._rows |= joining
        if not self._is_hybrid and list(self._rows) != self._cached:
            self._regroup(histories)
        if self._rows and not joining:
            self._write_tokens()
        ended = {key: got for key, row in self._rows.items() if (got := self._reply_if_done(row))}
        self.drop(ended)
        return ended

    def _row_for(self, request: Request, prompt: Tokens) -> _Row:
        room = self._context - len(prompt)
        if room < 1:
            raise PromptTooLong(
                f"the prompt has {len(prompt):,} tokens, and the context holds {self._context:,}"
            )
        seed = hashlib.sha256(repr((prompt, request.sample)).encode()).digest()
        random = torch.Generator().manual_seed(int.from_bytes(seed[:7]))
        return _Row(request, prompt, min(request.max_tokens, room), random)

    def _encode(self, request: Request) -> list[int]:
        if request.tools:
            raise ProviderError("hf: models take no native tools; use `tool_calls: text`")
        if self._tokenizer.chat_template:
            try:
                tokens = encode_prompt(self._tokenizer, request.messages)
            except (jinja2.TemplateError, TypeError) as error:
                raise ProviderError(f"the chat template refuses the messages: {error}") from error
        else:
            text = "\n\n".join(str(message["content"]) for message in request.messages)
            tokens = self._tokenizer.encode(text, verbose=False)
        if not tokens:
            raise ProviderError("the prompt is empty")
        return list(tokens)

    def _read_prompt(self, row: _Row) -> History:
        if self._is_hybrid:
            row.own_cache = DynamicCache(config=self._network.config)
            self._write_alone(row, row.prompt)
            return []
        known, prefix = self._prefixes.longest(row.prompt[:-1])
        cache = attention.cache_of(prefix)
        tokens = torch.tensor([row.prompt[known:]], device=self._network.device)
        row.written.append(_choose(self._next_logits(tokens, cache)[0], row))
        history = attention.history_in(cache, 0, len(row.prompt))
        self._prefixes.keep(row.prompt, history)
        return history

    def _regroup(self, joining: dict[Key, History]) -> None:
        histories = [
            joining.get(key)
            or attention.history_in(self._cache, self._cached.index(key), row.cached_tokens)
            for key, row in self._rows.items()
        ]
        self._cache, self._cached = attention.cache_of(histories), list(self._rows)

    def _write_alone(self, row: _Row, unread: Tokens) -> None:
        tokens = torch.tensor([unread], device=self._network.device)
        row.written.append(_choose(self._next_logits(tokens, row.own_cache)[0], row))

    def _write_tokens(self) -> None:
        rows, device = list(self._rows.values()), self._network.device
        if self._is_hybrid:
            for row in rows:
                self._write_alone(row, row.written[-1:])
            return
        lengths = torch.tensor([[row.cached_tokens] for row in rows], device=device)
        width = self._cache.get_seq_length()
        batch_logits = self._next_logits(
            torch.tensor([row.written[-1:] for row in rows], device=device),
            self._cache,
            attention_mask=torch.arange(width + 1, device=device) >= width - lengths,
            position_ids=lengths,
        )
        for row, logits in zip(rows, batch_logits, strict=True):
            row.written.append(_choose(logits, row))

    def _next_logits(self, tokens: torch.Tensor, cache: Any, **inputs: torch.Tensor) -> Any:
        inputs[self._cache_argument] = cache
        output = self._network(tokens, use_cache=True, logits_to_keep=1, **inputs)
        if self._is_hybrid and not any(value is cache for value in output.values()):
            raise ProviderError("this model keeps a cache of its own kind; serve it instead")
        return output.logits[:, -1]

    def _reply_if_done(self, row: _Row) -> Reply | None:
        stopped = row.written[-1] in self._end_tokens
        full = len(row.written) >= row.most_tokens
        if not (stopped or full or row.request.stop):
            return None
        tokens = row.written[:-1] if stopped else row.written
        text = self._tokenizer.decode(tokens, skip_special_tokens=True)
        stopped = stopped or any(stop in text for stop in row.request.stop)
        if not (stopped or full):
            return None
        usage = Usage(1, len(row.prompt), len(row.written))
        crowded = not stopped and row.most_tokens < min(row.request.max_tokens, len(row.prompt))
        return Reply(text, (), "stop" if stopped else "length", usage, context_full=crowded)


def encode_prompt(tokenizer: Any, messages: Sequence[Message]) -> Tokens:
    text = tokenizer.apply_chat_template(list(messages), add_generation_prompt=True, tokenize=False)
    return list(tokenizer.encode(text, add_special_tokens=False, verbose=False))


class TokenGenerator(Batch[int]):
    """Generates from tokens to tokens, for training. Make a new one whenever the weights change.

    Each completion has its own seed, so it does not depend on what else is in the batch, on the
    number of processes, or on whether the run was resumed.
    """

    def write(
        self, prompts: Sequence[Tokens], seeds: Sequence[int], temperature: float, max_tokens: int
    ) -> list[Tokens]:
        """Return a completion for each prompt, with its end token if it has one."""
        waiting = enumerate(
            self._row_for(Request((), temperature, None, max_tokens, sample=seed), list(prompt))
            for prompt, seed in zip(prompts, seeds, strict=True)
        )
        completions: list[Tokens] = []
        was_training = self._network.training
        self._network.eval()
        try:
            while len(completions) < len(prompts) or self._rows:
                joining = dict(itertools.islice(waiting, _ROWS_AT_ONCE - len(self._rows)))
                completions += [row.written for row in joining.values()]
                self._advance(joining)
        finally:
            self.clear()
            self._network.train(was_training)
        return completions


def _choose(logits: torch.Tensor, row: _Row) -> int:
    temperature, top_p = row.request.temperature, row.request.top_p
    if temperature == 0:
        return int(logits.float().argmax())
    probabilities = torch.softmax(logits.float() / (temperature or 1.0), dim=0)
    order = None
    if top_p is not None and top_p < 1:
        probabilities, order = probabilities.sort(descending=True)
        probabilities = probabilities[probabilities.cumsum(0) - probabilities < top_p]
    cumulative = probabilities.cumsum(0)
    point = float(torch.rand((), generator=row.random)) * cumulative[-1]
    index = min(int(torch.searchsorted(cumulative, point, right=True)), len(cumulative) - 1)
    return index if order is None else int(order[index])
