"""Which system calls a child can make. Any call not listed fails with "Operation not permitted"."""

import ctypes
import errno
import json
import os
import platform
import socket
import struct
import sys
from pathlib import Path

from workflowbench.sandbox import libc

MACHINES = ("x86_64", "aarch64")
AUDIT_ARCHITECTURES = (0xC000003E, 0xC00000B7)


# Each call's number on each of the machines, or None. Guarded ones need certain arguments.
_CALLS = json.loads(Path(__file__).with_name("system_calls.json").read_bytes())
ALLOWED: dict[str, list[int | None]] = _CALLS["allowed"]
GUARDED: dict[str, list[int | None]] = _CALLS["guarded"]


_PR_GET_SECCOMP, _PR_SET_SECCOMP, _FILTER_MODE = 21, 22, 2
_LOAD, _AND, _JUMP_IF_EQUAL, _JUMP_IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_NUMBER_AT, _ARCHITECTURE_AT, _ARGUMENTS_AT = 0, 4, 16

Instruction = tuple[int, int, int, int]  # code, steps to skip if true and if false, operand

_ALLOW = (_RETURN, 0, 0, 0x7FFF0000)
_DENY = (_RETURN, 0, 0, 0x00050000 | errno.EPERM)
_KILL = (_RETURN, 0, 0, 0x80000000)

# Duplicating a descriptor and setting its flags; not F_SETOWN, which signals other processes.
_FCNTL_COMMANDS = (0, 1, 2, 3, 4, 1030)
_IOCTL_COMMANDS = (0x5421, 0x5450, 0x5451)  # FIONBIO, FIONCLEX, FIOCLEX


class CallFilter:
    """Assembled once in the warm process. Raises OSError where it could not be installed."""

    def __init__(self) -> None:
        if platform.machine() not in MACHINES or sys.maxsize < 2**32:
            raise OSError(errno.ENOSYS, f"no system call table for {platform.machine()}")
        libc.call("prctl", _PR_GET_SECCOMP, 0, 0, 0, 0)
        program = assemble(MACHINES.index(platform.machine()))
        code = b"".join(struct.pack("=HBBI", *instruction) for instruction in program)
        self._code = ctypes.create_string_buffer(code)
        self._header = struct.pack("HP", len(program), ctypes.addressof(self._code))

    def confine(self) -> None:
        libc.call("prctl", _PR_SET_SECCOMP, _FILTER_MODE, self._header, 0, 0)


def assemble(machine: int) -> list[Instruction]:
    guards = {
        "open": _no_truncating_read(1),
        "openat": _no_truncating_read(2),
        "fcntl": _argument_among(1, _FCNTL_COMMANDS),
        "ioctl": _argument_among(1, _IOCTL_COMMANDS),
        # asyncio wakes itself through a pair. A datagram pair could send to named sockets.
        "socketpair": [
            *_require(_argument(0), socket.AF_UNIX),
            *_require(_argument(1), socket.SOCK_STREAM, mask=0xF),
            _ALLOW,
        ],
        # Limits can be read but not set: the pointer to new ones must be null.
        "prlimit64": [*_require(_argument(2), 0), *_require(_argument(2) + 4, 0), _ALLOW],
    }
    verdicts = {
        number: guards.get(name, [_ALLOW])
        for name, numbers in (ALLOWED | GUARDED).items()
        if (number := numbers[machine]) is not None
    }
    # The kernel compiles the filter for every child, so neighbours with one verdict are merged.
    spans: list[tuple[int, list[Instruction]]] = []
    for number in range(max(verdicts) + 2):
        verdict = verdicts.get(number, [_DENY])
        if not spans or spans[-1][1] != verdict:
            spans.append((number, verdict))
    return [
        (_LOAD, 0, 0, _ARCHITECTURE_AT),
        (_JUMP_IF_EQUAL, 1, 0, AUDIT_ARCHITECTURES[machine]),
        _KILL,
        (_LOAD, 0, 0, _NUMBER_AT),
        *_search(spans),
    ]


def _search(spans: list[tuple[int, list[Instruction]]]) -> list[Instruction]:
    """A binary search for the span, given by its first number, that holds the call."""
    if len(spans) == 1:
        return spans[0][1]
    middle = len(spans) // 2
    below = _search(spans[:middle])
    return [(_JUMP_IF_AT_LEAST, len(below), 0, spans[middle][0]), *below, *_search(spans[middle:])]


def _argument(index: int) -> int:
    return _ARGUMENTS_AT + 8 * index


def _require(offset: int, value: int, mask: int = 0xFFFFFFFF) -> list[Instruction]:
    return [(_LOAD, 0, 0, offset), (_AND, 0, 0, mask), (_JUMP_IF_EQUAL, 1, 0, value), _DENY]


def _argument_among(index: int, values: tuple[int, ...]) -> list[Instruction]:
    tests = [(_JUMP_IF_EQUAL, len(values) - at, 0, value) for at, value in enumerate(values)]
    return [(_LOAD, 0, 0, _argument(index)), *tests, _DENY, _ALLOW]


def _no_truncating_read(index: int) -> list[Instruction]:
    """Before its third version, Landlock lets O_TRUNC empty a file that is only readable."""
    return [
        (_LOAD, 0, 0, _argument(index)),
        (_AND, 0, 0, os.O_TRUNC | os.O_ACCMODE),
        (_JUMP_IF_EQUAL, 1, 0, os.O_TRUNC | os.O_RDONLY),
        (_JUMP_IF_EQUAL, 0, 1, os.O_TRUNC | os.O_ACCMODE),
        _DENY,
        _ALLOW,
    ]
