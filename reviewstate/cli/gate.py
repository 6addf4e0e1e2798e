"""`reviewstate check`, `gate` and `config`."""

import json
from typing import Annotated

import typer

from reviewstate.cli.exits import ExitCode
from reviewstate.cli.inputs import either_session
from reviewstate.cli.options import Invocation, Json, SessionArgument, SessionOption
from reviewstate.cli.output import say, show, show_json, table, warn
from reviewstate.cli.render.gate import (
    describe_outcome,
    describe_reviewed,
    describe_switched_off,
    describe_switched_on,
)
from reviewstate.cli.render.turns import describe_none_open, describe_open
from reviewstate.commands import gate as commands
from reviewstate.core.errors import ToolError
from reviewstate.core.review.state import Action
from reviewstate.gate.check import Request

app = typer.Typer()
gate = typer.Typer(help="Set the review gate up, and decide for it.")
config = typer.Typer(help="The settings in force.")
app.add_typer(gate, name="gate")
app.add_typer(config, name="config")


@app.command()
def check(
    ctx: Invocation,
    base: Annotated[
        str | None, typer.Option(metavar="REV", help="Review all since this, not since HEAD.")
    ] = None,
    staged: Annotated[
        bool, typer.Option("--staged", help="Review the index, not the files.")
    ] = False,
    reviewers: Annotated[
        list[str] | None,
        typer.Option(
            "--reviewer",
            metavar="NAME",
            help="Use this in place of the config's, and let it run project code. Repeatable.",
        ),
    ] = None,
    no_cache: Annotated[bool, typer.Option("--no-cache", help="Run everything anew.")] = False,
    as_json: Json = False,
) -> None:
    """Review the current change, for pre-commit and CI. Exits 1 if it is refused."""
    checked = commands.check(ctx.obj, Request(base, staged, not no_cache), reviewers or [])
    if checked.outcome.failed:
        show(checked, as_json, None)
        raise ToolError(checked.outcome.detail)
    show(checked, as_json, describe_outcome(checked.outcome))
    if checked.action == Action.BLOCK:
        raise ExitCode(1)


@gate.command()
def on(
    ctx: Invocation,
    reviewers: Annotated[
        list[str] | None,
        typer.Argument(metavar="[REVIEWER]...", help="Default: the project's own tools."),
    ] = None,
    runs: Annotated[
        list[str] | None,
        typer.Option("--run", metavar="COMMAND", help="A check that must exit 0. Repeatable."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Try the reviewers, and record nothing.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Add reviewers for this project, try each, and let them run its code."""
    switched = commands.turn_on(ctx.obj, reviewers or [], runs or [], dry_run)
    text = describe_switched_on(switched, dry_run=dry_run, has_hooks=commands.has_hooks())
    show(switched, as_json, text)


@gate.command()
def off(
    ctx: Invocation,
    reviewers: Annotated[
        list[str] | None, typer.Argument(metavar="[REVIEWER]...", help="Default: all of them.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Turn the gate off for this project, or take only some reviewers off it."""
    switched = commands.turn_off(ctx.obj, reviewers or [])
    show(switched, as_json, describe_switched_off(switched))


@gate.command("show")
def show_open(
    ctx: Invocation,
    id: SessionArgument = None,
    session: Annotated[str | None, typer.Option(metavar="S", help="Only this session's.")] = None,
    as_json: Json = False,
) -> None:
    """Show the changes here that were rejected or never reviewed, and what you can do."""
    session = either_session(id, session)
    with commands.show(ctx.obj, session) as changes:
        if as_json:
            show_json(changes)
        elif changes:
            say("\n\n".join(map(describe_open, changes)))
        else:
            say(describe_none_open(commands.sessions_with_open_changes(ctx.obj)))


@gate.command()
def review(
    ctx: Invocation,
    id: SessionArgument = None,
    session: Annotated[str | None, typer.Option(metavar="S", help="Only this session's.")] = None,
    as_json: Json = False,
) -> None:
    """Review the open changes here now, and close those that pass. Exits 1 if one stays open."""
    reviewed = commands.review(ctx.obj, either_session(id, session))
    if as_json:
        show_json(reviewed)
    elif reviewed:
        say("\n\n".join(map(describe_reviewed, reviewed)))
    else:
        say(describe_none_open(commands.sessions_with_open_changes(ctx.obj)))
    if not all(each.is_closed for each in reviewed):
        raise ExitCode(1)


@gate.command()
def waive(
    ctx: Invocation,
    id: SessionArgument = None,
    session: SessionOption = None,
    as_json: Json = False,
) -> None:
    """Accept a session's change as it is, without a review."""
    session = either_session(id, session)
    review = commands.waive(ctx.obj, session)
    show(review, as_json, f"Waived the change of session {review.session}")


@config.command("show")
def show_config(ctx: Invocation, as_json: Json = False) -> None:
    """Show each setting and where it came from. Exits 64 if a file has a problem."""
    settings = ctx.obj.config()
    found = {
        key: {"value": value, "source": settings.sources[key]}
        for key, value in settings.values.items()
    }
    if as_json:
        show_json(found)
    else:
        rows = [
            [k, v["source"], json.dumps(v["value"], ensure_ascii=False)] for k, v in found.items()
        ]
        table(["setting", "from", "value"], rows)
    for problem in settings.problems:
        warn(problem)
    if settings.problems:
        raise ExitCode(64)
