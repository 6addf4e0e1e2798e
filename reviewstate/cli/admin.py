"""`reviewstate prune`, `doctor` and `db`."""

from typing import Annotated

import typer

from reviewstate.admin import database as commands
from reviewstate.admin import prune as prune_module
from reviewstate.admin.doctor_store import Diagnosis
from reviewstate.cli.options import Invocation, Json
from reviewstate.cli.output import ExitCode, UsageError, say, show, show_json, styled, write
from reviewstate.config import paths
from reviewstate.store.maintenance import backup as backups
from reviewstate.util.strings import one_line

app = typer.Typer()
db = typer.Typer(help="Find, upgrade, back up and restore the database.")

_COLOURS = {"ok": "32", "fixed": "32", "warning": "33", "fault": "1;31"}


app.add_typer(db, name="db")


@app.command()
def prune(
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
    counts = prune_module.prune(
        ctx.obj, older_than=older_than, include_unread=include_unread, dry_run=dry_run
    )
    if as_json:
        show_json(counts)
    elif not quiet:
        done = "Would remove" if dry_run else "Removed"
        amounts = ", ".join(f"{name} {count:,}" for name, count in counts.items())
        say(f"{done}: {amounts}")


@app.command()
def doctor(
    ctx: Invocation,
    fix: Annotated[bool, typer.Option("--fix", help="Repair what can be repaired safely.")] = False,
    as_json: Json = False,
) -> None:
    """Check the database, hooks, config and reviewers. Exits 1 on a fault."""
    from reviewstate.admin.doctor import doctor as examine  # which loads nearly everything

    diagnoses = examine(ctx.obj.database(), ctx.obj.config(), fix)
    show_diagnoses(diagnoses, as_json)
    if any(diagnosis.status == "fault" for diagnosis in diagnoses):
        raise ExitCode(1)


@db.command()
def path(ctx: Invocation, as_json: Json = False) -> None:
    """Print where the database is, without creating it."""
    database = ctx.obj.database()
    show(database, as_json, database)


@db.command()
def upgrade(ctx: Invocation, as_json: Json = False) -> None:
    """Create the database, or back it up and bring it up to date. Any command would."""
    schema = commands.upgrade(ctx.obj)
    show(schema, as_json, f"{schema.path} is at schema {schema.revision}")


@db.command()
def backup(ctx: Invocation, file: str, as_json: Json = False) -> None:
    """Write a consistent, verified copy, while hooks go on writing."""
    if file == "-":
        raise UsageError("a backup is verified on disk: name a file.")
    copy = commands.back_up(ctx.obj, file)
    show(copy, as_json, f"Backed up to {copy.path}")


@db.command()
def restore(ctx: Invocation, file: str, as_json: Json = False) -> None:
    """Put a backup in the database's place, and keep what it replaces."""
    database = ctx.obj.database()
    kept = backups.restore(database, paths.absolute(file))
    text = f"Restored {file}."
    if kept:
        text += f" What it replaced is in {kept}"
    show({"path": database, "kept": kept}, as_json, text)


def show_diagnoses(diagnoses: list[Diagnosis], wants_json: bool) -> None:
    """Print each check's result, with its remedy below."""
    if wants_json:
        show_json(
            [
                {"check": d.check, "status": d.status, "detail": d.detail, "remedy": d.remedy}
                for d in diagnoses
            ]
        )
        return
    for diagnosis in diagnoses:
        status = styled(diagnosis.status.ljust(8), _COLOURS[diagnosis.status])
        write(f"{status}{one_line(diagnosis.check)}: {one_line(diagnosis.detail, 1000)}\n")
        if diagnosis.remedy:
            say(f"        {diagnosis.remedy}")
