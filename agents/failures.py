"""Telling an agent's own failure, which loses the episode, from its provider's, which is unscored.

The providers' SDKs are not imported: their errors are known by package, class name and status.
"""

import re
import traceback
from collections.abc import Mapping
from pathlib import Path

from workflowbench.llm.failures import PromptTooLong, ProviderError, SpendingCapReached

CLIENT_PACKAGES = frozenset(
    {
        *("anthropic", "azure", "botocore", "cerebras", "cohere", "google", "groq", "litellm"),
        *("huggingface_hub", "mistralai", "ollama", "openai", "pydantic_ai", "together"),
        *("aiohttp", "http", "httpcore", "httpcore2", "httpx", "httpx2", "requests", "urllib"),
        "urllib3",
    }
)
_NETWORK_PACKAGES = CLIENT_PACKAGES | {"asyncio", "socket", "ssl"}
_OUTAGE_NAMES = re.compile(
    "Connect|Timeout|Transport|Network|Protocol|Proxy|SSL|URLError|ChunkedEncoding|IncompleteRead|"
    "ClientPayload|HTTPClientError|MaxRetry|RateLimit|Throttl|ResourceExhausted|Authentication|"
    "PermissionDenied|Credential|RefreshError|ServerError|ServiceUnavailable|Overloaded"
)
_OUTAGE_STATUSES = (401, 402, 403, 408, 429)
# Gemini, Anthropic and Bedrock answer 400 to some faults of a key, an account or a quota.
_ACCOUNT_FAULTS = re.compile(
    "API_KEY_INVALID|API key (not valid|expired)|credit balance is too low|Throttling|"
    "ServiceQuotaExceeded|ExpiredToken|RequestExpired|NotAuthorized|IncompleteSignature"
)
_MISSING_KEY = re.compile("api_key|credentials", re.IGNORECASE)


class Crash(Exception):
    """The agent raised or ran out of time, and so has lost its episode."""


def is_provider_failure(error: BaseException) -> bool:
    """Whether `error`, or an error that it wraps or groups, is no fault of the agent's."""
    return _provider_failure(error) is not None


def _provider_failure(error: BaseException) -> BaseException | None:
    """The outermost error that tells decides: a bad request after a rate limit is the agent's."""
    waiting, seen = [error], set()
    while waiting:
        error = waiting.pop()
        if id(error) in seen:
            continue
        seen.add(id(error))
        verdict = _verdict(error)
        if verdict:
            return error
        if isinstance(error, BaseExceptionGroup):
            waiting += error.exceptions
        elif verdict is None and (wrapped := error.__cause__ or error.__context__):
            waiting.append(wrapped)
    return None


def describe_error(error: BaseException) -> str:
    """What was raised, and in which file and line. A provider's failure within it comes first."""
    while isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:
        error = error.exceptions[0]
    if (cause := _provider_failure(error)) is not None and cause is not error:
        return f"{describe_error(cause)}, and then {type(error).__name__}: {error}"
    places = traceback.extract_tb(error.__traceback__)[-1:]
    where = "".join(f" ({Path(place.filename).name}:{place.lineno})" for place in places)
    return f"raised {type(error).__name__}: {error}".removesuffix(": ") + where


def _verdict(error: BaseException) -> bool | None:
    """True for the provider's failure, False for a bad request, None if it does not tell."""
    if isinstance(error, ProviderError | SpendingCapReached):
        return not isinstance(error, PromptTooLong)
    kinds = type(error).__mro__
    of_client = any(kind.__module__.partition(".")[0] in CLIENT_PACKAGES for kind in kinds)
    named = any(_OUTAGE_NAMES.search(kind.__name__) for kind in kinds)
    status = _status(error)
    # An agent may call a tool's error "RateLimitError", or give it a status; one alone is no sign.
    if status is not None and (of_client or named):
        is_bad_request = 400 <= status < 500 and status not in _OUTAGE_STATUSES
        return not is_bad_request or bool(_ACCOUNT_FAULTS.search(str(error)))
    if isinstance(error, ConnectionError) and _raised_in(error) in _NETWORK_PACKAGES:
        return True
    if not of_client:
        return None
    broke_in_stream = type(error).__name__ == "APIError"
    return named or broke_in_stream or bool(_MISSING_KEY.search(str(error))) or None


def _raised_in(error: BaseException) -> str:
    """The package whose code raised the error."""
    modules = [
        frame.f_globals.get("__name__") for frame, _ in traceback.walk_tb(error.__traceback__)
    ]
    return str(modules[-1]).partition(".")[0] if modules else ""


def _status(error: BaseException) -> int | None:
    """The HTTP status, wherever the client keeps it."""
    response = getattr(error, "response", None)
    places = [getattr(response, "status_code", None)]
    if isinstance(response, Mapping):  # botocore
        places.append(response.get("ResponseMetadata", {}).get("HTTPStatusCode"))
    own = [getattr(error, name, None) for name in ("status_code", "status", "code")]
    return next((n for n in [*own, *places] if isinstance(n, int) and 100 <= n < 600), None)
