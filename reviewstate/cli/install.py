"""`reviewstate install` and `uninstall`."""

from typing import Annotated

import typer

from reviewstate.cli import context
from reviewstate.cli.context import Json
from reviewstate.cli.output import show
from reviewstate.system import paths
from reviewstate.upkeep import install as installing

app = typer.Typer()

Hosts = Annotated[
    list[str] | None,
    typer.Option("--host", metavar="H", help="claude, codex or gemini. Repeatable."),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only say what would change.")]


@app.command()
def install(
    hosts: Hosts = None,
    reviewers: Annotated[
        list[str] | None,
        typer.Option(
            "--reviewer",
            metavar="NAME",
            help="ruff, claude, codex, gemini, self or your own. Repeatable.",
        ),
    ] = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Add our hooks to your agents' user settings, by default to each host that is found."""
    done = installing.install(
        context.database(), paths.config_path(), hosts or [], reviewers or [], dry_run
    )
    cron = ["", "To prune every night, add this line with `crontab -e`:", done.crontab or ""]
    show(done, as_json, "\n".join([*_report(done, dry_run), *cron]))


@app.command()
def uninstall(hosts: Hosts = None, dry_run: DryRun = False, as_json: Json = False) -> None:
    """Take our hooks and MCP server out of your agents' settings."""
    done = installing.uninstall(hosts or [], dry_run)
    show(done, as_json, "\n".join(_report(done, dry_run)))


def _report(done: installing.Installation, dry_run: bool) -> list[str]:
    lines = [f"{'Would update' if dry_run else 'Updated'} {path}" for path in done.changed]
    return [*(lines or [f"Nothing to change for {', '.join(done.hosts)}."]), *done.steps]
