"""What an import has done so far."""

from collections.abc import Callable

from reviewstate.core.records import Session
from reviewstate.store.db.transaction import Transaction


class ImportProgress:
    """The counts of an import.

    `on_problem` hears of each damaged record, `on_progress` of each stored batch, and
    `on_empty` of each sound file that gave nothing.
    """

    def __init__(
        self,
        on_problem: Callable[[str], None],
        on_progress: Callable[["ImportProgress"], None],
        on_empty: Callable[[str], None] = lambda _: None,
    ) -> None:
        self.added = self.skipped = self.sessions = 0
        self._on_problem, self._on_progress = on_problem, on_progress
        self._on_empty = on_empty

    def add(self, count: int) -> None:
        """Count the new records of a stored batch."""
        self.added += count
        self._on_progress(self)

    def skip(self, path: str, line: int | None, problem: object) -> None:
        """Count and report a damaged record."""
        self.skipped += 1
        place = f"{path}:{line}" if line else path
        self._on_problem(f"{place}: {problem}")

    def pass_over(self, path: str, reason: object) -> None:
        """Say why a file that is not damaged gave nothing."""
        self._on_empty(f"{path}: {reason}")

    def admit(self, tx: Transaction, session: Session) -> bool:
        """Add the session unless it is there. False if the person has deleted or purged it."""
        if is_removed(tx, session.id):
            return False
        if tx.sessions.find(session.id) is None:
            tx.sessions.add(session)
            tx.sessions.mark_imported(session.id)
            self.sessions += 1
        return True


def is_removed(tx: Transaction, session_id: str) -> bool:
    """Tell whether the person has deleted or purged a session, which no import may undo."""
    if tx.sessions.purged_at(session_id) is not None:
        return True
    session = tx.sessions.find(session_id)
    return session is not None and session.state == "deleted"
