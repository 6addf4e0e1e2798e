"""`session set`, `get`, `incr` and `unset`: per-session state for users' own hooks."""

from typing import Any, NamedTuple

from reviewstate.context import Context


class Value(NamedTuple):
    """A JSON value. It is wrapped because a stored null is not a missing key."""

    data: Any


def set_value(context: Context, session: str, key: str, value: Any) -> Value:
    """Store a value under a key, and return it as it was stored."""
    with context.open_store() as store:
        session = context.session(store, session)
        with store.transaction() as tx:
            return Value(tx.sessions.set(session, key, value))


def get_value(context: Context, session: str, key: str | None) -> Value | None:
    """Return one value, or with no key an object of them all. None if the key is not set."""
    missing = object()
    with context.open_store() as store:
        session = context.session(store, session)
        with store.read() as tx:
            found = tx.sessions.get(session, key, missing)
    return None if found is missing else Value(found)


def increment(context: Context, session: str, key: str, by: int) -> Value:
    """Add to a counter atomically, and return its new value."""
    with context.open_store() as store:
        session = context.session(store, session)
        with store.transaction() as tx:
            return Value(tx.sessions.incr(session, key, by))


def unset(context: Context, session: str, key: str) -> bool:
    """Remove a key, and return whether it was set."""
    with context.open_store() as store:
        session = context.session(store, session)
        with store.transaction() as tx:
            return tx.sessions.unset(session, key)
