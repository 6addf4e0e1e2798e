"""Qwen Code writes its transcript in the background, so a stop may come before the tool calls."""

import os

from reviewstate.hosts.entries import time_of
from reviewstate.hosts.lag import wait_for
from reviewstate.util import files, limits
from reviewstate.util.errors import InputError
from reviewstate.util.jsontext import as_object, as_objects, parse_object
from reviewstate.util.times import SECOND

_PATIENCE_SECONDS = 4.0
# The answer is stamped just before its stop. An older one is an earlier stop's.
_ANSWER_AGE = 2 * SECOND


def wait_for_answer(path: str, stopped_at: int) -> bool:
    """Wait until the transcript has this stop's answer, and tell whether it came in time.

    Rows are written in order, so the turn's tool calls are then there too.
    """
    since = stopped_at - _ANSWER_AGE
    try:
        return wait_for(lambda: _ends_with_answer(path, since), _PATIENCE_SECONDS)
    except (OSError, InputError):
        return False


def _ends_with_answer(path: str, since: int) -> bool:
    with files.open_regular(path) as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - limits.MIB))
        lines = file.read().splitlines()
    for line in reversed(lines):
        try:
            record = parse_object(line, path)
        except InputError:
            continue
        if record.get("type") == "system":
            continue
        if record.get("type") != "assistant" or time_of(record) < since:
            return False
        parts = as_objects(as_object(record.get("message")).get("parts"))
        return not any("functionCall" in part for part in parts)
    return False
