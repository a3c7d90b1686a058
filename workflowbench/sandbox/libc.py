"""The few Linux calls that Python's standard library lacks."""

import ctypes
import os
import signal
from typing import Any

_PR_SET_PDEATHSIG = 1
_PR_SET_NO_NEW_PRIVS = 38
_CAPABILITY_VERSION_3 = 0x20080522
# Root may need these two to read an installation that another user owns. Landlock overrules them.
_FILE_ACCESS_CAPABILITIES = 0b110

_library = ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: Any) -> int:
    """Call the C library, raising OSError on failure."""
    widened = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
    result: int = getattr(_library, function)(*widened)
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number))
    return result


def drop_privileges() -> None:
    """Give up root's powers, and any way to gain new ones."""
    call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    header = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0)
    held = (ctypes.c_uint32 * 6)()
    call("capget", header, held)
    kept = held[0] & _FILE_ACCESS_CAPABILITIES
    call("capset", header, (ctypes.c_uint32 * 6)(kept, kept))


def die_with_parent() -> None:
    call("prctl", _PR_SET_PDEATHSIG, int(signal.SIGKILL), 0, 0, 0)
