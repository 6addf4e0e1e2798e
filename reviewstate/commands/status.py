"""What is going on: the overview, and the running sessions."""

from reviewstate.commands.context import Context
from reviewstate.history.at_work import at_work
from reviewstate.history.status import Status, gather_status
from reviewstate.mail.presence import RunningSession


def status(context: Context) -> Status:
    """Return who is running, what waits, and what needs the person."""
    with context.open_store() as store:
        return gather_status(store, context.config())


def who(context: Context) -> list[RunningSession]:
    """List the running sessions."""
    with context.open_store() as store:
        return at_work(store, context.config())
