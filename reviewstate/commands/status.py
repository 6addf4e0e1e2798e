"""What is going on: the overview, and the running sessions."""

from reviewstate.commands.context import Context
from reviewstate.core.times import parse_moment
from reviewstate.history.at_work import at_work
from reviewstate.history.status import Status, gather_status
from reviewstate.mail.who import RunningSession
from reviewstate.system import clock


def status(context: Context, since: str = "24h") -> Status:
    """Return who is running, what was done since a time, and what needs the person."""
    start = parse_moment(since, clock.now())
    with context.open_store() as store:
        return gather_status(store, context.config(), start)


def who(context: Context) -> list[RunningSession]:
    """List the running sessions."""
    with context.open_store() as store:
        return at_work(store, context.config())
