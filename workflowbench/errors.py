"""Errors that a user can act on. The command line prints them as one line."""

import difflib
import importlib
import sys
from collections.abc import Iterable, Mapping
from types import ModuleType

from workflowbench.command_lines import command_line

_MOST_CHOICES_SHOWN = 12


class WorkflowBenchError(ValueError):
    """Something that the user gave or asked for cannot be used. The message names the cause."""


def unknown_name(what: str, name: object, choices: Iterable[str]) -> WorkflowBenchError:
    """The error for a name that is not among `choices`, with the nearest valid ones."""
    valid = list(choices)
    if not valid:
        return WorkflowBenchError(f"unknown {what} {name!r}; there are none")
    nearest = difflib.get_close_matches(str(name), valid, n=_MOST_CHOICES_SHOWN, cutoff=0)
    if len(valid) > _MOST_CHOICES_SHOWN:
        return WorkflowBenchError(f"unknown {what} {name!r}; nearest: {', '.join(nearest[:5])}")
    return WorkflowBenchError(f"unknown {what} {name!r}; choose from {', '.join(nearest)}")


def check_choice(what: str, name: object, choices: Iterable[str]) -> None:
    """Raise `unknown_name` unless `name` is one of `choices`."""
    valid = list(choices)
    if name not in valid:
        raise unknown_name(what, name, valid)


def refuse_newer(version: object, readable: int, source: object) -> None:
    if isinstance(version, int) and version > readable:
        raise WorkflowBenchError(
            f"{source} has format version {version}, and this release reads up to {readable}; "
            "upgrade WorkflowBench"
        )


def check_version(document: object, readable: int, source: object) -> int | None:
    """The document's `format_version`, if it states one.

    Call this before validating, or a newer format's keys are taken for mistakes.
    """
    version = document.get("format_version") if isinstance(document, Mapping) else None
    refuse_newer(version, readable, source)
    return version if isinstance(version, int) else None


def import_extra(module: str, extra: str | None) -> ModuleType:
    """Import an optional module, or say how to install it: by our extra, or else by its name."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        # This interpreter's pip finds the installed copy, be it from a checkout, a wheel or git.
        wanted = f'"workflowbench-gym[{extra}]"' if extra else module
        line = f"{command_line(sys.executable)} -m pip install {wanted}"
        raise WorkflowBenchError(f"{error.name} is not installed; run: {line}") from error
