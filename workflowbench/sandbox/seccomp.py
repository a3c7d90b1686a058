"""Which system calls a child can make. Any call not listed fails with "Operation not permitted"."""

import ctypes
import errno
import os
import platform
import socket
import struct
import sys

from workflowbench.sandbox import libc

# The system calls that a child may make, with their numbers on (x86-64, AArch64).
MACHINES = ("x86_64", "aarch64")
AUDIT_ARCHITECTURES = (0xC000003E, 0xC00000B7)

ALLOWED: dict[str, tuple[int, int | None]] = {
    "read": (0, 63),
    "write": (1, 64),
    "readv": (19, 65),
    "writev": (20, 66),
    "pread64": (17, 67),
    "pwrite64": (18, 68),
    "lseek": (8, 62),
    "close": (3, 57),
    "dup": (32, 23),
    "dup2": (33, None),
    "dup3": (292, 24),
    "pipe": (22, None),
    "pipe2": (293, 59),
    "fstat": (5, 80),
    "stat": (4, None),
    "lstat": (6, None),
    "newfstatat": (262, 79),
    "statx": (332, 291),
    "access": (21, None),
    "faccessat": (269, 48),
    "faccessat2": (439, 439),
    "readlink": (89, None),
    "readlinkat": (267, 78),
    "getdents64": (217, 61),
    "getcwd": (79, 17),
    "chdir": (80, 49),
    "ftruncate": (77, 46),
    "fsync": (74, 82),
    "unlink": (87, None),
    "unlinkat": (263, 35),
    "rename": (82, None),
    "renameat": (264, 38),
    "mmap": (9, 222),
    "munmap": (11, 215),
    "mremap": (25, 216),
    "mprotect": (10, 226),
    "madvise": (28, 233),
    "brk": (12, 214),
    "futex": (202, 98),
    "poll": (7, None),
    "ppoll": (271, 73),
    "select": (23, None),
    "pselect6": (270, 72),
    "epoll_create1": (291, 20),
    "epoll_ctl": (233, 21),
    "epoll_wait": (232, None),
    "epoll_pwait": (281, 22),
    "sendto": (44, 206),
    "recvfrom": (45, 207),
    "getsockname": (51, 204),
    "rt_sigaction": (13, 134),
    "rt_sigprocmask": (14, 135),
    "rt_sigreturn": (15, 139),
    "sigaltstack": (131, 132),
    "restart_syscall": (219, 128),
    "alarm": (37, None),
    "setitimer": (38, 103),
    "clock_gettime": (228, 113),
    "clock_getres": (229, 114),
    "clock_nanosleep": (230, 115),
    "nanosleep": (35, 101),
    "gettimeofday": (96, 169),
    "times": (100, 153),
    "getrusage": (98, 165),
    "getrandom": (318, 278),
    "getpid": (39, 172),
    "gettid": (186, 178),
    "getuid": (102, 174),
    "geteuid": (107, 175),
    "getgid": (104, 176),
    "getegid": (108, 177),
    "uname": (63, 160),
    "sysinfo": (99, 179),
    "sched_yield": (24, 124),
    "sched_getaffinity": (204, 123),
    "exit": (60, 93),
    "exit_group": (231, 94),
}

# Allowed only with certain arguments.
GUARDED: dict[str, tuple[int, int | None]] = {
    "open": (2, None),
    "openat": (257, 56),
    "fcntl": (72, 25),
    "ioctl": (16, 29),
    "socketpair": (53, 199),
    "prlimit64": (302, 261),
}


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
