"""Reading the event from a stdin that may never be closed."""

import os
import select
import time

from reviewstate.core import limits
from reviewstate.core.errors import InputError
from reviewstate.core.text import jsontext

_SECONDS = 1.0
_PAUSE = 0.02


def read_payload() -> jsontext.Object:
    data, deadline = bytearray(), time.monotonic() + _SECONDS
    while (left := deadline - time.monotonic()) > 0:
        if not select.select([0], [], [], min(left, _PAUSE))[0]:
            if data.rstrip().endswith(b"}") and (payload := _if_complete(data)) is not None:
                return payload
            select.select([0], [], [], left)
            continue
        chunk = os.read(0, limits.MIB)
        if not chunk:
            break
        data += chunk
        if len(data) > limits.HOOK_PAYLOAD:
            raise limits.too_large("the hook's input", limits.HOOK_PAYLOAD)
    return jsontext.parse_object(bytes(data), "the hook's input")


def _if_complete(data: bytearray) -> jsontext.Object | None:
    try:
        return jsontext.parse_object(bytes(data), "the hook's input")
    except InputError:
        return None
