"""Importing an export's turns. A session that went on in two places has two of each number."""

from reviewstate.model.turns import Turn
from reviewstate.store.transaction import Transaction
from reviewstate.util.errors import InputError
from reviewstate.util.jsontext import Object, as_count, as_text
from reviewstate.util.times import MINUTE


class TurnImport:
    """Stores the turns of an export, and their edits and commits, under this store's numbers."""

    def __init__(self) -> None:
        # Each session's turns from before this import, less those that the export has had too.
        self._unmatched: dict[str, list[Turn]] = {}
        # A turn's number here, by its session and its number in the export.
        self._numbers: dict[tuple[str, int | None], int] = {}

    def add_turn(self, tx: Transaction, record: Object) -> bool:
        """Store a turn unless it is here already, and tell whether it was new."""
        session = as_text(record.get("session"))
        exported = as_count(record.get("number"))
        if exported is None:
            raise InputError("not a valid turns record: it has no number")
        stored = self._take_match(tx, session, record)
        if stored:
            self._numbers[session, exported] = stored.number
            return False
        number = _free_number(tx, session, exported)
        if record.get("undoes") is not None:
            record = record | {"undoes": self._number_here(session, record["undoes"])}
        tx.transfer.add(record | {"number": number})
        self._numbers[session, exported] = number
        return True

    def add_to_turn(self, tx: Transaction, record: Object) -> bool:
        """Store an edit or a commit, and tell whether it was new."""
        number = self._number_here(as_text(record.get("session")), record.get("turn"))
        return tx.transfer.add(record | {"turn": number})

    def _number_here(self, session: str, exported: object) -> int:
        number = self._numbers.get((session, as_count(exported)))
        if number is None:
            raise InputError("it refers to a turn that was not imported")
        return number

    def _take_match(self, tx: Transaction, session: str, record: Object) -> Turn | None:
        """Find the stored turn that a record is of. No later record can have the same."""
        if session not in self._unmatched:
            self._unmatched[session] = tx.overview.turns(session)
        began = as_count(record.get("started_at")) or 0
        matches = [turn for turn in self._unmatched[session] if _may_be(turn, record, began)]
        if not matches:
            return None
        nearest = min(matches, key=lambda turn: abs(turn.started_at - began))
        self._unmatched[session].remove(nearest)
        return nearest


def _may_be(turn: Turn, record: Object, began: int) -> bool:
    """Tell whether a record may be of this turn."""
    if bool(turn.undoes) != bool(record.get("undoes")):
        return False
    if bool(turn.is_imported) == bool(record.get("is_imported")):
        return turn.started_at == began
    # A hook and a transcript date the same prompt a little apart.
    return abs(turn.started_at - began) <= MINUTE


def _free_number(tx: Transaction, session: str, wanted: int) -> int:
    """Return the number that a new turn had in the export if that is free, or else the next."""
    last = tx.turns.last(session)
    if last is None or (wanted < last.number and tx.turns.get(session, wanted) is None):
        return wanted
    # Its hooks record into the last turn, which must stay its own.
    if last.ended_at is None and tx.presence.running(session):
        raise InputError(f"session {session} is in a turn: import again once it has stopped")
    return max(wanted, last.number + 1)
