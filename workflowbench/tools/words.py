"""Names as words: ``getUserByID`` and ``get_user-by.id`` are both "get user by id"."""

import re

_CASE_CHANGE = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_SEPARATORS = re.compile(r"[\s_\-./:{}\[\]()&,]+")


def in_words(name: str) -> str:
    """Split an identifier at its separators and changes of case."""
    return _SEPARATORS.sub(" ", _CASE_CHANGE.sub(" ", name)).strip().lower() or name
