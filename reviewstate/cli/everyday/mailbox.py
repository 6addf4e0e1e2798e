"""`reviewstate mail read` and `counts`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

from reviewstate.cli.inputs import either_session
from reviewstate.cli.render import mail as render
from reviewstate.commands import mailbox as commands

if TYPE_CHECKING:
    import typer

    from reviewstate.cli.options import (
        Invocation,
        Json,
        Limit,
        SessionArgument,
        SessionOption,
    )


def read(
    ctx: Invocation,
    id: SessionArgument = None,
    session: SessionOption = None,
    peek: Annotated[bool, typer.Option("--peek", help="Leave it unread.")] = False,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """Print unread mail in the order it was sent."""
    session = either_session(id, session)
    with commands.read(ctx.obj, session, peek=peek, limit=limit) as page:
        render.show_unread(page, as_json)


def counts(
    ctx: Invocation,
    id: SessionArgument = None,
    session: SessionOption = None,
    as_json: Json = False,
) -> None:
    """Count unread mail, read mail, and answers still awaited."""
    session = either_session(id, session)
    render.show_counts(commands.counts(ctx.obj, session), as_json)
