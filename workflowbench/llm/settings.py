"""The models file: each model's endpoints, sampling, limits and price. It never holds a key."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from workflowbench.documents import read_document, read_text, validate
from workflowbench.errors import WorkflowBenchError, check_version
from workflowbench.llm.prices import Price
from workflowbench.llm.provider import find_provider, spec_forms

FORMAT_VERSION = 1
# The default limit on a hosted or served model's reply, of which reasoning can take nearly all.
AMPLE_TOKENS = 32_768
LONGEST_SYSTEM_PROMPT = 200_000  # characters


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def _check_variable(name: str | None) -> str | None:
    # The value is not quoted: what stands here by mistake is usually the key itself.
    if name is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
        raise ValueError("must be the name of an environment variable, in capitals, not a key")
    return name


class EndpointSettings(_Strict):
    model: str  # PROVIDER:NAME
    name: str | None = None
    base_url: str | None = None
    key_variable: str | None = None
    api: Literal["chat", "responses"] | None = None  # None: chat, unless the server refuses it
    api_version: str | None = None
    price: Price | None = None
    timeout: float = Field(600, gt=0)
    retries: int = Field(2, ge=0)
    concurrency: int = Field(32, ge=1)
    requests_per_minute: float | None = Field(None, gt=0)
    extra_body: dict[str, Any] = {}
    device: str | None = None
    dtype: Literal["bfloat16", "float16", "float32"] | None = None

    _key_variable = field_validator("key_variable")(_check_variable)

    @field_validator("model")
    @classmethod
    def _names_a_provider(cls, model: str) -> str:
        if not (find_provider(model) and model.partition(":")[2].strip()):
            *others, last = spec_forms()
            raise ValueError(f"{model!r} is not {', '.join(others)} or {last}")
        return model

    @field_validator("base_url")
    @classmethod
    def _is_a_plain_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("must be a URL that starts with http:// or https://")
        if parts.username or parts.password or parts.query:
            raise ValueError("must hold no password or query; keys come from the environment")
        return url.strip().rstrip("/")

    @model_validator(mode="after")
    def _has_a_choice_of_api(self) -> Self:
        if self.api and self.model.partition(":")[0] not in ("openai", "azure"):
            raise ValueError("api is for openai: and azure: models")
        return self

    @property
    def model_name(self) -> str:
        return self.model.partition(":")[2]


class Sampling(_Strict):
    """The fields that are set are the user's choice; the others are defaults."""

    temperature: Annotated[float, Field(ge=0)] | None = 0.0
    top_p: Annotated[float, Field(gt=0, le=1)] | None = None
    max_tokens: int = Field(512, ge=1)

    def with_choices(self, choices: Mapping[str, Any]) -> "Sampling":
        """Return a copy in which these settings are chosen. A None changes nothing."""
        given = {key: value for key, value in choices.items() if value is not None}
        return self._merged(given, self.model_fields_set | set(given))

    def with_defaults(self, defaults: Mapping[str, Any]) -> "Sampling":
        """Return a copy that has these values wherever the user has chosen none."""
        chosen = self.model_fields_set
        return self._merged({k: v for k, v in defaults.items() if k not in chosen}, chosen)

    def _merged(self, values: Mapping[str, Any], chosen: set[str]) -> "Sampling":
        checked = validate(Sampling, dict(self) | dict(values), "sampling")
        return Sampling.model_construct(set(chosen), **dict(checked))


class ModelSettings(_Strict):
    endpoints: list[EndpointSettings] = Field(min_length=1)
    routing: Literal["fallback", "balance"] = "fallback"
    sampling: Sampling = Sampling()
    tool_calls: Literal["text", "native"] = "text"
    system_prompt: str | None = None  # a file's path in the models file, and its text once read


class Privacy(_Strict):
    mask_emails: bool = False
    mask_patterns: list[str] = []
    encryption_key_variable: str | None = None

    _key_variable = field_validator("encryption_key_variable")(_check_variable)

    @model_validator(mode="after")
    def _patterns_compile(self) -> Self:
        for pattern in self.mask_patterns:
            try:
                if re.compile(pattern).match(""):
                    raise ValueError(f"the pattern {pattern!r} matches empty text")
            except re.error as error:
                raise ValueError(f"the pattern {pattern!r} does not compile: {error}") from error
        return self


class ModelsFile(_Strict):
    format_version: int = FORMAT_VERSION
    models: dict[str, ModelSettings] = {}
    cache: bool | Path | None = None
    audit_log: Path | None = None
    privacy: Privacy = Privacy()


def checked_system_prompt(given: str | Path) -> str:
    """Return a system prompt, which is a text or the path of a file that holds one."""
    text, source = (read_text(given), given) if isinstance(given, Path) else (given, "it")
    if not text.strip():
        raise WorkflowBenchError(f"cannot use the system prompt: {source} is empty")
    if len(text) > LONGEST_SYSTEM_PROMPT:
        raise WorkflowBenchError(
            f"cannot use the system prompt: {source} has over {LONGEST_SYSTEM_PROMPT:,} characters"
        )
    return text.replace("\r\n", "\n").strip()


def read_models_file(path: Path) -> ModelsFile:
    """Read a models file, and its system prompts. Its paths start from the file's own folder."""
    document = read_document(path)
    check_version(document, FORMAT_VERSION, path)
    found = validate(ModelsFile, document, str(path))
    models = dict(found.models)
    for name, model in found.models.items():
        if model.system_prompt is not None:
            text = checked_system_prompt(path.parent / Path(model.system_prompt).expanduser())
            models[name] = model.model_copy(update={"system_prompt": text})
    paths = {"cache": found.cache, "audit_log": found.audit_log}
    return found.model_copy(
        update={"models": models}
        | {
            key: path.parent / value.expanduser()
            for key, value in paths.items()
            if isinstance(value, Path)
        }
    )
