"""JSON Lines, with each record's place in its file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from workflowbench.documents import parse_json
from workflowbench.errors import WorkflowBenchError


def json_lines(text: str, path: Path) -> Iterator[tuple[int, Any]]:
    """The number and the value of each line that is not blank."""
    for number, line in enumerate(text.split("\n"), start=1):
        if line.strip():
            where = f"{path}, line {number}"
            try:
                value = parse_json(line, where)
            except WorkflowBenchError as error:
                message = str(error).replace(f"{where}, line 1:", f"{where}:")
                raise WorkflowBenchError(message) from error
            yield number, value
