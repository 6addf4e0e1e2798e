"""Printing what turns changed."""

import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING

from reviewstate.cli.output import say, show_json, table
from reviewstate.core.files.patch import FileChange
from reviewstate.core.text.strings import list_names, one_line, plural

if TYPE_CHECKING:
    from reviewstate.changes.blame import Blamed
    from reviewstate.gate.open_changes import OpenChange
    from reviewstate.workspace.undo import Undone


def show_stat(changes: Sequence[FileChange], wants_json: bool) -> None:
    """Print how many lines each file gained and lost."""
    rows = []
    for change in changes:
        signs = [sign for sign, _, _ in change.lines()]
        rows.append({"path": change.path, "added": signs.count(b"+"), "removed": signs.count(b"-")})
    if wants_json:
        show_json({"files": rows})
    elif rows:
        table(["file", "added", "removed"], [list(map(str, row.values())) for row in rows])


def describe_undo(undone: "Undone", session: str, everything: bool, dry_run: bool) -> str:
    """Say what an undo did, and what it left."""
    if undone.conflicts:
        return (
            f"Nothing was changed: later edits overlap turn {undone.turn} in "
            f"{list_names(undone.conflicts, 20)}."
        )
    verb = "Would undo" if dry_run else "Undid"
    lines = [f"{verb} turn {undone.turn} in {plural(len(undone.files), 'file')}."]
    lines += [f"  {one_line(path)}" for path in undone.files]
    if undone.uncertain and not everything:
        lines.append(
            f"Left what may not be the agent's, in {list_names(undone.uncertain, 20)}. "
            f"To undo that too, use --turn {undone.turn} --all."
        )
    if undone.skipped:
        lines.append(f"Left {list_names(undone.skipped, 20)}: large and secret files are not kept.")
    if undone.undo:
        again = f"{shlex.quote(session)} --turn {undone.undo}"
        lines.append(f"To take this back: reviewstate session undo {again}")
    return "\n".join(lines)


def show_blame(lines: Sequence["Blamed"]) -> None:
    """Print each line beside its session and turn, and then the prompts of those turns."""
    labels = [_label(line) for line in lines]
    width = max(map(len, labels), default=0)
    digits = len(str(lines[-1].line)) if lines else 0
    for label, line in zip(labels, lines, strict=True):
        say(f"{label:<{width}} {line.line:>{digits}}  {line.text}".rstrip())
    prompts = {_label(line).rstrip("?"): line.turn.prompt for line in lines if line.turn}
    if prompts:
        say("")
    for label, prompt in prompts.items():
        say(f"{label}: {one_line(prompt, 300)}")
    if any(label.endswith("?") for label in labels):
        say("? marks a line that changed in that turn, but that no editing tool or commit shows.")


def _label(line: "Blamed") -> str:
    if line.turn is None:
        return ""
    label = f"{one_line(line.name or line.turn.session, 40)} turn {line.turn.number}"
    return label if line.certain else f"{label}?"


def describe_open(change: "OpenChange") -> str:
    """Show an open change with its findings, and the commands that close it."""
    from reviewstate.gate.messages import list_findings

    name = one_line(change.name or change.session)
    state = "was rejected" if change.findings else "was never reviewed"
    places = "".join(f", on {one_line(place)}" for place in change.places if place)
    lines = [f"{name}: its change to {list_names(change.files)} {state}{places}.", change.diff()]
    if change.findings:
        lines.append(list_findings(change.findings, fingerprints=True))
        lines.append("To dismiss a finding: reviewstate ledger dismiss FINGERPRINT --reason TEXT")
    lines.append(f"To accept it as it is: reviewstate gate waive --session {shlex.quote(name)}")
    return "\n".join(lines)
