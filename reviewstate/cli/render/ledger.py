"""Printing counted findings."""

from reviewstate.cli.output import listing, say, show_json
from reviewstate.commands.page import Page
from reviewstate.store.repositories.ledger import CountedFinding


def show_turn(findings: list[CountedFinding], wants_json: bool) -> None:
    """Print the findings of the turn that was just counted."""
    if wants_json:
        show_json({"findings": [finding.to_json() for finding in findings]})
    elif findings:
        show_findings(Page(findings), wants_json=False)
    else:
        say("No findings in this turn.")


def show_findings(page: Page[CountedFinding], wants_json: bool) -> None:
    """Print findings with their counts."""
    columns = ["fingerprint", "turns", "over_budget", "rule", "file", "message"]
    listing(page, wants_json, columns, empty="no findings")
