"""Generating for many requests at once, a token at a time."""

import hashlib
import inspect
from collections.abc import Collection, Hashable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import jinja2
import torch

from workflowbench.llm.failures import PromptTooLong, ProviderError
from workflowbench.llm.messages import Reply, Request, Usage
from workflowbench.llm.providers.attention import History, Prefixes, cache_of, history_in

Key = TypeVar("Key", bound=Hashable)


@dataclass
class _Row:
    request: Request
    prompt: list[int]
    most_tokens: int
    # Each row has its own stream, so that a draw does not depend on what else is in the batch.
    random: torch.Generator
    written: list[int] = field(default_factory=list)

    @property
    def seen(self) -> int:
        """How many tokens have been through the network: all but the last one written."""
        return len(self.prompt) + len(self.written) - 1


class Batch(Generic[Key]):
    """Prompts are read one by one, without padding; their next tokens are written together."""

    def __init__(self, network: Any, tokenizer: Any) -> None:
        self._network = network
        self._tokenizer = tokenizer
        ends = network.generation_config.eos_token_id
        self._end_tokens = {tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}
        config = network.config.get_text_config()
        self._context: int = getattr(config, "max_position_embeddings", None) or 2**31
        takes = inspect.signature(network.forward).parameters  # transformers 5 renamed it
        self._cache_argument = "cache" if "cache" in takes else "past_key_values"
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

    @torch.inference_mode()
    def step(self) -> dict[Key, Reply | ProviderError]:
        """Take in the waiting requests, or else write a token for each row. Returns what ended."""
        ended: dict[Key, Reply | ProviderError] = {}
        joining: dict[Key, History] = {}
        for key, request in self._waiting.items():
            try:
                row = self._row_for(request)
            except ProviderError as error:
                ended[key] = error
            else:
                joining[key] = self._read_prompt(row)
                self._rows[key] = row
        self._waiting = {}
        if list(self._rows) != self._cached:
            self._regroup(joining)
        if self._rows and not joining:
            self._write_tokens()
        for key, row in self._rows.items():
            if reply := self._reply_if_done(row):
                ended[key] = reply
        self.drop(ended)
        return ended

    def _row_for(self, request: Request) -> _Row:
        prompt = self._encode(request)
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
        templated = bool(self._tokenizer.chat_template)
        if templated:
            try:
                text = self._tokenizer.apply_chat_template(
                    list(request.messages), add_generation_prompt=True, tokenize=False
                )
            except (jinja2.TemplateError, TypeError) as error:
                raise ProviderError(f"the chat template refuses the messages: {error}") from error
        else:
            text = "\n\n".join(str(message["content"]) for message in request.messages)
        tokens = self._tokenizer.encode(text, add_special_tokens=not templated, verbose=False)
        if not tokens:
            raise ProviderError("the prompt is empty")
        return list(tokens)

    def _read_prompt(self, row: _Row) -> History:
        known, prefix = self._prefixes.longest(row.prompt[:-1])
        cache = cache_of(prefix)
        tokens = torch.tensor([row.prompt[known:]], device=self._network.device)
        row.written.append(_choose(self._next_logits(tokens, cache)[0], row))
        history = history_in(cache, 0, len(row.prompt))
        self._prefixes.keep(row.prompt, history)
        return history

    def _regroup(self, joining: dict[Key, History]) -> None:
        histories = [
            joining.get(key) or history_in(self._cache, self._cached.index(key), row.seen)
            for key, row in self._rows.items()
        ]
        self._cache, self._cached = cache_of(histories), list(self._rows)

    def _write_tokens(self) -> None:
        rows, device = list(self._rows.values()), self._network.device
        seen = torch.tensor([[row.seen] for row in rows], device=device)
        width = self._cache.get_seq_length()
        batch_logits = self._next_logits(
            torch.tensor([row.written[-1:] for row in rows], device=device),
            self._cache,
            attention_mask=torch.arange(width + 1, device=device) >= width - seen,
            position_ids=seen,
        )
        for row, logits in zip(rows, batch_logits, strict=True):
            row.written.append(_choose(logits, row))

    def _next_logits(self, tokens: torch.Tensor, cache: Any, **inputs: torch.Tensor) -> Any:
        inputs[self._cache_argument] = cache
        return self._network(tokens, use_cache=True, logits_to_keep=1, **inputs).logits[:, -1]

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


def _choose(logits: torch.Tensor, row: _Row) -> int:
    temperature, top_p = row.request.temperature, row.request.top_p
    if temperature == 0:
        return int(logits.float().argmax())
    chances = torch.softmax(logits.float() / (temperature or 1.0), dim=0)
    order = None
    if top_p is not None and top_p < 1:
        chances, order = chances.sort(descending=True)
        chances = chances[chances.cumsum(0) - chances < top_p]
    cumulative = chances.cumsum(0)
    point = float(torch.rand((), generator=row.random)) * cumulative[-1]
    index = min(int(torch.searchsorted(cumulative, point, right=True)), len(cumulative) - 1)
    return index if order is None else int(order[index])
