"""What `session undo` says and asks."""

import shlex
import sys
from collections.abc import Sequence

from reviewstate.attention.item import command
from reviewstate.cli.output import ExitCode, say
from reviewstate.turns.undo import Undone, UndoRequest
from reviewstate.util.strings import one_line, printable
from reviewstate.vcs.patch import render

_SHOWN_LINES = 60


def may_take_uncertain_part(undone: Undone) -> bool:
    """At a terminal, show the part that may not be the agent's, and ask whether to undo it too."""
    if not (undone.needs_only_consent and sys.stdin.isatty() and sys.stdout.isatty()):
        return False
    say(_uncertain_part(undone))
    print("Undo all of it, with this part? [y/N] ", end="", flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        say("Nothing was changed.")
        raise ExitCode(1)
    return True


def describe_undo(undone: Undone, request: UndoRequest) -> str:
    """Say what an undo did, or why it did nothing and what can be done instead."""
    if undone.is_refused:
        return "\n".join(["Nothing was changed.", *_reasons(undone, request)])
    what = undone.turns
    if undone.restored:
        what += f", the undo of turn {undone.restored}, which puts that work back"
    parts = [f"Nothing to undo in {undone.turns}."]
    if undone.files:
        verb = "Would undo" if request.dry_run else "Undid"
        parts = [with_files(f"{verb} {what} in:", undone.files)]
    if undone.unrecorded:
        heading = "It also wrote these, which are ignored or in no checkout, and stay as they are:"
        parts.append(with_files(heading, undone.unrecorded))
    if undone.undo:
        parts.append(f"To take this back: {_command(undone)} --turn {undone.undo}")
    return "\n".join(parts)


def _reasons(undone: Undone, request: UndoRequest) -> list[str]:
    if undone.gap:
        advice = f"To undo another turn alone: {_command(undone)} --turn N"
        return [f"Undo stops here, because {undone.gap}.", advice]
    parts = []
    if undone.conflicts:
        parts.append(with_files(f"Later edits overlap {undone.turns} in:", undone.conflicts))
        if not request.and_later:
            parts.append(
                f"To undo its later turns too: {_command(undone)} --since-turn {undone.turn}"
            )
    if undone.skipped:
        heading = "These are large, secret-bearing, submodule links or expired, and were not kept:"
        parts.append(with_files(heading, undone.skipped))
    if undone.conflicts or undone.skipped:
        diff = command("session", "diff", one_line(undone.session))
        parts.append(f"To read the change, and take it out by hand: {diff} --turn {undone.turn}")
    option = "--since-turn" if request.and_later else "--turn"
    again = f"{_command(undone)} {option} {undone.turn}"
    doubted = [] if request.everything else undone.uncertain
    if doubted:
        parts.append(_uncertain_part(undone))
    if undone.needs_only_consent:
        only = "".join(f" --only {shlex.quote(path)}" for path in request.only)
        parts.append(f"To undo all of it, with that part: {again}{only} --all")
    if clear := [path for path in undone.files if path not in doubted]:
        parts.append(with_files(f"These could be undone alone, with {again} --only PATH:", clear))
    return parts


def _uncertain_part(undone: Undone) -> str:
    lines = render(undone.uncertain_changes).decode(errors="replace").splitlines()
    if len(lines) > _SHOWN_LINES:
        lines[_SHOWN_LINES:] = [f"... and {len(lines) - _SHOWN_LINES:,} more lines."]
    heading = "No editing tool shows that the agent made these changes, so they may be yours:"
    return "\n".join([with_files(heading, undone.uncertain), printable("\n".join(lines))])


def _command(undone: Undone) -> str:
    # By id, since `last` may mean another session by the time that this is typed.
    return command("session", "undo", one_line(undone.session))


def with_files(heading: str, paths: Sequence[str]) -> str:
    """Write a heading, with one file on each line below it."""
    return "\n  ".join([heading, *map(one_line, paths)])
