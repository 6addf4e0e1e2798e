"""A session as a list of facts."""

from typing import Any

from reviewstate.commands.details import SessionDetails
from reviewstate.core.text import jsontext
from reviewstate.core.text.strings import one_line
from reviewstate.core.workspace.handoff import NextTurn


def describe(details: SessionDetails) -> str:
    """Return a line for each field that is set, each module, and the next turn."""
    summary = details.summary
    fields = {**summary.session.to_json(), "workspace": summary.workspace}
    del fields["driver"]  # another name for the host
    lines = [
        _line(key.replace("_", " "), value)
        for key, value in fields.items()
        if value not in (None, "", {})
    ]
    for draft in summary.modules:
        standing = "approved" if draft.approved else "not approved"
        lines.append(_line("module", f"{draft.module.id} ({standing}) {draft.path}"))
    if details.next_turn:
        lines.append(_line("next", _describe_turn(details.next_turn)))
    return "\n".join(lines)


def _describe_turn(turn: NextTurn) -> str:
    who = turn.role or "anyone"
    how = "may start unattended" if turn.unattended else "waits for a person"
    return f"{who} ({turn.kind}; {how}): {turn.reason or ''}"


def _line(label: str, value: Any) -> str:
    if not isinstance(value, str):
        value = jsontext.dump(value)
    return f"{label:<14}{one_line(value, 2000)}"
