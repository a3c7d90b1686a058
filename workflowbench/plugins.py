"""Users' own code, named as ``module:attribute``."""

import importlib
import sys
from pathlib import Path
from typing import Any

from workflowbench.errors import WorkflowBenchError, unknown_name


def import_attribute(spec: str) -> Any:
    """Resolve ``module:attribute``, looking in the current folder after the installed packages."""
    module_name, _, attribute = spec.partition(":")
    module_name = module_name.removesuffix(".py")
    if not all(part.isidentifier() for part in [*module_name.split("."), attribute]):
        raise WorkflowBenchError(f"{spec!r} is not of the form module:attribute")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        module = importlib.import_module(module_name)
    except (Exception, SystemExit) as error:
        raise WorkflowBenchError(
            f"cannot import {module_name!r}: {type(error).__name__}: {error}"
        ) from error
    if not hasattr(module, attribute):
        public = [name for name in vars(module) if not name.startswith("_")]
        raise unknown_name(f"attribute of {module_name}", attribute, public)
    return getattr(module, attribute)
