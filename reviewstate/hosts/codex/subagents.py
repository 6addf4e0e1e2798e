"""Finding the files of a Codex session's subagents, which lie among all the others."""

import contextlib
import glob
import os

from reviewstate.util import files

_HEAD = 4096
_RECENT_DAYS = 2


def files_of_subagents(transcript: str, session: str) -> list[str]:
    """List the later files that may be its subagents', of its own day and of the latest days."""
    own_day, own_name = os.path.split(transcript)
    family = [session.encode(errors="replace")]
    found = []
    for day in sorted({own_day, *_latest_days(own_day)}):
        for name in sorted(glob.glob("rollout-*.jsonl", root_dir=day)):
            # A name holds the time at which the session began, and then its id.
            if name == own_name or name[:27] < own_name[:27]:
                continue
            path = os.path.join(day, name)
            head = _head(path)
            if b'"subagent"' in head and any(member in head for member in family):
                found.append(path)
                family.append(os.fsencode(name.removesuffix(".jsonl")[-36:]))
    return found


def _latest_days(own_day: str) -> list[str]:
    """Go down `sessions/YYYY/MM/DD`, keeping the last folders at each level."""
    top, *date = own_day.rsplit("/", 3)
    if len(date) != 3 or not all(part.isdigit() for part in date):
        return []
    folders = [top]
    for _ in date:
        below = [path for each in folders for path in glob.glob(f"{glob.escape(each)}/[0-9]*")]
        folders = sorted(below)[-_RECENT_DAYS:]
    return folders


def _head(path: str) -> bytes:
    with contextlib.suppress(OSError), files.open_regular(path) as file:
        return file.readline(_HEAD)
    return b""
