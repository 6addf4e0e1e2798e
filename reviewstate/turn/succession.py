"""One agent, several sessions: after `/clear`, its name and its unread mail go with it."""

from reviewstate.core.records import Envelope, Session
from reviewstate.hosts.events import Agent, Event
from reviewstate.mail.presence import close_session
from reviewstate.store.db.transaction import Transaction


def is_one_agent(agent: Agent) -> bool:
    """Tell whether the sessions of a process come one after the other."""
    return agent.recognised and not agent.shared


def close_cleared(tx: Transaction, agent: Agent, event: Event) -> list[Envelope]:
    """End the session before a `/clear`, in case its own hook could not."""
    replies = []
    for presence in tx.presence.of_process(agent.process):
        if presence.id != event.session:
            replies += close_session(tx, presence.id, "ended")
            tx.presence.set_ended_in(presence.id, agent.process)
    return replies


def inherit_name(tx: Transaction, agent: Agent, heir: Session) -> str | None:
    """Take the name and the unread mail of the agent's last session, if it had one."""
    earlier = tx.sessions.find(tx.presence.take_ended_in(agent.process) or "")
    if earlier is None or not earlier.name or tx.presence.running(earlier.id):
        return None
    tx.sessions.save(earlier._replace(name=tx.sessions.unique_name(f"{earlier.name}-cleared")))
    tx.mail.forward(earlier.id, heir.id)
    return earlier.name
