"""`report`: a session or a period as one self-contained HTML page."""

from reviewstate.caller import find_caller
from reviewstate.context import Context
from reviewstate.reports.output_file import Write, output_file
from reviewstate.util import clock
from reviewstate.util.errors import InputError
from reviewstate.util.times import parse_moment


def report(
    context: Context, session: str | None, path: str, *, stdout: Write, since: str | None = None
) -> None:
    """Write a session, or an overview of the time `since`, as one self-contained HTML page."""
    # These load Jinja, which is slow, and `import` and `export` load this module too.
    from reviewstate.reports.html.overview import write_overview
    from reviewstate.reports.html.session import write_session
    from reviewstate.turns.repository import follow_last

    if since is not None and session is not None:
        raise InputError("--since is for an overview of all sessions: give it or a session")
    with context.open_store() as store, output_file(store, path, stdout) as file:
        if since is not None:
            write_overview(store, context.config(), parse_moment(since, clock.now()), file)
        elif session or context.caller or find_caller(store).session:
            write_session(store, follow_last(context, store, session), file)
        else:
            raise InputError("no session: give --session, or --since 7d for an overview")
