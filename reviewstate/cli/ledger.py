"""`reviewstate ledger`."""

from typing import Annotated, Any

import typer

from reviewstate.cli import context
from reviewstate.cli.context import Json, Limit, SessionOption
from reviewstate.cli.output import limited, listing, show
from reviewstate.core import limits
from reviewstate.core.records import as_json as to_json
from reviewstate.core.review.reports import read_findings
from reviewstate.core.text import jsontext
from reviewstate.core.text.strings import plural
from reviewstate.system import paths
from reviewstate.system.fingerprints import locate

app = typer.Typer(name="ledger", help="How many turns each finding has come back.")

_COLUMNS = ["fingerprint", "turns", "over_budget", "rule", "file", "message"]


@app.command()
def record(
    file: Annotated[str, typer.Argument(help="A JSON list, SARIF or DiffGate's JSON.")] = "-",
    session: SessionOption = None,
    escalate_after: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Turns until over budget. Default: 3.")
    ] = None,
    idle: Annotated[
        str | None, typer.Option(metavar="D", help="Restart after this long. Default: 30m.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Count one turn of findings. Exits 1 if any is over budget."""
    findings = read_findings(
        jsontext.parse(context.read_input(file), "the input" if file == "-" else file)
    )
    config = context.config()
    budget = escalate_after or config.review.escalate_after_turns
    with context.open_store() as store:
        name = context.session(store, session)
        with store.read() as tx:
            root, start = tx.ledger.workspace(name)
        located, project = locate(findings, root, start), paths.project_of(root)
        with store.transaction() as tx:
            tallies = tx.ledger.count_turn(
                name, project, located, budget, idle or config.retention.ledger
            )
    if as_json or not tallies:
        show({"findings": to_json(tallies)}, as_json, "No findings in this turn.")
    else:
        listing(tallies, False, _COLUMNS, "")
    raise typer.Exit(1 if any(tally.over_budget for tally in tallies) else 0)


@app.command("show")
def show_findings(
    session: SessionOption = None,
    dismissed: Annotated[
        bool, typer.Option("--dismissed", help="List the dismissals instead.")
    ] = False,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """List a session's findings, most turns first."""
    idle = context.config().retention.ledger
    with context.open_store() as store:
        name = None if dismissed else context.session(store, session)
        with store.read() as tx:
            rows: list[Any] = (
                tx.ledger.dismissals() if name is None else tx.ledger.show(name, idle=idle)
            )
    columns = ["fingerprint", "rule", "file", "reason", "project"] if dismissed else _COLUMNS
    listing(limited(lambda most: rows[:most], limit, as_json), as_json, columns, "no findings")


@app.command()
def clear(session: SessionOption = None, as_json: Json = False) -> None:
    """Restart a session's ledger. Dismissals stay."""
    with context.open_store() as store:
        name = context.session(store, session)
        with store.transaction() as tx:
            count = tx.ledger.clear(name)
    show({"cleared": count}, as_json, f"Cleared {plural(count, 'finding')}")


@app.command()
def dismiss(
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
    from reviewstate.mail.caller import require_person

    reason = context.text_argument(reason, limits.VALUE)
    with context.open_store() as store:
        require_person(store, "dismiss a finding")
        with store.transaction() as tx:
            project = session and tx.sessions.show(session).project
            found = tx.ledger.dismiss(fingerprint, reason, undo=undo, project=project)
    done = "Counting again" if undo else "Dismissed"
    show(found, as_json, f"{done}: {found.rule} in {found.file} ({found.project})")
