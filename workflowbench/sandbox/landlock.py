"""Which files a child can open. Landlock's layers add up: each can only take away."""

import os
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path

from workflowbench.sandbox import libc

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = _PATH_BENEATH = 1

_WRITE_FILE, _READ_FILE, _READ_DIR = 1 << 1, 1 << 2, 1 << 3
_REMOVE_FILE, _MAKE_FILE, _TRUNCATE = 1 << 5, 1 << 8, 1 << 14
_RIGHTS_IN_VERSION = {1: 13, 2: 14, 3: 15, 4: 15}
_RIGHTS_IN_LATER_VERSIONS = 16

Rule = tuple[int, int]  # an open path, and the rights beneath it


def version() -> int:
    """The kernel's Landlock version. Raises OSError where there is none."""
    return libc.call("syscall", _CREATE_RULESET, None, 0, _ASK_VERSION)


class FileRules:
    """Prepared once in the warm process, so that a child has few calls left to make."""

    def __init__(self, readable: Iterable[Path]) -> None:
        self._readable = list(readable)
        self._all = (1 << _RIGHTS_IN_VERSION.get(version(), _RIGHTS_IN_LATER_VERSIONS)) - 1
        self._rules = [
            (_open(path), _READ_FILE | (_READ_DIR if path.is_dir() else 0))
            for path in self._readable
        ]
        self._rules.append((_open(os.devnull), _READ_FILE | _WRITE_FILE))

    def hide(self, hidden: list[Path], scratch_root: Path) -> None:
        """Stop this process and its forks reading `hidden`, even inside a readable folder.

        It takes a rule for every neighbour of a hidden path, too many to repeat in each child.
        """
        visible = [found for path in self._readable for found in _without(path, hidden)]
        _restrict(_READ_FILE, _reading([*visible, scratch_root, Path(os.devnull)]))

    def confine(self, scratch: str) -> None:
        """Leave this process the readable paths, and plain files in `scratch`."""
        rights = _READ_FILE | _READ_DIR | _WRITE_FILE | _MAKE_FILE | _REMOVE_FILE | _TRUNCATE
        _restrict(self._all, [*self._rules, (_open(scratch), rights & self._all)])


def _without(path: Path, hidden: list[Path]) -> Iterator[Path]:
    if path in hidden:
        return
    if not any(each.is_relative_to(path) for each in hidden):
        yield path
        return
    for entry in path.iterdir():
        if not entry.is_symlink():
            yield from _without(entry, hidden)


def _reading(paths: list[Path]) -> Iterator[Rule]:
    for path in paths:
        descriptor = _open(path)
        yield descriptor, _READ_FILE
        os.close(descriptor)


def _open(path: Path | str) -> int:
    return os.open(path, os.O_PATH | os.O_CLOEXEC)


def _restrict(handled: int, rules: Iterable[Rule]) -> None:
    ruleset = libc.call("syscall", _CREATE_RULESET, struct.pack("=Q", handled), 8, 0)
    for descriptor, rights in rules:
        rule = struct.pack("=Qi", rights, descriptor)
        libc.call("syscall", _ADD_RULE, ruleset, _PATH_BENEATH, rule, 0)
    libc.call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
