"""Reading our safetensors files, which describe themselves in a JSON document of their metadata."""

from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from workflowbench.documents import parse_json
from workflowbench.errors import WorkflowBenchError


def read_tensors(path: Path, key: str, framework: str) -> tuple[Any, dict[str, Any]]:
    """Return the document under the metadata's `key`, or None, and the tensors ("pt" or "np")."""
    try:
        with safe_open(path, framework) as file:
            text = (file.metadata() or {}).get(key)
            if not text:  # another program's weights may be huge
                return None, {}
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, OSError) as error:
        raise WorkflowBenchError(
            f"{path} is not a whole safetensors file: it is cut short or of another kind ({error})"
        ) from error
    return parse_json(text, str(path)), tensors
