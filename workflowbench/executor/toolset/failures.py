"""What an exception from a real tool means, in the simulator's vocabulary."""

import math
import time
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from workflowbench.errors import check_choice
from workflowbench.executor.redacting import redact
from workflowbench.simulator.kernel.codes import Outcome
from workflowbench.tools.tool import ERROR_CODES

_REFUSALS = ("rate_limited", "unavailable", "credentials_expired", "bad_arguments")
_LONGEST_MESSAGE = 500

_BY_STATUS = {
    401: Outcome.CREDENTIALS_EXPIRED,
    408: Outcome.TIMEOUT,
    429: Outcome.RATE_LIMITED,
    502: Outcome.UNAVAILABLE,
    503: Outcome.UNAVAILABLE,
    504: Outcome.TIMEOUT,
}


class ToolError(Exception):
    """A tool's failure, with its cause named.

    Args:
        code: `rate_limited`, `unavailable`, `credentials_expired` or `bad_arguments`, which promise
            that nothing was changed; or `timeout` or `crashed`, which do not.
        message: What went wrong.
        retry_after: The seconds to wait before another try.
    """

    def __init__(self, code: str, message: str = "", retry_after: float | None = None) -> None:
        check_choice("error code", code, [*ERROR_CODES, "bad_arguments"])
        super().__init__(code, message, retry_after)
        self.code, self.message, self.retry_after = code, message, retry_after

    def __str__(self) -> str:
        return self.message or self.code


@dataclass(frozen=True)
class Failure:
    outcome: Outcome
    message: str
    may_have_landed: bool = True
    retry_after: float = 0


def failure_from(error: BaseException) -> Failure:
    """Only a `ToolError` can promise that nothing happened: a 429 may answer a second request."""
    if isinstance(error, ToolError):
        outcome, wait = Outcome[error.code.upper()], _seconds(error.retry_after)
        return Failure(outcome, _shortened(str(error)), error.code not in _REFUSALS, wait)
    response = getattr(error, "response", None)
    response = error if response is None else response
    status = getattr(response, "status_code", None) or getattr(response, "status", None)
    cause = getattr(error, "reason", None)  # urllib wraps the socket's error
    outcome = Outcome.CRASHED
    if isinstance(status, int) and status in _BY_STATUS:
        outcome = _BY_STATUS[status]
    elif isinstance(status, int) and 400 <= status < 500:
        outcome = Outcome.BAD_ARGUMENTS
    elif isinstance(error, TimeoutError) or isinstance(cause, TimeoutError):
        outcome = Outcome.TIMEOUT
    elif isinstance(error, ConnectionError) or isinstance(cause, ConnectionError):
        outcome = Outcome.UNAVAILABLE
    headers: Any = getattr(response, "headers", None)
    header = headers.get("Retry-After") if hasattr(headers, "get") else None
    return Failure(outcome, describe(error), retry_after=_seconds(header))


def describe(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return _shortened(f"{type(error).__name__}: {error}".removesuffix(": "))


def _shortened(message: str) -> str:
    """Redacted before the last cut, which could leave half of a secret unrecognised."""
    return redact(message[: 20 * _LONGEST_MESSAGE])[:_LONGEST_MESSAGE]


def _seconds(value: Any) -> float:
    """A wait, from a number of seconds or from an HTTP date."""
    try:
        if isinstance(value, str) and (date := parsedate_tz(value)):
            return max(0, mktime_tz(date) - time.time())
        return 0 if math.isnan(float(value)) else float(value)
    except (TypeError, ValueError, OverflowError):
        return 0
