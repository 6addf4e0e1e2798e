"""Storing and loading envelopes, with none of the rules for sending them."""

import json
from collections.abc import Sequence

from reviewstate.model.records import SHORTEST_PREFIX, Envelope
from reviewstate.store import sql
from reviewstate.store.executor import Repository, Row, prefix_range, to_record
from reviewstate.store.words import extra_words
from reviewstate.util.errors import InputError
from reviewstate.util.strings import cut, one_line

_QUOTE_BYTES = 600


class Envelopes(Repository):
    """The rows of `mail`, as records."""

    def show(self, id: str) -> Envelope:
        """Return one envelope, by its id or a prefix of 8 or more characters."""
        exact = self.find(id)
        if exact:
            return exact
        rows = self._db.rows(sql.MAIL_PREFIXED, **prefix_range(id))
        if len(id) < SHORTEST_PREFIX or len(rows) != 1:
            raise InputError(f"no single envelope has the id {one_line(id)!r}")
        return _envelope(rows[0])

    def find(self, mail_id: str) -> Envelope | None:
        """Return the envelope with exactly this id, if there is one."""
        row = self._db.row(sql.MAIL_GET, id=mail_id)
        return _envelope(row) if row else None

    def of_session(self, session_id: str) -> list[Envelope]:
        """List all that a session sent or received, in send order."""
        return [_envelope(row) for row in self._db.rows(sql.MAIL_OF_SESSION, recipient=session_id)]

    def unanswered(self, address: str) -> list[Envelope]:
        """List the requests and asks to an address that have no answer, read or not."""
        return [_envelope(row) for row in self._db.rows(sql.MAIL_UNANSWERED, recipient=address)]

    def forward(self, session_id: str, heir: str) -> None:
        """Readdress the unread messages and requests of a session."""
        self._db.change(sql.MAIL_FORWARD, session=session_id, heir=heir)
        self._db.mail_moved = True

    def add(self, mail: Envelope, imported_at: int | None = None) -> bool:
        """Store an envelope, and say whether its id was new."""
        row = mail._asdict() | {
            "recipient": mail.to,
            "sent_at": mail.ts,
            "in_reply_to": json.dumps(mail.in_reply_to),
            "words": extra_words(mail.body),
            "imported_at": imported_at,
        }
        self._db.mail_moved = True
        self._db.to_poke.add(mail.to)
        return bool(self._db.change(sql.MAIL_ADD, **row))


def quote_of(questions: Sequence[Envelope]) -> str:
    """Return the starts of the envelopes that a reply answers, to be shown with it."""
    share = max(80, _QUOTE_BYTES // len(questions))
    starts = [cut(question.body, share, "…") for question in questions]
    return cut("\n".join(starts), 2 * _QUOTE_BYTES, "…")


def _envelope(row: Row) -> Envelope:
    return to_record(
        Envelope,
        row,
        to=row["recipient"],
        ts=row["sent_at"],
        in_reply_to=json.loads(row["in_reply_to"]),
        urgent=bool(row["urgent"]),
    )
