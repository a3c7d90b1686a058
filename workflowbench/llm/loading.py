"""From a spec, or a name in a models file, to a Model."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from workflowbench.documents import validate
from workflowbench.errors import WorkflowBenchError, unknown_name
from workflowbench.llm.audit import AuditLog
from workflowbench.llm.cache import ReplyStore
from workflowbench.llm.endpoint import Endpoint
from workflowbench.llm.messages import Backend
from workflowbench.llm.model import Model
from workflowbench.llm.privacy import Cipher, Masker
from workflowbench.llm.providers.local import LocalBackend
from workflowbench.llm.providers.remote import OPENAI_URL, RemoteBackend
from workflowbench.llm.settings import (
    AMPLE_TOKENS,
    PROVIDERS,
    EndpointSettings,
    ModelSettings,
    ModelsFile,
    Price,
    read_models_file,
)
from workflowbench.llm.spending import SpendingCap
from workflowbench.storage import cache_folder

MODELS_VARIABLE = "WORKFLOWBENCH_MODELS"

_AZURE_API_VERSION = "2024-10-21"
# OpenAI's list prices of 2025. They hold at its own address alone; a models file overrides them.
_OPENAI_PRICES = {
    "gpt-4o-mini": Price(input=0.15, output=0.60),
    "gpt-4o": Price(input=2.50, output=10.00),
    "gpt-4.1-nano": Price(input=0.10, output=0.40),
    "gpt-4.1-mini": Price(input=0.40, output=1.60),
    "gpt-4.1": Price(input=2.00, output=8.00),
}


def is_model_spec(spec: str, models_file: Path | str | None = None) -> bool:
    """Whether `spec` names a model, and not some other kind of agent."""
    return _has_provider(spec) or spec in models_in(models_file).models


def load_model(
    spec: str | Model,
    models_file: Path | str | None = None,
    *,
    cap: SpendingCap | None = None,
    sampling: Mapping[str, Any] | None = None,
    cache: bool | Path | None = None,
    audit_log: Path | None = None,
) -> Model:
    """Make ``openai:NAME``, ``azure:DEPLOYMENT``, ``hf:REPO_OR_FOLDER`` or a models file's model.

    Nothing is sent, and no weights are loaded, before the first call.

    Args:
        spec: The model's spec or name. A Model is returned itself, and takes only `sampling`.
        models_file: By default, the file that WORKFLOWBENCH_MODELS names.
        cap: A spending cap, which several models may share.
        sampling: Values of `temperature`, `top_p` and `max_tokens` that override the models
            file's. A None overrides nothing.
        cache: By default the model reuses only its own replies. A folder, or True for the user's
            cache folder, shares replies with other runs; False keeps none.
        audit_log: A file that gets a line for each call. A models file's `cache` and `audit_log`
            come before these arguments.
    """
    if isinstance(spec, Model):
        spec.set_sampling(sampling or {})
        return spec
    if not isinstance(spec, str):
        raise WorkflowBenchError(f"a model is a spec such as 'openai:NAME', not {spec!r:.60}")
    file = models_in(models_file)
    settings = _settings_of(spec, file)
    mask = masker_for(file)
    variable = file.privacy.encryption_key_variable
    cipher = Cipher(variable) if variable else None
    cache = cache if file.cache is None else file.cache
    folder = cache_folder("replies") if cache is True else cache
    audit_log = file.audit_log or audit_log
    shared = Path(folder) if folder else None
    model = Model(
        spec,
        settings,
        [_endpoint(each) for each in settings.endpoints],
        mask=mask,
        cap=cap,
        cache=None if cache is False else ReplyStore(shared, cipher, mask),
        audit_log=AuditLog(Path(audit_log), mask, cipher) if audit_log else None,
    )
    model.set_sampling(sampling or {})
    return model


def models_in(models_file: Path | str | None) -> ModelsFile:
    """The given models file, or that of the environment, or an empty one."""
    path = models_file or os.environ.get(MODELS_VARIABLE)
    return read_models_file(Path(path)) if path else ModelsFile()


def masker_for(file: ModelsFile) -> Masker:
    variables = [each.key_variable for model in file.models.values() for each in model.endpoints]
    return Masker(file.privacy, filter(None, variables))


def _has_provider(spec: str) -> bool:
    return spec.startswith(tuple(f"{provider}:" for provider in PROVIDERS))


def _settings_of(spec: str, file: ModelsFile) -> ModelSettings:
    if spec in file.models:
        settings = file.models[spec]
    elif _has_provider(spec):
        settings = ModelSettings(endpoints=[validate(EndpointSettings, {"model": spec}, "")])
    else:
        forms = ["openai:NAME", "azure:DEPLOYMENT", "hf:REPO_OR_FOLDER"]
        raise unknown_name("model", spec, [*file.models, *forms])
    endpoints: list[EndpointSettings] = []
    for number, endpoint in enumerate(map(_completed, settings.endpoints), start=1):
        host = f" at {urlsplit(endpoint.base_url).netloc}" if endpoint.base_url else ""
        name = endpoint.name or endpoint.model + host
        if any(name == earlier.name for earlier in endpoints):
            name += f"#{number}"
        endpoints.append(endpoint.model_copy(update={"name": name}))
    sampling = settings.sampling
    if any(endpoint.provider != "hf" for endpoint in endpoints):
        sampling = sampling.with_defaults({"max_tokens": AMPLE_TOKENS})
    return settings.model_copy(update={"endpoints": endpoints, "sampling": sampling})


def _completed(endpoint: EndpointSettings) -> EndpointSettings:
    """Fill in what the environment says, so that the manifest records what was really used."""
    if endpoint.provider == "hf":
        return endpoint.model_copy(update={"price": endpoint.price or Price(input=0, output=0)})
    azure = endpoint.provider == "azure"
    url_variable = "AZURE_OPENAI_ENDPOINT" if azure else "OPENAI_BASE_URL"
    url = endpoint.base_url or os.environ.get(url_variable) or (None if azure else OPENAI_URL)
    if url is None:
        raise WorkflowBenchError(f"{endpoint.model} needs {url_variable}, or a base_url")
    found = dict(endpoint) | {"base_url": url}
    if azure:
        version = endpoint.api_version or os.environ.get("OPENAI_API_VERSION")
        found["api_version"] = version or _AZURE_API_VERSION
        found["key_variable"] = endpoint.key_variable or "AZURE_OPENAI_API_KEY"
    elif url.rstrip("/") == OPENAI_URL:
        found["key_variable"] = endpoint.key_variable or "OPENAI_API_KEY"
        found["price"] = endpoint.price or _OPENAI_PRICES.get(endpoint.model_name)
    elif endpoint.base_url is None and os.environ.get("OPENAI_API_KEY"):
        # A server that only a file names is never sent OpenAI's key unasked.
        found["key_variable"] = endpoint.key_variable or "OPENAI_API_KEY"
    return validate(EndpointSettings, found, url_variable)


def _endpoint(settings: EndpointSettings) -> Endpoint:
    backend: Backend = (
        LocalBackend(settings) if settings.provider == "hf" else RemoteBackend(settings)
    )
    return Endpoint(
        settings.name or settings.model,
        backend,
        settings.price,
        settings.concurrency,
        settings.requests_per_minute,
    )
