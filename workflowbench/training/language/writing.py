"""Prompts as tokens, and sampling the policy.

Each completion has its own random stream, so it does not depend on what else is in the batch, on
the number of processes, or on whether the run was resumed.
"""

from collections.abc import Sequence
from typing import Any

from workflowbench.llm import Message, ProviderError, Reply, Request
from workflowbench.llm.providers.generation import Batch, _Row

Tokens = list[int]

_ROWS_AT_ONCE = 32


def encode_prompt(tokenizer: Any, messages: Sequence[Message]) -> Tokens:
    text = tokenizer.apply_chat_template(list(messages), add_generation_prompt=True, tokenize=False)
    return list(tokenizer.encode(text, add_special_tokens=False, verbose=False))


class Writer(Batch[int]):
    """The model client's batched generation, from tokens to tokens. Make one for each update."""

    def write(
        self, prompts: Sequence[Tokens], seeds: Sequence[int], temperature: float, max_tokens: int
    ) -> list[Tokens]:
        """A completion for each prompt, with its end token if it has one."""
        self._written: dict[int, Tokens] = {}
        waiting = list(enumerate(zip(prompts, seeds, strict=True)))[::-1]
        was_training = self._network.training
        self._network.eval()
        try:
            while len(self._written) < len(prompts):
                while waiting and len(self._rows) + len(self._waiting) < _ROWS_AT_ONCE:
                    index, (tokens, seed) = waiting.pop()
                    message = {"index": index, "tokens": tokens}
                    self.add(index, Request((message,), temperature, None, max_tokens, sample=seed))
                for outcome in self.step().values():
                    if isinstance(outcome, ProviderError):
                        raise outcome
        finally:
            self.clear()
            self._network.train(was_training)
        return [self._written[index] for index in range(len(prompts))]

    def _encode(self, request: Request) -> Tokens:
        return list(request.messages[0]["tokens"])

    def _reply_if_done(self, row: _Row) -> Reply | None:
        reply = super()._reply_if_done(row)
        if reply:
            self._written[row.request.messages[0]["index"]] = row.written
        return reply
