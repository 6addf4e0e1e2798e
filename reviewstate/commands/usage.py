"""What the models have used."""

from typing import NamedTuple

from reviewstate.commands.context import Context
from reviewstate.core.times import parse_moment
from reviewstate.history.usage import Total, totals
from reviewstate.system import clock


class UsageTable(NamedTuple):
    """Totals, and what a person calls the sessions among their keys."""

    by: str
    totals: list[Total]
    names: dict[str, str]


def usage(context: Context, by: str = "day", since: str | None = None) -> UsageTable:
    """Total the tokens by day, session, project or model."""
    start = 0 if since is None else parse_moment(since, clock.now())
    names = {}
    with context.open_store() as store, store.read() as tx:
        found = totals(tx, by, start)
        if by == "session":
            for total in found:
                session = tx.sessions.find(total.key)
                if session is not None:
                    names[total.key] = session.title or session.name or ""
    return UsageTable(by, found, names)
