"""Messages between the host and a child: a kind, a length, and JSON or plain bytes."""

import json
import struct
from typing import Any

HEADER = struct.Struct("!cI")

JOB, DATA, REPLY = b"j", b"d", b"a"  # to the child
RESULT, FAILURE, OUT_OF_MEMORY, CALL = b"r", b"f", b"m", b"c"  # to the host

# The warm process reports a child's id, and later its exit code, in this form.
NUMBER = struct.Struct("!i")


def frame(kind: bytes, body: bytes) -> bytes:
    return HEADER.pack(kind, len(body)) + body


def json_frame(kind: bytes, value: Any) -> bytes:
    return frame(kind, json.dumps(value).encode())
