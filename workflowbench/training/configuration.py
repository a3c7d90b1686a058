"""Reading a training config: a preset or a file, with changes."""

import hashlib
import logging
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from workflowbench.agents.folders import each_run
from workflowbench.documents import parse_yaml, validate
from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.presets import preset_names, read_preset
from workflowbench.runs.manifest import MANIFEST_FILE, Manifest, read_manifest
from workflowbench.training.language.config import LanguageConfig
from workflowbench.training.rl.config import DqnConfig, GrpoConfig, PpoConfig, RlConfig

Config = RlConfig | LanguageConfig
Source = str | os.PathLike[str] | Mapping[str, Any]

_log = logging.getLogger(__name__)
_KINDS: dict[str, type[Config]] = {
    "ppo": PpoConfig,
    "dqn": DqnConfig,
    "grpo": GrpoConfig,
    "language-grpo": LanguageConfig,
}


def load_config(
    source: Source, changes: Mapping[str, Any] | None = None, resumed: Path | None = None
) -> Config:
    """A key of `changes` may have dots, as `env_options.flaw` does.

    The run in `resumed` keeps its settings, but for `changes` and edits to the source.
    A preset is not the user's to edit: what a new release changes in it does not reach its runs.
    """
    if isinstance(source, Mapping):
        name, document = "the config", dict(source)
    else:
        name = str(source)
        _, document = read_preset(
            "training", "training preset", source if isinstance(source, str) else Path(source)
        )
    source_hash = hashlib.sha256(repr(document).encode()).hexdigest()[:16]
    written = to_jsonable_python(document, fallback=str)
    preset = source if source in preset_names("training") else None
    if resumed is not None and (stored := stored_run(resumed)):
        details, is_like = stored.training_details, _is_like(document, stored.config)
        if details.get("source_hash") == source_hash:
            document = stored.config
        elif is_like and preset is not None and details.get("preset", preset) == preset:
            _log.warning("%s keeps its own settings; the preset %s has others", resumed, preset)
            document = stored.config
        elif is_like:
            document = _edited(stored.config, details.get("source", {}), written)
    kind = _KINDS.get(str(document.get("algorithm")), RlConfig)
    changes, env = changes or {}, document.get("env", kind.model_fields["env"].default)
    if changes.get("env", env) != env:
        document = {**document, "env_options": {}}  # they were the other environment's
    for key, value in changes.items():
        document = _changed(document, key.split("."), value, key)
    if "algorithm" not in document:
        raise WorkflowBenchError(f"{name}: algorithm is required; choose from {', '.join(_KINDS)}")
    check_choice("algorithm", document["algorithm"], _KINDS)
    config = validate(_KINDS[document["algorithm"]], document, name)
    return config.with_origin(source_hash=source_hash, source=written, preset=preset)


def stored_run(out: Path) -> Manifest | None:
    """Return the manifest of the training run in `out`, or of its first seed, if there is one."""
    folder = each_run([out])[0]
    return read_manifest(folder, "training") if (folder / MANIFEST_FILE).exists() else None


def _is_like(document: Mapping[str, Any], settings: Mapping[str, Any]) -> bool:
    """Whether a source asks for no other algorithm, environment or observation than a run has."""
    options = document.get("env_options")
    asked = {key: document.get(key) for key in ("algorithm", "env")}
    asked["observation"] = options.get("observation") if isinstance(options, Mapping) else None
    found = {**settings, "observation": settings.get("env_options", {}).get("observation", "flat")}
    return all(value in (None, found.get(key)) for key, value in asked.items())


def _edited(
    settings: Mapping[str, Any], old: Mapping[str, Any], new: Mapping[str, Any]
) -> dict[str, Any]:
    """Make in `settings` the edits that turned the source `old` into `new`."""
    edited = dict(settings)
    for key in {**old, **new}:
        sections = settings.get(key), old.get(key, {}), new.get(key)
        if key not in new:
            edited.pop(key, None)
        elif all(isinstance(section, Mapping) for section in sections):
            edited[key] = _edited(settings[key], old.get(key, {}), new[key])
        elif key not in old or old[key] != new[key]:
            edited[key] = new[key]
    return edited


def parse_changes(assignments: Iterable[str]) -> dict[str, Any]:
    """Each KEY=VALUE, with the value read as YAML."""
    changes = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not key.strip() or not equals or not value.strip():
            raise WorkflowBenchError(f"--set takes KEY=VALUE, got {assignment!r}")
        changes[key.strip()] = parse_yaml(f"value: {value}", f"--set {key}")["value"]
    return changes


def _changed(section: Any, path: list[str], value: Any, key: str) -> Any:
    if not path:
        return value
    if not isinstance(section, Mapping | None):
        raise WorkflowBenchError(f"cannot set {key}: {section!r:.40} has no keys")
    found = dict(section or {})
    return found | {path[0]: _changed(found.get(path[0]), path[1:], value, key)}
