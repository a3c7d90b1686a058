"""Masking secrets in text, and encrypting what the client keeps on disk."""

import base64
import functools
import hashlib
import hmac
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

from workflowbench.errors import WorkflowBenchError, import_extra
from workflowbench.llm.settings import Privacy

MASK = "[masked]"

# Servers that check no key are given "x" or "EMPTY"; masking those would mangle ordinary text.
_SHORTEST_KEY = 8
_SHORTEST_PASSPHRASE = 16
_USUAL_KEY_VARIABLES = ("OPENAI_API_KEY", "AZURE_OPENAI_API_KEY", "HF_TOKEN")
_EMAIL = r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+"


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
