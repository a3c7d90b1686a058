"""Masking secrets, encrypting what is kept on disk, and the audit log, which does both."""

import base64
import functools
import hashlib
import hmac
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from workflowbench.errors import WorkflowBenchError, import_extra, refuse_newer
from workflowbench.llm.settings import Privacy
from workflowbench.runs.lines import append_lines, read_lines

MASK = "[masked]"

# Servers that check no key are given "x" or "EMPTY"; masking those would mangle ordinary text.
_SHORTEST_KEY = 8
_SHORTEST_PASSPHRASE = 16
_USUAL_KEY_VARIABLES = (
    *("OPENAI_API_KEY", "AZURE_OPENAI_API_KEY", "ANTHROPIC_API_KEY"),
    *("GEMINI_API_KEY", "GOOGLE_API_KEY", "HF_TOKEN"),
)
_EMAIL = r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+"
FORMAT_VERSION = 1


class Masker:
    """Hides the keys in the environment and, on request, e-mail addresses and other patterns."""

    def __init__(self, privacy: Privacy | None = None, key_variables: Iterable[str] = ()) -> None:
        privacy = privacy or Privacy()
        names = [*_USUAL_KEY_VARIABLES, *key_variables, privacy.encryption_key_variable or ""]
        keys = {os.environ.get(name, "").strip() for name in names}
        self._keys = sorted((key for key in keys if len(key) >= _SHORTEST_KEY), key=len)[::-1]
        patterns = [_EMAIL] * privacy.mask_emails + privacy.mask_patterns
        self._patterns = [re.compile(pattern) for pattern in patterns]

    def keys(self, text: str) -> str:
        """Mask keys alone: for text that a program still has to act on."""
        for key in self._keys:
            text = text.replace(key, MASK)
        return text

    def __call__(self, value: Any) -> Any:
        """Mask everything, in a text or in all the texts within lists and mappings."""
        if isinstance(value, Mapping):
            return {self(key): self(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self(item) for item in value]
        if not isinstance(value, str):
            return value
        value = self.keys(value)
        for pattern in self._patterns:
            value = pattern.sub(MASK, value)
        return value


class Cipher:
    """Fernet, under a key derived from the passphrase in an environment variable."""

    def __init__(self, variable: str) -> None:
        passphrase = os.environ.get(variable, "")
        if len(passphrase) < _SHORTEST_PASSPHRASE:
            raise WorkflowBenchError(
                f"set {variable} to an encryption key of {_SHORTEST_PASSPHRASE} characters or more"
            )
        self._variable = variable
        self._library = import_extra("cryptography.fernet", "encrypt")
        derived = _derive(passphrase)
        self._fernet = self._library.Fernet(base64.urlsafe_b64encode(derived[:32]))
        self._digest_key = derived[32:]

    def encrypt(self, text: str) -> str:
        return str(self._fernet.encrypt(text.encode()).decode())

    def decrypt(self, token: str) -> str:
        try:
            return str(self._fernet.decrypt(token).decode())
        except self._library.InvalidToken:
            raise WorkflowBenchError(
                f"cannot decrypt: the key in {self._variable} is another, or the data is damaged"
            ) from None

    def digest(self, text: str) -> str:
        """A keyed hash, so that nobody without the key can test whether a prompt was sent."""
        return hmac.new(self._digest_key, text.encode(), "sha256").hexdigest()


@functools.cache
def _derive(passphrase: str) -> bytes:
    return hashlib.scrypt(passphrase.encode(), salt=b"workflowbench-1", n=2**14, r=8, p=1, dklen=64)


@dataclass(frozen=True)
class AuditLog:
    """A line of JSON for each attempt at a call, masked and, if asked, encrypted."""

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
