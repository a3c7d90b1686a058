"""Importing this hides from WorkflowBench's own modules what Windows lacks.

Libraries still see the real system, since they would go on to call Windows itself.
"""

import builtins
import re
import sys
import types

_MODULES = {"fcntl", "grp", "posix", "pty", "pwd", "readline", "resource", "termios", "tty"}
_NAMES = {
    "os": r"fork.*|register_at_fork|killpg|[gs]et(e?[ug]id|pgid|pgrp|sid)|wait[34]?|W[A-Z]+|nice"
    r"|sched_.*|sysconf|uname|getloadavg|mkfifo|f?chown|fchmod|pread|pwrite|fdatasync"
    r"|[gs]et_blocking|O_(CLOEXEC|DIRECTORY|NOFOLLOW|NONBLOCK|PATH|ACCMODE)",
    "select": r"e?poll|E?POLL.*",
    "signal": r"SIG(?!(ABRT|FPE|ILL|INT|SEGV|TERM|_DFL|_IGN)$).*"
    r"|alarm|[gs]etitimer|pause|pthread_.*",
    "socket": r"AF_UNIX|MSG_DONTWAIT|(send|recv)_fds",
    "sys": r"abiflags",
}
_real_import = builtins.__import__


class _Reduced(types.ModuleType):
    def __getattr__(self, name):
        if re.fullmatch(_NAMES[self.__name__], name):
            raise AttributeError(f"Windows has no {self.__name__}.{name}")
        own = {"sys.platform": "win32", "os.name": "nt"}.get(f"{self.__name__}.{name}")
        return own or getattr(sys.modules[self.__name__], name)


def _import(name, globals=None, locals=None, fromlist=(), level=0):
    is_ours = (globals or {}).get("__name__", "").partition(".")[0] == "workflowbench"
    if is_ours and name in _MODULES:
        raise ModuleNotFoundError(f"Windows has no {name}", name=name)
    module = _real_import(name, globals, locals, fromlist, level)
    return _Reduced(name) if is_ours and name in _NAMES else module


builtins.__import__ = _import
