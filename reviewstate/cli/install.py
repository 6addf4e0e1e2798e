"""`reviewstate install` and `uninstall`."""

from typing import Annotated

import typer

from reviewstate.admin import launchd
from reviewstate.admin.install import Installation, install, uninstall
from reviewstate.cli.options import Invocation, Json
from reviewstate.cli.output import show, warn
from reviewstate.config import paths
from reviewstate.hosts import CHOICES, NAMES
from reviewstate.util.errors import InputError

app = typer.Typer()

Hosts = Annotated[
    list[str] | None,
    typer.Option("--host", metavar="H", help=f"{CHOICES}. Repeatable."),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only say what would change.")]


@app.command("install")
def install_command(
    ctx: Invocation,
    hosts: Hosts = None,
    reviewers: Annotated[
        list[str] | None,
        typer.Option(
            "--reviewer",
            metavar="NAME",
            help=f"For every project: a preset, {', '.join(NAMES)}, self or your own. Repeatable.",
        ),
    ] = None,
    with_launchd: Annotated[
        bool, typer.Option("--launchd", help="On macOS, add an agent that prunes every night.")
    ] = False,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Add our hooks to your agents' settings. The default is each host that is found."""
    done = install(
        ctx.obj.database(),
        paths.config_path(),
        hosts or [],
        reviewers or [],
        dry_run,
        with_launchd=with_launchd,
    )
    show(done, as_json, _describe_installed(done, dry_run))
    _report_problems(done)


@app.command("uninstall")
def uninstall_command(hosts: Hosts = None, dry_run: DryRun = False, as_json: Json = False) -> None:
    """Take our hooks and MCP server out of your agents' settings."""
    done = uninstall(hosts or [], dry_run)
    show(done, as_json, "\n".join([*_changes(done, dry_run), *done.steps]))
    _report_problems(done)


def _changes(done: Installation, dry_run: bool) -> list[str]:
    verb = "Would update" if dry_run else "Updated"
    lines = [f"{verb} {path}" for path in done.changed]
    if done.hosts and not lines:
        lines.append(f"Nothing to change for {', '.join(done.hosts)}.")
    return lines


def _describe_installed(done: Installation, dry_run: bool) -> str:
    """Say what was done, and then what comes next."""
    lines = _changes(done, dry_run)
    if done.hosts and not dry_run:
        lines.append(f"New sessions of {', '.join(done.hosts)} will be recorded.")
    steps = [
        *done.steps,
        "To keep your agents' existing history, before they delete it: reviewstate import",
        "To see what needs you: reviewstate web, or reviewstate status",
        _describe_pruning(done),
    ]
    return "\n".join([*lines, "", "Next:", *(f"- {step}" for step in steps)])


def _describe_pruning(done: Installation) -> str:
    if done.launchd:
        return "The launchd agent prunes every night."
    purpose = "To prune old tool output every night"
    if launchd.is_available():
        return f"{purpose}, run this command again with --launchd."
    return f"{purpose}, add this line with `crontab -e`:\n{done.crontab}"


def _report_problems(done: Installation) -> None:
    for warning in done.warnings:
        warn(warning)
    if done.skipped:
        reasons = [f"{host} was skipped: {why}" for host, why in done.skipped.items()]
        raise InputError("\n".join(reasons))
