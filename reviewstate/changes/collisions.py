"""Telling two running agents that they have changed the same file in one checkout."""

from collections.abc import Iterator, Sequence

from reviewstate.changes.look import Look
from reviewstate.changes.span import Neighbours
from reviewstate.core.text.strings import MARK, one_line
from reviewstate.core.turns.records import COLLISION, ON_DISK, FileEdit, Mark
from reviewstate.store.db.database import Store
from reviewstate.store.db.transaction import Transaction

_MOST_FILES = 10


def find_collisions(
    store: Store, edits: Sequence[FileEdit], neighbours: Neighbours, others: list[Mark], look: Look
) -> list[tuple[str, str, str]]:
    """Return a note for both sessions of each collision: whose it is, its topic and its text."""
    mine = {edit.path for edit in edits if _is_theirs_to_answer_for(edit)}
    if not mine:
        return []
    notes: list[tuple[str, str, str]] = []
    with store.read() as tx:
        for other in others:
            if not tx.presence.running(other.session):
                continue
            theirs = {*neighbours.calls[other.session], *_still_at_stake(tx, other, look)}
            for path in sorted(mine & theirs)[:_MOST_FILES]:
                notes.append(_note(tx, edits[0].session, other.session, path))
                notes.append(_note(tx, other.session, edits[0].session, path))
    return notes


def _is_theirs_to_answer_for(edit: FileEdit) -> bool:
    return edit.place == ON_DISK and (edit.is_partly_certain or edit.named)


def _still_at_stake(tx: Transaction, other: Mark, look: Look) -> Iterator[str]:
    """The files of a session's latest turn, and its earlier ones that are not committed."""
    latest = tx.turns.last(other.session)
    for edit in tx.turns.edits(other.session):
        if edit.root != other.root or not _is_theirs_to_answer_for(edit):
            continue
        if edit.path in look.snapshot.files or (latest and edit.turn == latest.number):
            yield edit.path


def _note(tx: Transaction, session: str, other: str, path: str) -> tuple[str, str, str]:
    name = one_line(tx.sessions.show(other).name or other)
    text = (
        f"{MARK} {name}, another agent in this checkout, has also changed {one_line(path)}. "
        "Read it again before you edit it, and keep its work."
    )
    return session, f"{COLLISION} {other} {path}", text
