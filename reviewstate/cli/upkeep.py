"""`reviewstate prune`, `doctor` and `db`."""

import os
from typing import Annotated

import typer

from reviewstate.cli import context
from reviewstate.cli.context import Json
from reviewstate.cli.output import say, show, styled, warn, write
from reviewstate.core.text.strings import one_line
from reviewstate.store.db.connection import HEAD
from reviewstate.store.maintenance import backup as backups
from reviewstate.system import paths

app = typer.Typer()
db = typer.Typer(help="Find, upgrade, back up and restore the database.")
app.add_typer(db, name="db")

_COLOURS = {"ok": "32", "fixed": "32", "warning": "33", "fault": "1;31"}


@app.command()
def prune(
    older_than: Annotated[
        str | None, typer.Option(metavar="D", help="Overrides every retention setting.")
    ] = None,
    include_unread: Annotated[
        bool, typer.Option("--include-unread", help="Remove old unread mail too.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count what would go.")] = False,
    quiet: Annotated[bool, typer.Option("--quiet", help="Print only errors, for cron.")] = False,
    as_json: Json = False,
) -> None:
    """Remove what has outlived its retention, and give the space back."""
    from reviewstate.system.config_files import load_config
    from reviewstate.upkeep.prune import Prune

    backups.require_database(context.database())
    with context.open_store() as store:
        job = Prune(store, load_config(), older_than, include_unread)
        counts = job.predict() if dry_run else job.run()
    for problem in job.problems:
        warn(problem)
    text = ", ".join(f"{name} {count:,}" for name, count in counts.items())
    show(counts, as_json, None if quiet else f"{'Would remove' if dry_run else 'Removed'}: {text}")


@app.command()
def doctor(
    fix: Annotated[bool, typer.Option("--fix", help="Repair what can be repaired safely.")] = False,
    as_json: Json = False,
) -> None:
    """Check the database, hooks, config and reviewers. Exits 1 on a fault."""
    from reviewstate.upkeep.doctor import doctor as examine

    found = examine(context.database(), context.config(), fix)
    show([{k: v for k, v in d._asdict().items() if k != "fix"} for d in found], as_json, None)
    for each in [] if as_json else found:
        status = styled(each.status.ljust(8), _COLOURS[each.status])
        write(f"{status}{one_line(each.check)}: {one_line(each.detail, 1000)}\n")
        if each.remedy:
            say(f"        {each.remedy}")
    raise typer.Exit(1 if any(each.status == "fault" for each in found) else 0)


@db.command()
def path(as_json: Json = False) -> None:
    """Print where the database is, without creating it."""
    show(context.database(), as_json, context.database())


@db.command()
def upgrade(as_json: Json = False) -> None:
    """Create the database, or back it up and bring it up to date. Any command would."""
    with context.open_store() as store:
        show({"path": store.path, "revision": HEAD}, as_json, f"{store.path} is at schema {HEAD}")


@db.command()
def backup(file: str, as_json: Json = False) -> None:
    """Write a consistent, verified copy, while hooks go on writing."""
    if file == "-":
        raise typer.BadParameter("a backup is verified on disk: name a file.", param_hint="FILE")
    target = paths.absolute(file)
    backups.back_up(context.database(), target)
    show({"path": target, "size": os.path.getsize(target)}, as_json, f"Backed up to {target}")


@db.command()
def restore(file: str, as_json: Json = False) -> None:
    """Put a backup in the database's place, and keep what it replaces."""
    kept = backups.restore(context.database(), paths.absolute(file))
    text = f"Restored {file}." + (f" What it replaced is in {kept}" if kept else "")
    show({"path": context.database(), "kept": kept}, as_json, text)
