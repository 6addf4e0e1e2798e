"""What each running session is working on."""

import os

from reviewstate.capture.transcript import unstored_entries
from reviewstate.core.config.merged import Config
from reviewstate.core.records import Entry
from reviewstate.core.text.strings import one_line
from reviewstate.core.turns.records import ON_DISK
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
        title = tx.sessions.show(session.id).title
        presence = tx.presence.get(session.id)
        files = {edit.path for edit in tx.turns.edits(session.id) if edit.place == ON_DISK}
        entries = [entry for _, entry in tx.chat.since(session.id, turn.sequence)] if turn else []
    if presence and presence.state == "busy":  # the present turn is not in the record yet
        entries += unstored_entries(store, config, presence)
        edited = (os.path.join(session.cwd or root, name) for name in _edited(entries))
        files.update(os.path.relpath(os.path.realpath(path), root) for path in edited)
    return session._replace(
        task=one_line(turn.prompt if turn and turn.prompt and not turn.undoes else title),
        branch=paths.branch_of(root) or (turn and turn.branch),
        files=tuple(sorted(files)),
    )


def _edited(entries: list[Entry]) -> list[str]:
    lists = [(entry.event or {}).get("files") for entry in entries]
    return [name for names in lists if isinstance(names, list) for name in map(str, names)]
