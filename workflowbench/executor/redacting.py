"""Keeping passwords and tokens out of messages, and out of what a run writes down."""

import contextlib
import contextvars
import os
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from workflowbench.errors import WorkflowBenchError
from workflowbench.executor.definition.values import leaves, own_copy

MASK = "***"

# A shorter secret is masked only where its form gives it away: it would match ordinary words.
_SHORTEST_IN_MESSAGES = 4
_SHORTEST_IN_OUTPUTS = 8
_SHORTEST_START = 16

_NAME = (
    r"(?:password|passwd|passphrase|secret|token|credentials?|authorization|cookie"
    r"|(?:api|access|secret|private)[-_]?key|(?<![a-z])(?:pass|pw|auth)|[-_]pwd)"
)
_SECRET_NAME = re.compile(rf"{_NAME}$", re.IGNORECASE)
# Each has one group, the secret. One that starts with $ only names a variable.
_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        r"://[^\s/:]*:(?!\d+[/?])([^\s]+)@(?=[\w\[])",
        r"https?://([^\s/:@]+)@",
        r"[?&](?:key|sig|signature|pwd)=([^\s&'\"]+)",
        rf"{_NAME}=['\"]?([^\s&'\";,]+)",
        rf"--[\w-]{{0,40}}?{_NAME}\s+['\"]?([^\s'\"]+)",
        r"\bBearer\s+(?![a-z]{1,12}\b(?![-.]\w))([\w.~+/=-]+)",
    )
]
_known: contextvars.ContextVar[set[str]] = contextvars.ContextVar("secrets")


@contextlib.contextmanager
def keeping_secrets() -> Iterator[None]:
    """Within this, `redact` knows the environment's secrets, and refusals are redacted."""
    before = _known.set(set())
    for name, value in os.environ.items():
        is_named = _SECRET_NAME.search(name) or name.upper().endswith("_KEY")
        if is_named and len(value) >= _SHORTEST_IN_OUTPUTS:
            remember(value)
    try:
        yield
    except WorkflowBenchError as error:
        if redact(str(error)) == str(error):
            raise
        raise WorkflowBenchError(redact(str(error))) from None
    finally:
        _known.reset(before)


def remember(*secrets: str) -> None:
    """Have these masked from now on, wherever they appear."""
    _known.get(set()).update(form.strip() for each in secrets for form in (each, unquote(each)))


def secrets_in(value: Any) -> list[str]:
    """Return the texts in a value that their keys, or their forms, show to be secrets."""
    found = []
    for key, leaf in leaves(value):
        if type(leaf) in (str, int) and _SECRET_NAME.search(key) and "${" not in str(leaf):
            found.append(str(leaf))
        if isinstance(leaf, str):
            found += [each for form in _FORMS for each in form.findall(leaf) if each[0] != "$"]
    return found


def redact(text: str) -> str:
    """Return a message with a mask for each known secret, and for all that has the form of one."""
    text = _masked(text, _SHORTEST_IN_MESSAGES)
    for secret in _known.get(()):  # a message may quote only the start of a long value
        while len(secret) > _SHORTEST_START and (at := text.find(secret[:_SHORTEST_START])) >= 0:
            start = os.path.commonprefix([secret, text[at:]])  # noqa: RUF071 - by character
            text = text[:at] + MASK + text[at + len(start) :]
    for form in _FORMS:
        text = form.sub(_with_mask, text)
    return text


def redact_value(value: Any) -> Any:
    """Return a JSON value with a mask for each known secret. Nothing is guessed from its form."""
    if not any(len(secret) >= _SHORTEST_IN_OUTPUTS for secret in _known.get(())):
        return own_copy(value)
    if isinstance(value, dict):
        return {redact_value(key): redact_value(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(redact_value, value))
    return _masked(value, _SHORTEST_IN_OUTPUTS) if isinstance(value, str) else value


def _masked(text: str, shortest: int) -> str:
    for secret in sorted(_known.get(()), key=len, reverse=True):
        if len(secret) >= shortest:
            text = text.replace(secret, MASK)
    return text


def _with_mask(found: re.Match[str]) -> str:
    start, end = (at - found.start() for at in found.span(1))
    return found[0] if found[1][0] == "$" else found[0][:start] + MASK + found[0][end:]
