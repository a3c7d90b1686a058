"""Running Python where the only network is loopback, and listing the addresses that it tried."""

import fcntl
import os
import re
import shutil
import socket
import struct
import subprocess
import sys

import pytest

# Its own process numbers too, so that nothing it starts can outlive it.
_UNSHARE = ["unshare", "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc"]
_CALLS = "trace=connect,bind,sendto,sendmsg,sendmmsg"
_SET_FLAGS, _UP = 0x8914, 1


def run_isolated(arguments, trace, **options):
    """Run `python ARGUMENTS`. Where strace is installed, its network calls go to `trace`."""
    if not shutil.which("unshare") or subprocess.run([*_UNSHARE, "true"]).returncode:
        pytest.skip("needs unshare, and the right to make a network namespace")
    watch = ["strace", "-f", "-qq", "--seccomp-bpf", "-s0", "-e", _CALLS, "-o", trace]
    command = [*(watch if shutil.which("strace") else []), sys.executable, *arguments]
    isolated = [*_UNSHARE, sys.executable, __file__, *command]
    ended = subprocess.run(isolated, stderr=subprocess.PIPE, errors="replace", **options)
    if ended.returncode:
        pytest.fail(f"exit code {ended.returncode}: {ended.stderr[-8000:]}", pytrace=False)


def addresses_in(trace):
    """Each (call, host, port) of an internet socket."""
    pattern = r'(\w+)\(.*sin6?_port=htons\((\d+)\).*?inet_(?:addr|pton)\([^"]*"([^"]+)"'
    found = re.findall(pattern, trace.read_text())
    return {(call, host.removeprefix("::ffff:"), int(port)) for call, port, host in found}


if __name__ == "__main__":
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    os.execvp(sys.argv[1], sys.argv[1:])
