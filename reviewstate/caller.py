"""Who is calling: a session, an agent whose session cannot be told, or the person."""

import os
from typing import NamedTuple

from reviewstate.hosts import agent_variables, all_hosts
from reviewstate.hosts.base import REVIEWER_VARIABLE
from reviewstate.model.records import USER
from reviewstate.store.database import Store
from reviewstate.util import process
from reviewstate.util.errors import InputError, RefusedError


class Caller(NamedTuple):
    """Who runs this process. The person has no session, and is no agent."""

    session: str | None
    is_agent: bool


def find_caller(store: Store, prefer_process: bool = False) -> Caller:
    """Tell who runs this process, by its variables or else by its ancestors.

    `prefer_process` is for long-lived children, whose variables go stale at `/clear`.
    """
    chosen = os.environ.get("REVIEWSTATE_SESSION")
    if chosen:
        return Caller(chosen, is_agent=chosen != USER or _in_agent(store))
    return actual_caller(store, prefer_process)


def actual_caller(store: Store, prefer_process: bool = False) -> Caller:
    """Do as `find_caller`, whoever the process says that it is."""
    named = _sessions_in_variables()
    # An agent started by another one inherits its variables.
    unambiguous = len(named) == 1 and not _under_host_without_variable()
    if unambiguous and not prefer_process:
        return Caller(named[0], is_agent=True)
    above = _sessions_above(store)
    if len(above) == 1:
        return Caller(above[0], is_agent=True)
    if named:
        return Caller(named[0], is_agent=True)
    return Caller(None, is_agent=bool(above) or _has_agent_variable())


def own_session(store: Store) -> str:
    """Return the caller's session, for a command that names none."""
    session = find_caller(store).session
    if session is None:
        raise InputError("no session: give --session, or set REVIEWSTATE_SESSION")
    return session


def address_for(store: Store, given: str | None) -> str:
    """Return the mailbox to act as. Only the person is `user`."""
    if given not in (None, USER):
        return given
    caller = find_caller(store)
    address = given or caller.session or USER
    if address == USER and caller.is_agent:
        raise InputError(
            f"an agent cannot act as {USER!r}, which is the person: give your own id with --session"
        )
    return address


def require_person(store: Store, action: str, may_name_session: bool = False) -> None:
    """Refuse an action to agents.

    `may_name_session` is for commands that a person runs with REVIEWSTATE_SESSION exported.
    """
    is_agent = _in_agent(store) if may_name_session else find_caller(store).is_agent
    if is_agent:
        raise RefusedError(f"only the person can {action}, from a terminal outside any agent")


def reset_hops_for_person(store: Store, session: str) -> None:
    """Count the person's entry as a prompt, since a session without hooks has no such event."""
    if _in_agent(store):
        return
    with store.transaction() as tx:
        session_id = tx.sessions.show(session).id
        run = tx.presence.run(session_id)
        tx.presence.save_run(session_id, run._replace(hops=0))


def _in_agent(store: Store) -> bool:
    if _has_agent_variable():
        return True
    return bool(_sessions_above(store))


def _has_agent_variable() -> bool:
    return any(os.environ.get(name) for name in (*agent_variables(), REVIEWER_VARIABLE))


def _sessions_in_variables() -> list[str]:
    # Hosts that share a process come first: theirs are the sessions that ancestors cannot tell.
    hosts = sorted(all_hosts(), key=lambda host: host.shares_process, reverse=True)
    values = [os.environ.get(name) for host in hosts for name in host.session_variables]
    return list(dict.fromkeys(filter(None, values)))


def _under_host_without_variable() -> bool:
    silent = [host for host in all_hosts() if not host.names_session_in_shell]
    return any(name in os.environ for host in silent for name in host.marker_variables)


def _sessions_above(store: Store) -> list[str]:
    """List the sessions of the nearest agent process: one, unless that process is shared."""
    tokens = [ancestor.token for ancestor in process.ancestors()]
    with store.read() as tx:
        for token in tokens:
            found = tx.presence.of_process(token)
            if not found:
                continue
            if found[0].shared:
                return [presence.id for presence in found]
            return [found[0].id]
    return []
