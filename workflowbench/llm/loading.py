"""From a spec, or a name in a models file, to a Model."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from workflowbench.documents import validate
from workflowbench.errors import WorkflowBenchError, unknown_name
from workflowbench.llm.cache import ReplyStore
from workflowbench.llm.model import Model, ModelEndpoint
from workflowbench.llm.prices import ListPrice, Price
from workflowbench.llm.privacy import AuditLog, Cipher, Masker
from workflowbench.llm.provider import Provider, find_provider, spec_forms
from workflowbench.llm.settings import (
    AMPLE_TOKENS,
    EndpointSettings,
    ModelSettings,
    ModelsFile,
    read_models_file,
)
from workflowbench.llm.spending import SpendingCap
from workflowbench.storage import cache_folder

MODELS_VARIABLE = "WORKFLOWBENCH_MODELS"


def is_model_spec(spec: str, models_file: Path | str | None = None) -> bool:
    """Whether `spec` names a model, and not some other kind of agent."""
    return find_provider(spec) is not None or spec in models_in(models_file).models


def load_model(
    spec: str | Model,
    models_file: Path | str | None = None,
    *,
    cap: SpendingCap | None = None,
    sampling: Mapping[str, Any] | None = None,
    cache: bool | Path | None = None,
    audit_log: Path | None = None,
) -> Model:
    """Load a model from a spec, such as ``openai:NAME``, or a name in a models file.

    Nothing is sent, and no weights are loaded, before the first call.

    Args:
        spec: The model's spec or name. A `Model` is returned as it is, with `sampling` applied.
        models_file: The path of a models file; by default, `WORKFLOWBENCH_MODELS`.
        cap: A spending cap, which several models may share.
        sampling: Values of `temperature`, `top_p` and `max_tokens` that override the models
            file's. None values are ignored.
        cache: By default the model reuses only its own replies. A folder, or True for the user's
            cache folder, shares replies with other runs; False keeps none.
        audit_log: A file that gets a line for each call. A models file's `cache` and `audit_log`
            override these arguments.

    Returns:
        The model, which should be closed after use.
    """
    if isinstance(spec, Model):
        spec.set_sampling(sampling or {})
        return spec
    if not isinstance(spec, str):
        raise WorkflowBenchError(f"a model is a spec such as 'openai:NAME', not {spec!r:.60}")
    file = models_in(models_file)
    settings = _settings_of(spec, file)
    mask = masker_for(file, settings)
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


def masker_for(file: ModelsFile, *others: ModelSettings) -> Masker:
    """Return a masker with the file's privacy settings and the keys of its models and `others`."""
    models = [*file.models.values(), *others]
    variables = [each.key_variable for model in models for each in model.endpoints]
    return Masker(file.privacy, filter(None, variables))


def price_of(spec: str, file: ModelsFile) -> Price | ListPrice | None:
    """Return the price at the first endpoint of a model, by its spec or its name in the file."""
    return _price_at(_settings_of(spec, file).endpoints[0])


def _price_at(endpoint: EndpointSettings) -> Price | ListPrice | None:
    return endpoint.price or _provider_of(endpoint).list_price(endpoint)


def _provider_of(endpoint: EndpointSettings) -> type[Provider]:
    provider = find_provider(endpoint.model)
    assert provider is not None  # the settings were validated
    return provider


def _settings_of(spec: str, file: ModelsFile) -> ModelSettings:
    if spec in file.models:
        settings = file.models[spec]
    elif find_provider(spec):
        settings = ModelSettings(endpoints=[validate(EndpointSettings, {"model": spec}, "")])
    else:
        raise unknown_name("model", spec, [*file.models, *spec_forms()])
    endpoints: list[EndpointSettings] = []
    for number, given in enumerate(settings.endpoints, start=1):
        endpoint = _provider_of(given).with_defaults(given)  # the manifest records what is used
        host = f" at {urlsplit(endpoint.base_url).netloc}" if endpoint.base_url else ""
        name = endpoint.name or endpoint.model + host
        if any(name == earlier.name for earlier in endpoints):
            name += f"#{number}"
        endpoints.append(endpoint.model_copy(update={"name": name}))
    sampling = settings.sampling
    if not all(_provider_of(endpoint).in_process for endpoint in endpoints):
        sampling = sampling.with_defaults({"max_tokens": AMPLE_TOKENS})
    for endpoint in endpoints:
        sampling = sampling.with_defaults(_provider_of(endpoint).default_sampling)
    return settings.model_copy(update={"endpoints": endpoints, "sampling": sampling})


def _endpoint(settings: EndpointSettings) -> ModelEndpoint:
    return ModelEndpoint(
        settings.name or settings.model,
        _provider_of(settings)(settings),
        _price_at(settings),
        settings.concurrency,
        settings.requests_per_minute,
    )
