"""What agents were last seen waiting for."""

from reviewstate.model.attention import Holdup, Need
from reviewstate.store import sql
from reviewstate.store.executor import Repository, Row, to_record


class Holdups(Repository):
    """Prompts, questions, errors and deaths. `attention/agents.py` tells which still stand."""

    def add(self, holdup: Holdup) -> None:
        """Store a holdup, in place of an earlier one of its kind about the same call."""
        self._db.change(sql.HOLDUP_PUT, **holdup._asdict())

    def all(self) -> list[Holdup]:
        """List those of every session."""
        return list(map(_holdup, self._db.rows(sql.SCAN_HOLDUPS)))

    def of_session(self, session_id: str) -> list[Holdup]:
        """List those of one session."""
        return list(map(_holdup, self._db.rows(sql.HOLDUP_OF_SESSION, session=session_id)))

    def remove(self, holdup: Holdup) -> None:
        """Forget a holdup, but not a later one that has taken its place."""
        self._db.change(sql.HOLDUP_REMOVE, **holdup._asdict())

    def clear(self, session_id: str, *kinds: Need) -> None:
        """Forget a session's holdups of these kinds."""
        for holdup in self.of_session(session_id):
            if holdup.kind in kinds:
                self.remove(holdup)


def _holdup(row: Row) -> Holdup:
    return to_record(Holdup, row, kind=Need(row["kind"]))
