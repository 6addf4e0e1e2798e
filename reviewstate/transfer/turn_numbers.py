"""Numbering an export's turns. A session that went on in two places has two of each number."""

from reviewstate.model.turns import Turn
from reviewstate.store.transaction import Transaction
from reviewstate.util.jsontext import Object, as_count, as_text
from reviewstate.util.times import MINUTE


class TurnNumbers:
    """Gives each turn of an export its number in this store, and its edits and commits the same."""

    def __init__(self) -> None:
        # The turns that each session had before this import, by when they began.
        self._stored: dict[str, dict[int | None, int]] = {}
        # By session and number in the export.
        self._numbers: dict[tuple[str, int | None], int] = {}

    def placed(self, tx: Transaction, record: Object) -> Object:
        """Return a turn's record under the number that it has here, or else under a free one."""
        session = as_text(record.get("session"))
        number = as_count(record.get("number"))
        if number is None:  # the store says what is wrong with it
            return record
        self._numbers[session, number] = self._number_for(tx, session, number, record)
        return self._renumbered(self._renumbered(record, "undoes"), "number")

    def in_its_turn(self, record: Object) -> Object:
        """Return the record of an edit or a commit, with the number that its turn has here."""
        return self._renumbered(record, "turn")

    def _renumbered(self, record: Object, column: str) -> Object:
        number = self._numbers.get((as_text(record.get("session")), as_count(record.get(column))))
        if number is None:
            return record
        return record | {column: number}

    def _number_for(self, tx: Transaction, session: str, number: int, record: Object) -> int:
        if session not in self._stored:
            turns = tx.overview.turns(session)
            self._stored[session] = {turn.started_at: turn.number for turn in turns}
        holder = tx.turns.get(session, number)
        if holder and _is_same_turn(holder, record):
            return number
        if stored := self._stored[session].get(as_count(record.get("started_at"))):
            return stored
        last = tx.turns.last(session)
        if holder and last:
            return last.number + 1
        return number


def _is_same_turn(turn: Turn, record: Object) -> bool:
    """Tell whether a record is of this turn. A hook and a transcript date it a little apart."""
    apart = abs(turn.started_at - (as_count(record.get("started_at")) or 0))
    if bool(turn.is_imported) != bool(record.get("is_imported")):
        return apart <= MINUTE
    return apart == 0
