"""What each running session is working on."""

import os

from reviewstate.capture.transcript import unstored_entries
from reviewstate.core.config.merged import Config
from reviewstate.core.text.strings import one_line
from reviewstate.core.turns.records import ON_DISK
from reviewstate.history.changed_files import tool_edits
from reviewstate.mail.who import RunningSession, who
from reviewstate.store.db.database import Store
from reviewstate.system import paths


def at_work(store: Store, config: Config) -> list[RunningSession]:
    """List the running sessions, each with its task, its branch and the files that it changed."""
    return [_with_work(store, config, session) for session in who(store)]


def _with_work(store: Store, config: Config, session: RunningSession) -> RunningSession:
    root = paths.workspace_root(session.cwd or "/")
    with store.read() as tx:
        turn = tx.turns.last(session.id)
        task = tx.sessions.show(session.id).title
        presence = tx.presence.get(session.id)
        files = {edit.path for edit in tx.turns.edits(session.id) if edit.place == ON_DISK}
        entries = []
        if turn:
            entries = tx.overview.edit_events(session.id, turn.sequence)
    if presence and presence.state == "busy":  # the present turn is not in the record yet
        entries += unstored_entries(store, config, presence)
        for edit in tool_edits(entries):
            path = os.path.realpath(os.path.join(session.cwd or root, edit.path))
            files.add(os.path.relpath(path, root))
    branch = paths.branch_of(root)
    if turn:
        branch = branch or turn.branch
        if turn.prompt and not turn.undoes:
            task = turn.prompt
    return session._replace(task=one_line(task), branch=branch, files=tuple(sorted(files)))
