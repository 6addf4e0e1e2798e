"""`reviewstate prune`, `doctor` and `db`."""

from typing import Annotated

import typer

from reviewstate.admin import database
from reviewstate.admin.doctor import doctor
from reviewstate.admin.doctor_store import Diagnosis
from reviewstate.admin.prune import prune
from reviewstate.cli.options import Invocation, Json
from reviewstate.cli.output import ExitCode, UsageError, say, show, show_json, styled, write
from reviewstate.util.strings import one_line

app = typer.Typer()
db = typer.Typer(help="Find, upgrade, back up and restore the database.")
app.add_typer(db, name="db")

_COLOURS = {"ok": "32", "fixed": "32", "warning": "33", "fault": "1;31"}


@app.command("prune")
def prune_command(
    ctx: Invocation,
    older_than: Annotated[
        str | None,
        typer.Option(
            metavar="D",
            help="A duration or a date. It overrides every retention, that of sessions too.",
        ),
    ] = None,
    include_unread: Annotated[
        bool, typer.Option("--include-unread", help="Remove old unread mail too.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count what would go.")] = False,
    quiet: Annotated[bool, typer.Option("--quiet", help="Print only errors, for cron.")] = False,
    as_json: Json = False,
) -> None:
    """Remove what has outlived its retention, and give the space back."""
    counts = prune(ctx.obj, older_than=older_than, include_unread=include_unread, dry_run=dry_run)
    if as_json:
        show_json(counts)
    elif not quiet:
        done = "Would remove" if dry_run else "Removed"
        amounts = ", ".join(f"{name} {count:,}" for name, count in counts.items())
        say(f"{done}: {amounts}")


@app.command("doctor")
def doctor_command(
    ctx: Invocation,
    fix: Annotated[bool, typer.Option("--fix", help="Repair what can be repaired safely.")] = False,
    as_json: Json = False,
) -> None:
    """Check the database, hooks, config and reviewers. Exits 1 on a fault."""
    diagnoses = doctor(ctx.obj.database(), ctx.obj.config(), fix)
    _show_diagnoses(diagnoses, as_json)
    if any(diagnosis.status == "fault" for diagnosis in diagnoses):
        raise ExitCode(1)


@db.command()
def path(ctx: Invocation, as_json: Json = False) -> None:
    """Print where the database is, without creating it."""
    location = ctx.obj.database()
    show(location, as_json, location)


@db.command()
def upgrade(ctx: Invocation, as_json: Json = False) -> None:
    """Create the database, or back it up and bring it up to date. Any command would."""
    schema = database.upgrade(ctx.obj)
    show(schema, as_json, f"{schema.path} is at schema {schema.revision}")


@db.command()
def backup(ctx: Invocation, file: str, as_json: Json = False) -> None:
    """Write a consistent, verified copy, while hooks go on writing."""
    if file == "-":
        raise UsageError("a backup is verified on disk: name a file.")
    copy = database.back_up(ctx.obj, file)
    show(copy, as_json, f"Backed up to {copy.path}")


@db.command()
def restore(ctx: Invocation, file: str, as_json: Json = False) -> None:
    """Put a backup in the database's place, and keep what it replaces."""
    restored = database.restore(ctx.obj, file)
    text = f"Restored {file}."
    if restored.kept:
        text += f" What it replaced is in {restored.kept}"
    show(restored, as_json, text)


def _show_diagnoses(diagnoses: list[Diagnosis], wants_json: bool) -> None:
    """Print each check's result, with its remedy below."""
    if wants_json:
        show_json(diagnoses)
        return
    for diagnosis in diagnoses:
        status = styled(diagnosis.status.ljust(8), _COLOURS[diagnosis.status])
        write(f"{status}{one_line(diagnosis.check)}: {one_line(diagnosis.detail, 1000)}\n")
        if diagnosis.remedy:
            say(f"        {diagnosis.remedy}")
