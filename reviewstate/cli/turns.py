"""`reviewstate session diff`, `undo` and `brief`, and `reviewstate blame`.

Each imports its own code, which is slow to load, since every `session` command loads this module.
"""

from typing import Annotated

import typer

from reviewstate.cli.exits import ExitCode
from reviewstate.cli.inputs import one_session
from reviewstate.cli.options import Id, IdOption, Invocation, Json
from reviewstate.cli.output import show, show_json

app = typer.Typer()
session_app = typer.Typer()


@session_app.command()
def diff(
    ctx: Invocation,
    id: Id = None,
    session: IdOption = None,
    turn: Annotated[
        int | None, typer.Option(min=1, max=2**31, metavar="N", help="Only this turn, from 1.")
    ] = None,
    stat: Annotated[bool, typer.Option("--stat", help="Only count the lines.")] = False,
    as_json: Json = False,
) -> None:
    """Show a session's own work as a patch."""
    from reviewstate.cli.render.patches import show_patch
    from reviewstate.cli.render.turns import show_stat
    from reviewstate.commands import turns as commands

    changes = commands.diff(ctx.obj, one_session(id, session), turn)
    if stat:
        show_stat(changes, as_json)
    else:
        show_patch(changes, as_json)


@session_app.command()
def undo(
    ctx: Invocation,
    id: Id = None,
    session: IdOption = None,
    turn: Annotated[
        int | None,
        typer.Option(min=1, max=2**31, metavar="N", help="Default: the last that changed a file."),
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Also what may not be the agent's, such as shell edits.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would change.")] = False,
    as_json: Json = False,
) -> None:
    """Take back one turn, and keep all other edits. Exits 1 on a conflict."""
    from reviewstate.cli.render.turns import describe_undo
    from reviewstate.commands import turns as commands

    name = one_session(id, session)
    undone = commands.undo(ctx.obj, name, turn, everything=everything, dry_run=dry_run)
    show(undone, as_json, describe_undo(undone, everything, dry_run))
    if undone.conflicts:
        raise ExitCode(1)


@session_app.command()
def brief(ctx: Invocation, id: Id = None, session: IdOption = None, as_json: Json = False) -> None:
    """Print what another agent needs to take over, as Markdown."""
    from reviewstate.commands import brief as commands

    text = commands.brief(ctx.obj, one_session(id, session))
    show({"brief": text}, as_json, text.rstrip())


@app.command()
def blame(
    ctx: Invocation,
    place: Annotated[str, typer.Argument(metavar="FILE[:LINE]", help="LINE may be a range: 8-12.")],
    as_json: Json = False,
) -> None:
    """Name the session, the turn and the prompt behind each line of a file."""
    from reviewstate.cli.render.turns import show_blame
    from reviewstate.commands import turns as commands

    lines = commands.blame(ctx.obj, place)
    if as_json:
        show_json(lines)
    else:
        show_blame(lines)
