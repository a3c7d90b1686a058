"""The options of `workflowbench execute`: reading them, and keeping them for a resume."""

import contextlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from workflowbench.command_lines import command_line
from workflowbench.documents import validate
from workflowbench.errors import WorkflowBenchError
from workflowbench.executor.definition.values import is_json
from workflowbench.executor.redacting import redact, secrets_in
from workflowbench.executor.runtime.faults import Faults
from workflowbench.executor.toolset.mcp_http import McpEndpoint, is_url
from workflowbench.runs.manifest import MANIFEST_FILE, read_manifest

DEFAULT_CONCURRENCY = 64

# The options that take NAME=VALUE. A resume keeps each name that is not passed again.
_BY_NAME = ("given", "set", "pick", "choose")


class ExecuteSettings(BaseModel):
    """The command's options. `withheld` names those that are not stored, as they hold a secret."""

    tools: list[str] = []
    given: dict[str, Any] = {}
    set: dict[str, Any] = {}
    pick: dict[str, Any] = {}
    choose: dict[str, Any] = {}
    agent: str = ""
    inject: list[str] = []
    seed: int = 0
    concurrency: int = DEFAULT_CONCURRENCY
    interactive: bool = False
    withheld: list[str] = []

    def stored(self) -> dict[str, Any]:
        """Return what the manifest keeps."""
        stored: dict[str, Any] = self.model_dump() | {"withheld": []}
        for key in _BY_NAME:
            for name, value in getattr(self, key).items():
                if _is_secret(name, value):
                    del stored[key][name]
                    stored["withheld"].append(f"--{key} {name}")
        if any(map(_holds_secret, self.tools)):
            stored |= {"tools": [], "withheld": [*stored["withheld"], "--tools"]}
        return stored


def settings_for(passed: Mapping[str, Any], resumed: Path | None) -> tuple[ExecuteSettings, str]:
    """Lay the options that were passed over those of the run that is resumed.

    Args:
        passed: Each option's value, or None if it was left out.
        resumed: The folder of the run that is resumed, if one is.

    Returns:
        The settings, and those that only the earlier run gave, as options.
    """
    earlier = ExecuteSettings()
    if resumed and (resumed / MANIFEST_FILE).exists():
        stored = read_manifest(resumed, "execution").execution_details.get("settings", {})
        earlier = validate(ExecuteSettings, stored, str(resumed / MANIFEST_FILE))
    changes = {key: value for key, value in passed.items() if value is not None}
    named = {key: _still_wanted(key, getattr(earlier, key), changes) for key in _BY_NAME}
    kept = [f"--{key} {name}" for key in _BY_NAME for name in named[key]]
    changes |= {key: named[key] | changes.get(key, {}) for key in _BY_NAME}
    settings = earlier.model_copy(update=changes)
    known = [f"--{key} {name}" for key in _BY_NAME for name in changes[key]]
    known += ["--tools"] * bool(settings.tools)
    if lacking := [option for option in earlier.withheld if option not in known]:
        raise WorkflowBenchError(
            f"pass {' and '.join(lacking)} again: what may hold a password or token is not stored"
        )
    if not settings.tools:
        raise WorkflowBenchError("name the workflow's tools with --tools")
    for key, value in earlier.model_dump(exclude_defaults=True, exclude={"withheld"}).items():
        if key not in changes:
            values = value if isinstance(value, list) else [value]
            kept += [f"--{key}" + f" {command_line(v)}" * (v is not True) for v in values]
    return settings, " ".join(kept)


def _still_wanted(key: str, earlier: dict[str, Any], passed: Mapping[str, Any]) -> dict[str, Any]:
    """A new choice replaces all those of its artifact; --set and --pick replace each other."""
    rivals = ("set", "pick") if key in ("set", "pick") else (key,)
    new = {name for rival in rivals for name in passed.get(rival, {})}
    if key == "choose":
        new |= {old for old in earlier for name in new if _artifact(old) == _artifact(name)}
    return {name: value for name, value in earlier.items() if name not in new}


def _artifact(choice: str) -> str:
    return choice.partition(".")[0]


def _is_secret(name: str, value: Any) -> bool:
    text = json.dumps(value, ensure_ascii=False)
    return bool(secrets_in({name: value})) or redact(text) != text


def _holds_secret(spec: str) -> bool:
    server = spec.removeprefix("mcp:")
    return _is_secret("", spec) or (
        is_url(server) and bool(McpEndpoint.parse(server).written_secrets())
    )


def named_values(option: str, pairs: Iterable[str], optional: bool = False) -> dict[str, Any]:
    """NAME=VALUE pairs. A value is JSON if it reads as JSON, and else text."""
    values: dict[str, Any] = {}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        if not (equals or optional):
            raise WorkflowBenchError(f"{option} takes NAME=VALUE, got {redact(pair)!r}")
        if name in values:
            raise WorkflowBenchError(f"{option} names {name!r} twice")
        values[name] = text if equals else ...
        with contextlib.suppress(ValueError, RecursionError):
            values[name] = parsed if is_json(parsed := json.loads(text)) else text
    return values


def faults_from(options: Iterable[str], seed: int) -> Faults:
    pairs = [pair.strip() for option in options for pair in option.split(",")]
    rates = named_values("--inject", (pair for pair in pairs if pair != "none"))
    for key, rate in rates.items():
        if isinstance(rate, str):  # .3 is a number, though not in JSON
            with contextlib.suppress(ValueError):
                rates[key] = float(rate)
    return Faults(rates, seed)
