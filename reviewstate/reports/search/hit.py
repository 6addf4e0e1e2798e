"""One result of a search."""

from typing import NamedTuple

from reviewstate.reports.search.query import Snippet
from reviewstate.store.repositories.search import Candidate
from reviewstate.store.transaction import Transaction
from reviewstate.util.jsontext import Object
from reviewstate.util.times import iso


class Hit(NamedTuple):
    """One match: an entry, which has a `sequence`, or an envelope, whose id is `mail`."""

    session: str
    name: str | None
    # Of its session.
    title: str
    sequence: int | None
    mail: str | None
    at: int
    kind: str
    snippet: str
    # The start and end of each match in the snippet.
    highlights: list[list[int]]

    @property
    def place(self) -> tuple[str, int | None, str | None]:
        """What tells this entry or envelope from all others."""
        return self.session, self.sequence, self.mail

    def to_json(self) -> Object:
        """Return the hit as `search` prints it."""
        return {
            "session": self.session,
            "name": self.name,
            "title": self.title,
            "sequence": self.sequence,
            "mail": self.mail,
            "at": iso(self.at),
            "kind": self.kind,
            "snippet": self.snippet,
            "highlights": self.highlights,
        }


def hit_in(tx: Transaction, row: Candidate, snippet: Snippet) -> Hit:
    """Make the hit for a row that matches."""
    session = tx.sessions.find(row.session)
    return Hit(
        session=row.session,
        name=session.name if session else None,
        title=session.title if session else "",
        sequence=row.sequence,
        mail=row.mail,
        at=row.at,
        kind=row.kind,
        snippet=snippet.text,
        highlights=snippet.highlights,
    )


def without_secrets(row: Candidate) -> Candidate:
    """Redact a row, so that a secret is neither shown nor matched."""
    from reviewstate.secrets.scan import redact  # slow to load, and only MCP needs it

    text = redact(row.text)
    if text != row.text:  # its extra words have the pieces of the secret
        return row._replace(text=text, words=None)
    if row.words:
        return row._replace(words=redact(row.words))
    return row
