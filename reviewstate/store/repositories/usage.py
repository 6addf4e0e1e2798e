"""The tokens that each session's responses used."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from reviewstate.model.transcripts import Tokens, Usage
from reviewstate.store import sql
from reviewstate.store.executor import Repository, Row, to_record
from reviewstate.util import limits


class ModelResponse(NamedTuple):
    """What a response used. A subagent's has the session and project that started the subagent."""

    session: str
    at: int
    model: str | None
    tokens: Tokens
    cache_write_1h_tokens: int
    project: str | None = None
    host: str | None = None
    branch: str | None = None


class Usages(Repository):
    """The tokens that models' responses used.

    A response counts once, for the session with the earliest record of it.
    """

    def add(self, session_id: str, responses: Iterable[Usage]) -> None:
        """Store responses, or update the counts of those that are known."""
        for each in responses:
            row = {"id": each.id, "session": session_id, "at": each.at, "model": each.model}
            row["cache_write_1h_tokens"] = each.cache_write_1h_tokens
            statement = sql.USAGE_REPLACE if each.replaces else sql.USAGE_PUT
            self._db.change(statement, **row, **each.tokens._asdict())

    def of_session(self, session_id: str) -> Tokens:
        """Total a session's tokens, with those of its subagents."""
        return to_record(Tokens, self._db.one(sql.USAGE_OF_SESSION, session=session_id))

    def responses(self, session_id: str) -> list[ModelResponse]:
        """List a session's responses, with those of its subagents. They name no project."""
        rows = self._db.rows(sql.USAGE_RESPONSES, session=session_id)
        return [_response(session_id, row) for row in rows]

    def since(self, at: int, until: int = limits.INTEGER) -> Iterator[ModelResponse]:
        """Yield every session's responses from this time on."""
        sessions = {row["id"]: row for row in self._db.rows(sql.SCAN_USAGE_SESSIONS)}
        parents = {session: row["parent"] for session, row in sessions.items()}
        roots = {session: sessions[_root(session, parents)] for session in parents}
        for row in self._db.each(sql.SCAN_USAGE, since=at, until=until):
            root = roots[row["session"]]
            yield _response(root["id"], row, root["project"], root["host"], root["branch"])


def _response(session: str, row: Row, *place: str | None) -> ModelResponse:
    tokens = Tokens._make(row[name] for name in Tokens._fields)
    kept_an_hour = row["cache_write_1h_tokens"]
    return ModelResponse(session, row["at"], row["model"], tokens, kept_an_hour, *place)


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
