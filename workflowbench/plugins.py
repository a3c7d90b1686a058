"""Users' own code, named as ``module:attribute``."""

import importlib
import site
import sys
import sysconfig
from pathlib import Path
from typing import Any

from workflowbench.errors import WorkflowBenchError, unknown_name
from workflowbench.storage import mapped_folder

_NOT_THE_USERS = [
    Path(str(folder)).resolve()
    for folder in (
        *(Path(__file__).parent, mapped_folder("agents"), mapped_folder("envs")),
        *(sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()),
    )
]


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


def is_users_file(path: str | Path) -> bool:
    """Whether a file belongs to neither Python, an installed package nor WorkflowBench."""
    path = Path(path).resolve()
    return "site-packages" not in path.parts and not any(map(path.is_relative_to, _NOT_THE_USERS))


def is_users_module(name: str) -> bool:
    """Whether the imported module of this name is the running script, or a file of the user's."""
    file = getattr(sys.modules.get(name), "__file__", None)
    return name == "__main__" or (isinstance(file, str) and is_users_file(file))
