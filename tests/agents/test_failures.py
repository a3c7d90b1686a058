"""Whose failure an error is. SDKs that are not installed have stand-ins of the same shape."""

import urllib.error
from types import SimpleNamespace

import httpx
import openai
import pytest
import requests
from hypothesis import given
from hypothesis import strategies as st

from tests.llm.conftest import serve  # noqa: F401
from tests.llm.loopback import refusal
from workflowbench.agents.failures import describe_error, is_provider_failure
from workflowbench.llm import PromptTooLong, ProviderError

REQUEST = httpx.Request("POST", "http://127.0.0.1/")


def error_of(path, message="", **attributes):
    module, _, name = path.rpartition(".")
    return type(name, (Exception,), {"__module__": module, **attributes})(message)


def bedrock(code, status):
    response = {"Error": {"Code": code}, "ResponseMetadata": {"HTTPStatusCode": status}}
    message = f"An error occurred ({code}) when calling the Converse operation"
    return error_of("botocore.exceptions.ClientError", message, response=response)


def with_status(status):
    response = httpx.Response(status, request=REQUEST)
    return [
        httpx.HTTPStatusError("", request=REQUEST, response=response),
        requests.HTTPError(response=SimpleNamespace(status_code=status)),
        urllib.error.HTTPError("", status, "", {}, None),
        error_of("anthropic.APIStatusError", status_code=status),
        error_of("litellm.exceptions.APIError", status_code=status),
        error_of("google.genai.errors.ClientError", code=status, status="SOME_STATUS"),
        bedrock("Some", status),
    ]


def raised_in(module, error):
    with pytest.raises(type(error)):
        exec("raise error", {"__name__": module, "error": error})
    return error


PROVIDERS = [
    *(error for status in (401, 403, 408, 429, 500, 503, 529) for error in with_status(status)),
    ProviderError("down"),
    raised_in("socket", ConnectionResetError()),
    raised_in("ollama._client", ConnectionError("Failed to connect")),
    httpx.ConnectError(""),
    httpx.ReadTimeout(""),
    httpx.RemoteProtocolError(""),
    requests.ConnectionError(),
    openai.APITimeoutError(REQUEST),
    openai.APIError("The server had an error", REQUEST, body=None),
    openai.OpenAIError("The api_key client option must be set"),
    error_of("anthropic.APIStatusError", "overloaded_error, in a stream", status_code=200),
    error_of("google.genai.errors.ClientError", "400. API key not valid.", code=400),
    error_of("botocore.exceptions.EndpointConnectionError"),
    error_of("botocore.exceptions.NoCredentialsError"),
    bedrock("ServiceQuotaExceededException", 400),
]
AGENTS = [
    *(error for status in (400, 413, 422) for error in with_status(status)),
    PromptTooLong("too long"),
    KeyError("x"),
    raised_in("mine", ConnectionError("tool failed")),
    raised_in("mine", BrokenPipeError(32, "Broken pipe")),
    TimeoutError("the tool timed out"),
    RuntimeError("fetch_rows failed: 429 rate limit, 503 unavailable, connection refused"),
    error_of("mine.RateLimitError"),
    error_of("mine.ToolError", status_code=503),
    error_of("botocore.exceptions.ParamValidationError"),
    error_of("pydantic_ai.exceptions.UsageLimitExceeded"),
]


def wrapped(error, way):
    if way == "group":
        return ExceptionGroup("", [ValueError(), error])
    outer = RuntimeError("the step failed")
    setattr(outer, way, error)
    return outer


@pytest.mark.parametrize("error", PROVIDERS + AGENTS, ids=repr)
def test_each_error_is_laid_at_the_right_door(error):
    assert is_provider_failure(error) == (error in PROVIDERS)


@given(
    st.sampled_from(PROVIDERS + AGENTS),
    st.lists(st.sampled_from(["__cause__", "__context__", "group"]), max_size=5),
)
def test_wrapping_changes_nothing(error, ways):
    expected = error in PROVIDERS
    for way in ways:
        error = wrapped(error, way)
    assert is_provider_failure(error) == expected


def test_a_bad_request_after_a_rate_limit_is_the_agents():
    error = with_status(400)[0]
    error.__context__ = with_status(429)[0]
    assert not is_provider_failure(error)


def test_a_chain_that_loops_ends():
    error = ValueError()
    error.__cause__ = wrapped(error, "__cause__")
    assert not is_provider_failure(error)


@pytest.mark.parametrize(
    ("status", "expected"), [(400, False), (401, True), (429, True), (500, True)]
)
def test_what_the_openai_client_really_raises(serve, status, expected):  # noqa: F811
    server = serve(refusal(status))
    with (
        openai.OpenAI(api_key="unused", base_url=server.url, max_retries=0) as client,
        pytest.raises(openai.APIStatusError) as caught,
    ):
        client.chat.completions.create(model="m", messages=[])
    assert is_provider_failure(caught.value) == expected


@pytest.mark.parametrize("way", ["__cause__", "__context__", "group"])
def test_a_wrapped_failure_is_named_first(way):
    described = describe_error(wrapped(ProviderError("401 bad key"), way))
    assert described.startswith("raised ProviderError: 401 bad key, and then ")
