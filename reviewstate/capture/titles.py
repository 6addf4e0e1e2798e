"""Choosing a session's title from those that its transcript offers."""

from reviewstate.core.records import Session
from reviewstate.core.text.strings import one_line
from reviewstate.core.titles import LONGEST_TITLE, Rank, Title
from reviewstate.store.db.transaction import Transaction


def retitled(tx: Transaction, session: Session, offered: list[Title], from_start: bool) -> Session:
    """Return the session with its best title, for the caller to save."""
    if not offered:
        return session
    before = rank = _rank_of(tx, session, from_start)
    for title in offered:
        if title.replaces(rank):
            session = session._replace(title=title.text)
            rank = title.rank
    if rank != before:
        tx.chat.save_title_rank(session.id, rank)
    return session


def _rank_of(tx: Transaction, session: Session, from_start: bool) -> Rank:
    if not session.title:
        return Rank.NONE
    stored = tx.chat.title_rank(session.id)
    if stored is not None:
        return stored
    # Earlier releases stored no rank, and took the first user entry, whatever it held.
    if session.title != one_line(tx.chat.first_prompt(session.id), LONGEST_TITLE):
        return Rank.SET
    if from_start:
        return Rank.NONE
    return Rank.PROMPT
