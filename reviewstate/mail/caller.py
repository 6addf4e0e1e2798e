"""Who is calling: a session, an agent whose session cannot be told, or the person."""

import os
from typing import NamedTuple

from reviewstate.core.errors import InputError, RefusedError
from reviewstate.core.records import USER
from reviewstate.hosts.base import AGENT_VARIABLES, REVIEWER_VARIABLE, SESSION_VARIABLES
from reviewstate.store.db.database import Store
from reviewstate.system import process


class Caller(NamedTuple):
    session: str | None
    is_agent: bool


def find_caller(store: Store, prefer_process: bool = False) -> Caller:
    """`prefer_process` is for long-lived children, whose variables go stale at `/clear`."""
    if chosen := os.environ.get("REVIEWSTATE_SESSION"):
        return Caller(chosen, chosen != USER or _in_agent(store))
    named = list(dict.fromkeys(filter(None, map(os.environ.get, SESSION_VARIABLES))))
    # An agent started by another one inherits its variables.
    nested = len(named) > 1 or "GEMINI_CLI" in os.environ
    if named and not (nested or prefer_process):
        return Caller(named[0], True)
    sessions = _sessions_above(store)
    session = sessions[0] if len(sessions) == 1 else next(iter(named), None)
    return Caller(session, bool(sessions) or _has_agent_variable())


def session_for(store: Store, given: str | None) -> str:
    session = given if given is not None else find_caller(store).session
    if session is None:
        raise InputError("no session: give --session, or set REVIEWSTATE_SESSION")
    return session


def address_for(store: Store, given: str | None) -> str:
    """The mailbox to act as. Only the person is `user`."""
    if given is not None and given != USER:
        return given
    caller = find_caller(store)
    address = given or caller.session or USER
    if address == USER and caller.is_agent:
        raise InputError(
            f"an agent cannot act as {USER!r}, which is the person: give your own id with --session"
        )
    return address


def require_person(store: Store, action: str, may_name_session: bool = False) -> None:
    """`may_name_session` is for commands that a person runs with REVIEWSTATE_SESSION exported."""
    if _in_agent(store) if may_name_session else find_caller(store).is_agent:
        raise RefusedError(f"only the person can {action}, from a terminal outside any agent")


def reset_hops_for_person(store: Store, session: str) -> None:
    """A session without hooks has no prompt event; the person's entry stands in for it."""
    if not _in_agent(store):
        with store.transaction() as tx:
            session_id = tx.sessions.show(session).id
            tx.presence.save_run(session_id, tx.presence.run(session_id)._replace(hops=0))


def _in_agent(store: Store) -> bool:
    return _has_agent_variable() or bool(_sessions_above(store))


def _has_agent_variable() -> bool:
    return any(map(os.environ.get, (*AGENT_VARIABLES, REVIEWER_VARIABLE)))


def _sessions_above(store: Store) -> list[str]:
    """The sessions of the nearest agent process: one, unless that process is shared."""
    tokens = [ancestor.token for ancestor in process.ancestors()]
    with store.read() as tx:
        for token in tokens:
            if found := tx.presence.of_process(token):
                return [presence.id for presence in (found if found[0].shared else found[:1])]
    return []
