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
    """Tell who runs this process: the session in REVIEWSTATE_SESSION, else `actual_caller`."""
    chosen = os.environ.get("REVIEWSTATE_SESSION")
    if chosen:
        is_agent = chosen != USER or _in_agent(store)
        return Caller(chosen, is_agent)
    return actual_caller(store, prefer_process)


def actual_caller(store: Store, prefer_process: bool = False) -> Caller:
    """Tell who runs this process by its host's variables, or else by its ancestor processes.

    REVIEWSTATE_SESSION, which anyone can set, is ignored. `prefer_process` is for long-lived
    children, whose variables go stale at `/clear`.
    """
    named = _sessions_in_variables()
    # An agent started by another one inherits its variables.
    unambiguous = len(named) == 1 and not _under_host_without_variable()
    if unambiguous and not prefer_process:
        return Caller(named[0], is_agent=True)
    of_ancestors = _sessions_of_ancestors(store)
    if len(of_ancestors) == 1:
        return Caller(of_ancestors[0], is_agent=True)
    if named:
        return Caller(named[0], is_agent=True)
    return Caller(None, is_agent=bool(of_ancestors) or _has_agent_variable())


def own_session(store: Store) -> str:
    """Return the caller's session, for a command that names none."""
    session = find_caller(store).session
    if session is None:
        raise InputError("no session: give --session, or set REVIEWSTATE_SESSION")
    return session


def address_for(store: Store, given: str | None) -> str:
    """Return the mailbox to act as. Only the person is `user`."""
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
    """Refuse an action to agents.

    `may_name_session` is for commands that a person runs with REVIEWSTATE_SESSION exported.
    """
    is_agent = _in_agent(store) if may_name_session else find_caller(store).is_agent
    if is_agent:
        raise RefusedError(f"only the person can {action}, from a terminal outside any agent")


def reset_hops_for_person(store: Store, session: str) -> None:
    """Restart a session's count of mail hops, if the caller is the person.

    A prompt does that through its hook, but a session without hooks has only `chat append`.
    """
    if _in_agent(store):
        return
    with store.transaction() as tx:
        session_id = tx.sessions.show(session).id
        run = tx.presence.run(session_id)
        tx.presence.save_run(session_id, run._replace(hops=0))


def _in_agent(store: Store) -> bool:
    if _has_agent_variable():
        return True
    return bool(_sessions_of_ancestors(store))


def _has_agent_variable() -> bool:
    return any(os.environ.get(name) for name in (*agent_variables(), REVIEWER_VARIABLE))


def _sessions_in_variables() -> list[str]:
    """List the distinct sessions that the hosts' environment variables name."""
    # Hosts that run several sessions in one process come first, since only a variable can
    # tell which of those is calling.
    hosts = sorted(all_hosts(), key=lambda host: host.shares_process, reverse=True)
    sessions = []
    for host in hosts:
        for variable in host.session_variables:
            session = os.environ.get(variable)
            if session and session not in sessions:
                sessions.append(session)
    return sessions


def _under_host_without_variable() -> bool:
    """Tell whether this process runs under a host that does not name its session to a shell."""
    for host in all_hosts():
        if host.names_session_in_shell:
            continue
        if any(variable in os.environ for variable in host.marker_variables):
            return True
    return False


def _sessions_of_ancestors(store: Store) -> list[str]:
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
