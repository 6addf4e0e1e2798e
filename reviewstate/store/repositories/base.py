"""What every repository builds on."""

from typing import Any, TypeVar

from reviewstate.store.db.executor import Executor, Row

R = TypeVar("R", bound=tuple[Any, ...])


class Repository:
    """Reads and writes one kind of record. It never commits.

    A repository keeps nothing but its executor, so one that needs another simply makes it.
    """

    def __init__(self, db: Executor) -> None:
        self._db = db


def to_record(kind: type[R], row: Row, /, **decoded: Any) -> R:
    """Build a named tuple from the row's columns of the same names.

    `decoded` gives the fields that are stored in another form, or under another name.
    """
    make: Any = kind
    stored = {name: row[name] for name in make._fields if name not in decoded}
    record: R = make(**stored, **decoded)
    return record


def new_id() -> str:
    """Return a random UUID."""
    import uuid  # which most hooks and commands can do without

    return str(uuid.uuid4())
