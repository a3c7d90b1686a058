"""The audit log: a line of JSON for each attempt at a call, masked and, if asked, encrypted."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from workflowbench.errors import WorkflowBenchError, refuse_newer
from workflowbench.llm.privacy import Cipher, Masker
from workflowbench.runs.lines import append_lines, read_lines

FORMAT_VERSION = 1


@dataclass(frozen=True)
class AuditLog:
    path: Path
    mask: Masker
    cipher: Cipher | None = None

    def write(self, entry: Mapping[str, Any]) -> None:
        row = {"time": datetime.now(UTC).isoformat(timespec="milliseconds"), **self.mask(entry)}
        if self.cipher:
            row = {"encrypted": self.cipher.encrypt(json.dumps(row))}
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            append_lines(self.path, [{"format_version": FORMAT_VERSION, **row}])
        except OSError as error:
            raise WorkflowBenchError(f"cannot write to {self.path}: {error.strerror}") from error


def read_audit_log(path: Path | str, key_variable: str | None = None) -> Iterator[dict[str, Any]]:
    """Read an audit log.

    Args:
        path: The log's file.
        key_variable: The environment variable that holds the key, if the log is encrypted.

    Yields:
        An entry for each attempt at a call, with its request and its reply or error.
    """
    cipher = Cipher(key_variable) if key_variable else None
    for row in read_lines(Path(path)):
        refuse_newer(row.pop("format_version", None), FORMAT_VERSION, path)
        if "encrypted" not in row:
            yield row
        elif cipher is None:
            raise WorkflowBenchError(f"{path} is encrypted; name the variable that holds its key")
        else:
            yield json.loads(cipher.decrypt(row["encrypted"]))
