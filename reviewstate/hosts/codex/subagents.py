"""Finding the files of a Codex session's subagents, which lie among all the others."""

import contextlib
import glob
import os

from reviewstate.util import files

_HEAD = 4096
_RECENT_DAYS = 2
# A file's name is `rollout-TIME-ID.jsonl`, where TIME is when the session began.
_END_OF_TIME = len("rollout-2026-01-01T00-00-00")
_ID_LENGTH = 36


def files_of_subagents(transcript: str, session: str) -> list[str]:
    """List the files that may belong to a session's subagents, or to theirs in turn.

    Only the folders of the session's own day and of the latest days are searched.
    """
    own_day, own_name = os.path.split(transcript)
    family = [session.encode(errors="replace")]
    found = []
    for day in sorted({own_day, *_latest_days(own_day)}):
        for name in sorted(glob.glob("rollout-*.jsonl", root_dir=day)):
            began_earlier = name[:_END_OF_TIME] < own_name[:_END_OF_TIME]
            if name == own_name or began_earlier:
                continue
            path = os.path.join(day, name)
            head = _head(path)
            if b'"subagent"' in head and any(member in head for member in family):
                found.append(path)
                family.append(os.fsencode(name.removesuffix(".jsonl")[-_ID_LENGTH:]))
    return found


def _latest_days(own_day: str) -> list[str]:
    """Return the newest folders of the form `sessions/YYYY/MM/DD`."""
    top, *date = own_day.rsplit("/", 3)
    if len(date) != 3 or not all(part.isdigit() for part in date):
        return []
    folders = [top]
    for _ in date:
        below = []
        for folder in folders:
            below += glob.glob(f"{glob.escape(folder)}/[0-9]*")
        folders = sorted(below)[-_RECENT_DAYS:]
    return folders


def _head(path: str) -> bytes:
    with contextlib.suppress(OSError), files.open_regular(path) as file:
        return file.readline(_HEAD)
    return b""
