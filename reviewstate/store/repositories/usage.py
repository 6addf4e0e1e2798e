"""The tokens that each session's responses used."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from reviewstate.model.transcripts import Tokens, Usage
from reviewstate.store import sql
from reviewstate.store.executor import Repository, to_record


class ModelResponse(NamedTuple):
    """What a response used. A subagent's has the session and project that started the subagent."""

    session: str
    project: str | None
    at: int
    model: str | None
    tokens: Tokens


class Usages(Repository):
    """The tokens that models' responses used.

    A response counts once, for the session with the earliest record of it.
    """

    def add(self, session_id: str, responses: Iterable[Usage]) -> None:
        """Store responses, or update the counts of those that are known."""
        for each in responses:
            row = {"id": each.id, "session": session_id, "at": each.at, "model": each.model}
            statement = sql.USAGE_REPLACE if each.replaces else sql.USAGE_PUT
            self._db.change(statement, **row, **each.tokens._asdict())

    def of_session(self, session_id: str) -> Tokens:
        """Total a session's tokens, with those of its subagents."""
        return to_record(Tokens, self._db.one(sql.USAGE_OF_SESSION, session=session_id))

    def responses(self, session_id: str) -> list[ModelResponse]:
        """List a session's responses, with those of its subagents. They name no project."""
        return [
            ModelResponse(session_id, None, row["at"], row["model"], to_record(Tokens, row))
            for row in self._db.rows(sql.USAGE_RESPONSES, session=session_id)
        ]

    def since(self, at: int) -> Iterator[ModelResponse]:
        """Yield every session's responses from this time on."""
        sessions = self._db.rows(sql.SCAN_USAGE_SESSIONS)
        parents = {row["id"]: row["parent"] for row in sessions}
        projects = {row["id"]: row["project"] for row in sessions}
        roots = {session: _root(session, parents) for session in parents}
        for row in self._db.each(sql.SCAN_USAGE, since=at):
            root = roots[row["session"]]
            tokens = Tokens._make(row[name] for name in Tokens._fields)
            yield ModelResponse(root, projects[root], row["at"], row["model"], tokens)


def _root(session: str, parents: Mapping[str, str | None]) -> str:
    """Return the furthest ancestor that is stored, or else the session itself."""
    seen = set()
    while session not in seen:
        seen.add(session)
        parent = parents[session]
        if parent is None or parent not in parents:
            break
        session = parent
    return session
