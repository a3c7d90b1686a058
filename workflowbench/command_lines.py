"""Command lines as this system's users write them."""

import shlex
import subprocess
import sys


def split_command(line: str) -> list[str]:
    """Split a command into words. On Windows, a backslash is part of a path and escapes nothing.

    Raises:
        ValueError: A quotation is not closed.
    """
    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if sys.platform == "win32":
        words.escape = ""
    return list(words)


def command_line(*words: object) -> str:
    """Join words, quoted so that they can be pasted into this system's shell."""
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return join([str(word) for word in words])
