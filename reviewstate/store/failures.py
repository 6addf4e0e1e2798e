"""The log of hook failures and bugs. It is a plain file, since the database may be the failure."""

import contextlib
import json
import os
import zlib
from typing import NamedTuple

from reviewstate.util import clock, files, jsontext, limits, times
from reviewstate.util.errors import Error, InputError, describe
from reviewstate.util.strings import clean

_KEPT_BYTES = 256 * limits.KIB


class Failure(NamedTuple):
    """One entry of the log."""

    at: int
    during: str
    session: str
    error: str


def log_path(database: str) -> str:
    """Return the path of a database's log."""
    return os.path.realpath(database) + ".log"


def record(database: str, during: str, session: str, error: BaseException) -> None:
    """Append a failure to the log, with the traceback if it is a bug. This never raises."""
    entry = {"at": times.iso(clock.now()), "during": during, "session": session}
    entry["error"] = describe(error)[:2000]
    if not isinstance(error, Error | OSError):
        import traceback  # here for start-up time: only a bug needs it

        entry["traceback"] = "".join(traceback.format_exception(error))[-8000:]
    path = log_path(database)
    with contextlib.suppress(OSError):
        files.make_private_directory(os.path.dirname(path))
        if os.path.exists(path) and os.path.getsize(path) > _KEPT_BYTES:
            os.replace(path, path + ".old")
        flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_NONBLOCK
        with open(os.open(path, flags, 0o600), "wb") as log:
            log.write(json.dumps(entry).encode() + b"\n")


def since(database: str, at: int) -> list[Failure]:
    """List the failures from the time `at` on, passing over damaged lines."""
    try:
        lines = files.read_bytes(log_path(database)).splitlines()
    except (OSError, InputError):
        return []
    found = []
    for line in lines:
        with contextlib.suppress(InputError):
            entry = jsontext.parse_object(line, "the log")
            failure = Failure(
                at=times.parse_time(entry.get("at")) or 0,
                during=jsontext.as_text(entry.get("during")),
                session=jsontext.as_text(entry.get("session")),
                error=jsontext.as_text(entry.get("error")),
            )
            found.append(failure)
    return [failure for failure in found if failure.at >= at]


def note_missed(database: str, session: str) -> None:
    """Leave a marker file that says that a session's hook could not record its turn.

    Unlike an entry of the log, it stays until it is cleared.
    """
    with contextlib.suppress(OSError):
        files.create_private(_missed_path(database, session))


def was_missed(database: str, session: str) -> bool:
    """Tell whether `note_missed` has left its marker for a session."""
    return os.path.exists(_missed_path(database, session))


def clear_missed(database: str, session: str) -> None:
    """Remove a session's marker, once the missed turn has been recorded."""
    files.remove(_missed_path(database, session))


def _missed_path(database: str, session: str) -> str:
    return f"{os.path.realpath(database)}.missed-{zlib.crc32(os.fsencode(clean(session))):x}"
