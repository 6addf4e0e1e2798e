"""What the record of turns gives the person: diff, undo and blame."""

import os
import re

from reviewstate.capture.transcript import catch_up_with
from reviewstate.changes import blame as blaming
from reviewstate.changes.diff import session_diff
from reviewstate.changes.recorder import Recorder
from reviewstate.commands.context import Context
from reviewstate.core.errors import InputError
from reviewstate.core.files.patch import FileChange
from reviewstate.gate.open_changes import end_hand_over
from reviewstate.mail.runs import notice_silent_end
from reviewstate.store.db.database import Store
from reviewstate.system import paths
from reviewstate.system.config_files import load_config
from reviewstate.workspace import undo as undoing


def diff(context: Context, session: str | None, turn: int | None) -> list[FileChange]:
    """Return a session's own work, or that of one of its turns."""
    with context.open_store() as store:
        return session_diff(store, context.session_id(store, session), turn)


def undo(
    context: Context, session: str | None, turn: int | None, *, everything: bool, dry_run: bool
) -> undoing.Undone:
    """Take back one turn, unless that conflicts with later edits."""
    with context.open_store() as store:
        undone = undoing.undo(recorder_of(context, store, session), turn, everything, dry_run)
        if undone.undo:
            end_hand_over(store, undone.session)
        return undone


def blame(context: Context, place: str) -> list[blaming.Blamed]:
    """Name the turn behind each line of a file, or of `FILE:LINE` or `FILE:FIRST-LAST`."""
    numbered = re.fullmatch(r"(?s)(.+):(\d{1,9})(?:-(\d{1,9}))?", place)
    if os.path.lexists(place):
        numbered = None
    file = os.path.realpath(paths.absolute(numbered[1] if numbered else place))
    root = paths.workspace_root(os.path.dirname(file))
    if not paths.is_checkout(root):
        raise InputError(f"{file} is not in a git checkout, where turns are recorded")
    with context.open_store() as store:
        lines = blaming.blame(store, root, os.path.relpath(file, root))
    if numbered is None:
        return lines
    first, last = int(numbered[2]), int(numbered[3] or numbered[2])
    if not 1 <= first <= len(lines):
        raise InputError(f"{numbered[1]} has no line {first}: it has {len(lines):,}")
    if last < first:
        raise InputError(f"the lines {first}-{last} end before they begin")
    return lines[first - 1 : last]


def recorder_of(context: Context, store: Store, session: str | None) -> Recorder:
    """Return a session's recorder, after taking in what it has said since its last hook."""
    session_id = context.session_id(store, session)
    with store.read() as tx:
        found = tx.sessions.living(session_id)
        presence = tx.presence.get(session_id)
    root = paths.workspace_root(found.cwd or "/")
    config = load_config(root, context.chosen_config)
    has_transcript = False
    if presence:
        has_transcript = catch_up_with(store, config, presence)
        notice_silent_end(store, config, presence)
    return Recorder(store, config, session_id, root, has_transcript)
