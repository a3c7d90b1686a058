"""Noticing that a server has cut a prompt without saying so, as Ollama does, from its counts."""

from collections.abc import Sequence, Sized

from workflowbench.llm.messages import Message

_CONVERSATIONS_KEPT = 4096
_SMALLEST_CONTEXT = 512
_SPECIAL_TOKENS = 4
# Servers behind one address may lay out the same prompt, and above all its tools, differently.
_TEMPLATE_TOKENS, _TEMPLATE_TOKENS_A_TOOL = 96, 24
_CHARACTERS_A_TOKEN = 4.4  # more than prompts with code or tool names have


class PromptCounts:
    """One server's counts of prompt tokens, held against the least that each prompt can have."""

    def __init__(self) -> None:
        self._highest = 0
        self._have_varied = False
        self._ceiling: int | None = None
        self._by_conversation: dict[int, tuple[int, int]] = {}  # counted, and least due

    def shows_a_cut(self, messages: Sequence[Message], tokens: int, tools: Sized = ()) -> bool:
        """Note that the server counted `tokens` in `messages`, and return whether too few."""
        if not tokens:
            return False
        self._have_varied |= self._highest not in (0, tokens)
        self._highest = max(self._highest, tokens)
        # Some servers give the same made-up count every time, which shows nothing.
        if not (self._have_varied or _is_a_context_size(tokens)):
            self._remember(messages, tokens, tokens)
            return False
        if tokens == self._ceiling or tokens < _fewest_tokens(messages):
            return True
        if len(messages) == 1 and self._fills_the_context(messages[0], tokens):
            return True
        earlier, due = self._after_previous_turn(messages)
        if tokens == earlier >= _SMALLEST_CONTEXT - _SPECIAL_TOKENS:
            self._ceiling = tokens
            return True
        if tokens < due - _TEMPLATE_TOKENS - _TEMPLATE_TOKENS_A_TOOL * len(tools):
            return True
        self._remember(messages, tokens, max(tokens, due))
        return False

    def _fills_the_context(self, message: Message, tokens: int) -> bool:
        """Whether a count that is only somewhat low also looks like the server's limit."""
        is_low = len(str(message.get("content"))) > _CHARACTERS_A_TOKEN * tokens
        is_top = self._have_varied and tokens == self._highest >= 2 * _SMALLEST_CONTEXT
        return is_low and is_top and _is_a_context_size(tokens)

    def _after_previous_turn(self, messages: Sequence[Message]) -> tuple[int, int]:
        """The count of the prompt that got the last reply, and the least that is due now."""
        roles = [message.get("role") for message in messages]
        last = max((i for i, role in enumerate(roles) if role == "assistant"), default=0)
        # Chat templates drop the reasoning behind tool calls once the user speaks again.
        if not last or (roles[last - 1], roles[-1]) == ("tool", "user"):
            return 0, 0
        counted, due = self._by_conversation.get(_key(messages[:last]), (0, 0))
        return counted, due + _fewest_tokens(messages[last:])

    def _remember(self, messages: Sequence[Message], counted: int, due: int) -> None:
        self._by_conversation[_key(messages)] = counted, due
        if len(self._by_conversation) > _CONVERSATIONS_KEPT:
            del self._by_conversation[next(iter(self._by_conversation))]


def _key(messages: Sequence[Message]) -> int:
    return hash(repr(tuple(messages)))


def _fewest_tokens(messages: Sequence[Message]) -> int:
    """A word is at least a token. The model's own words do not count: templates shorten them."""
    texts = [m.get("content") for m in messages if m.get("role") != "assistant"]
    # The second bound allows for servers that estimate their counts from the length.
    return sum(min(len(text.split()), len(text) // 6) for text in texts if isinstance(text, str))


def _is_a_context_size(tokens: int) -> bool:
    """Whether this is a power of two, give or take a few special tokens."""
    power = 1 << ((tokens + _SPECIAL_TOKENS).bit_length() - 1)
    return power >= _SMALLEST_CONTEXT and abs(tokens - power) <= _SPECIAL_TOKENS
