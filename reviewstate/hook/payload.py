"""Reading the event from a stdin that may never be closed."""

import contextlib
import os
import select
import time

from reviewstate.core import limits
from reviewstate.core.errors import InputError
from reviewstate.core.text import jsontext

_WHAT = "the hook's input"
_SECONDS = 1.0
_PAUSE = 0.02


def read_payload() -> jsontext.Object:
    """Read stdin until it ends, pauses after a whole object, or has kept us waiting too long."""
    data = bytearray()
    deadline = time.monotonic() + _SECONDS
    while True:
        # What has arrived is read even after the deadline, which a busy machine can use up.
        left = max(0, deadline - time.monotonic())
        if not _input_comes(within=min(left, _PAUSE)):
            if data.rstrip().endswith(b"}"):
                with contextlib.suppress(InputError):
                    return jsontext.parse_object(bytes(data), _WHAT)
            if not _input_comes(within=left):
                break
        chunk = os.read(0, limits.MIB)
        if not chunk:
            break
        data += chunk
        if len(data) > limits.HOOK_PAYLOAD:
            raise limits.too_large(_WHAT, limits.HOOK_PAYLOAD)
    return jsontext.parse_object(bytes(data), _WHAT)


def _input_comes(within: float) -> bool:
    readable, _, _ = select.select([0], [], [], within)
    return bool(readable)
