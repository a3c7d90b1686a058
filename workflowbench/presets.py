"""Finding a config by the name of a preset, or as a user's file."""

from pathlib import Path
from typing import Any

from workflowbench.documents import read_document
from workflowbench.errors import WorkflowBenchError, unknown_name
from workflowbench.storage import mapped_folder

_CONFIGS = mapped_folder("configs")


def preset_names(folder: str) -> list[str]:
    return sorted(path.stem for path in (_CONFIGS / folder).glob("*.yaml"))


def read_preset(folder: str, what: str, name_or_file: str | Path) -> tuple[Path, dict[str, Any]]:
    """Read the preset of that name in configs/`folder`, or else the file at that path."""
    path = Path(name_or_file)
    if name_or_file in preset_names(folder):
        path = _CONFIGS / folder / f"{name_or_file}.yaml"
    elif not (path.is_file() or path.suffix or len(path.parts) > 1):
        raise unknown_name(what, str(name_or_file), preset_names(folder))
    document = read_document(path)
    if not isinstance(document, dict):
        raise WorkflowBenchError(f"{path}: a {what} is a mapping of keys to values")
    return path, document
