"""`reviewstate ledger record`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

from reviewstate.cli.inputs import input_name, read_input
from reviewstate.cli.output import ExitCode, listing, say, show_json
from reviewstate.records import ledger
from reviewstate.store.repositories.ledger import CountedFinding
from reviewstate.util import jsontext
from reviewstate.util.paging import Page

if TYPE_CHECKING:
    import typer

    from reviewstate.cli.options import Invocation, Json, SessionOption


def record(
    ctx: Invocation,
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
    report = jsontext.parse(read_input(file), input_name(file))
    findings = ledger.record(ctx.obj, session, report, escalate_after=escalate_after, idle=idle)
    if as_json:
        show_json({"findings": [finding.to_json() for finding in findings]})
    elif findings:
        show_findings(Page(findings), wants_json=False)
    else:
        say("No findings in this turn.")
    if any(finding.over_budget for finding in findings):
        raise ExitCode(1)


def show_findings(page: Page[CountedFinding], wants_json: bool) -> None:
    """Print findings with their counts."""
    columns = ["fingerprint", "turns", "over_budget", "rule", "file", "message"]
    listing(page, wants_json, columns, empty="no findings")
