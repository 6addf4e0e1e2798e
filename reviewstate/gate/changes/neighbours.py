"""Files that only another session in the same checkout edited, going by the tool calls."""

import os
import re
from collections.abc import Iterator
from itertools import islice

from reviewstate.capture.transcript import catch_up_with
from reviewstate.core.config.merged import Config
from reviewstate.core.files.snapshot import ABSENT, Snapshot
from reviewstate.core.records import TOOL_CALL, TOOL_RESULT, Presence
from reviewstate.core.review.state import Action, GateState, Reason
from reviewstate.core.text.jsontext import Object, as_text
from reviewstate.hosts import shell_tools
from reviewstate.store.db.database import Store
from reviewstate.store.db.transaction import Transaction
from reviewstate.system.tree import Directory

_RECENT_EVENTS = 4000
_RECENT_REVIEWS = 50
_SHELLS = tuple(shell_tools())


def catch_up_with_neighbours(
    store: Store, config: Config, session: str, root: str
) -> list[Presence]:
    """Store the latest tool calls of the other sessions running here, and list those sessions."""
    with store.read() as tx:
        running = [
            p for other in tx.gates.neighbours(session, root) if (p := tx.presence.running(other))
        ]
    for neighbour in running:
        catch_up_with(store, config, neighbour)
    return running


def edited_by_others(store: Store, config: Config, state: GateState, present: Snapshot) -> set[str]:
    """Return the paths that only other sessions have edited since the baseline."""
    neighbours = catch_up_with_neighbours(store, config, state.session, state.root)
    if not neighbours:
        return set()
    with store.read() as tx:
        theirs = {path for other in neighbours for path in _answers_for(tx, state, other, present)}
        calls = list(_calls(tx, state.session, state.baseline.chat_mark))
        cwd = tx.sessions.show(state.session).cwd
    mine = {path for event, _ in calls for path in _edited(event, cwd, state.root)}
    # A shell command that names a file may have written it.
    commands = "\n".join(text for event, text in calls if event.get("name") in _SHELLS)
    named = set(re.split(r"""[\s/"'=<>|;&(),]+""", commands))
    return {path for path in theirs - mine if not named.issuperset(os.path.basename(path).split())}


def has_edited_in(store: Store, state: GateState, root: str) -> bool:
    """Whether this turn's editing tools wrote below `root`."""
    with store.read() as tx:
        events = [event for _, event, _ in tx.chat.events(state.session, state.turn_sequence)]
    return any(
        not path.startswith("../") for event in events for path in _edited(event, root, root)
    )


def _answers_for(tx: Transaction, state: GateState, other: Presence, present: Snapshot) -> set[str]:
    def edited_since(mark: int) -> set[str]:
        calls = _calls(tx, other.id, mark)
        return {path for event, _ in calls for path in _edited(event, other.cwd, state.root)}

    edited, theirs = edited_since(state.baseline.chat_mark), tx.gates.get(other.id)
    if not (edited and theirs and theirs.baseline.snapshot):
        return edited
    # Once that session has finished with a file, any later edit is not its work.
    uncommitted = edited.intersection(present.files)
    reviews = tx.gates.reviews(other.id, _RECENT_REVIEWS)
    if theirs.clean_at and reviews and reviews[0].reason != Reason.UNCHANGED:
        left = tx.snapshots.load(theirs.baseline.snapshot).files
        return edited - {
            p for p in uncommitted if left.get(p, ABSENT).digest != present.files[p].digest
        }
    # A later turn's baseline has taken in everyone's edits, so only times can tell.
    allowed = (review for review in reviews if review.action == Action.ALLOW)
    until = next((review.at for review in allowed if review.reason != Reason.UNCHANGED), 0)
    on_disk = Directory(state.root)
    found = {
        path: on_disk.lstat(path) for path in uncommitted - edited_since(theirs.baseline.chat_mark)
    }
    return edited - {p for p, now in found.items() if now and now.st_ctime_ns // 10**6 > until}


def _calls(tx: Transaction, session_id: str, mark: int) -> Iterator[tuple[Object, str]]:
    """The calls that have run, or may have, since `mark`."""
    results: dict[str, bool] = {}
    for position, event, text in islice(tx.chat.events(session_id), _RECENT_EVENTS):
        call = as_text(event.get("id"))
        if event.get("type") == TOOL_RESULT:
            results[call] = position > mark and not event.get("error")
        elif event.get("type") == TOOL_CALL:
            ran = results.get(call, position > mark)
            if ran or (position > mark and "files" not in event):
                yield event, text


def _edited(event: Object, cwd: str | None, root: str) -> list[str]:
    names = event.get("files")
    if not isinstance(names, list):
        return []
    return [
        os.path.relpath(os.path.realpath(os.path.join(cwd or root, name)), root)
        for name in names
        if isinstance(name, str)
    ]
