"""`reviewstate ledger`."""

from typing import Annotated

import typer

from reviewstate.cli.everyday.ledger import record, show_findings
from reviewstate.cli.inputs import either_session, text_argument
from reviewstate.cli.options import (
    Invocation,
    Json,
    Limit,
    SessionArgument,
    SessionOption,
    declared,
)
from reviewstate.cli.output import listing, row_limit, show, warn
from reviewstate.gate.commands import awaited_reviewers
from reviewstate.records import ledger
from reviewstate.util import limits
from reviewstate.util.strings import list_names, plural

app = typer.Typer(name="ledger", help="Count how often a finding comes back, or dismiss it.")
app.command()(declared(record))


@app.command("show")
def show_ledger(
    ctx: Invocation,
    id: SessionArgument = None,
    session: SessionOption = None,
    dismissed: Annotated[
        bool, typer.Option("--dismissed", help="List the dismissals instead.")
    ] = False,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """List a session's findings, most turns first."""
    session = either_session(id, session)
    limit = row_limit(limit, as_json)
    if dismissed:
        columns = ["fingerprint", "rule", "file", "reason", "project"]
        listing(ledger.list_dismissals(ctx.obj, limit), as_json, columns, empty="no findings")
    else:
        show_findings(ledger.list_findings(ctx.obj, session, limit), as_json)


@app.command()
def clear(
    ctx: Invocation,
    id: SessionArgument = None,
    session: SessionOption = None,
    as_json: Json = False,
) -> None:
    """Restart a session's ledger. Dismissals stay."""
    session = either_session(id, session)
    count = ledger.clear(ctx.obj, session)
    show({"cleared": count}, as_json, f"Cleared {plural(count, 'finding')}")


@app.command()
def dismiss(
    ctx: Invocation,
    fingerprint: Annotated[str, typer.Argument(help="Its first 8 characters will do.")],
    reason: Annotated[
        str, typer.Option(metavar="TEXT", help="Why it is not a problem; - reads stdin.")
    ] = "",
    undo: Annotated[bool, typer.Option("--undo", help="Count the finding again.")] = False,
    session: Annotated[
        str | None,
        typer.Option(metavar="S", help="Use this session's project, not this directory's."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Take a finding out of every count and verdict in its project."""
    reason = text_argument(reason, limits.VALUE)
    finding = ledger.dismiss(ctx.obj, fingerprint, reason, undo=undo, session=session)
    done = "Counting again" if undo else "Dismissed"
    what = f"{finding.rule} in {finding.file}" if finding.file else finding.rule
    show(finding, as_json, f"{done}: {what} ({finding.project})")
    if undo:
        return
    awaited = awaited_reviewers(ctx.obj, finding.project)
    if awaited:
        warn(f"the change stays open for {list_names(awaited)}: run `reviewstate gate review`")
