"""The tokens that each session's responses used."""

from collections.abc import Iterable

from reviewstate.core.usage import Tokens, Usage
from reviewstate.store.db import sql
from reviewstate.store.repositories.base import Repository, to_record


class Usages(Repository):
    """A response counts once, for the session that stored it first."""

    def add(self, session_id: str, responses: Iterable[Usage]) -> None:
        """Store responses, or raise the counts of those that are known."""
        for each in responses:
            row = {"id": each.id, "session": session_id, "at": each.at, "model": each.model}
            self._db.change(sql.USAGE_PUT, **row, **each.tokens._asdict())

    def of_session(self, session_id: str) -> Tokens:
        """Total a session's tokens, with those of its subagents."""
        [row] = self._db.rows(sql.USAGE_OF_SESSION, session=session_id)
        return to_record(Tokens, row)
