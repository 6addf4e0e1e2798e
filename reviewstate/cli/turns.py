"""`reviewstate session diff`, `undo` and `brief`, and `reviewstate blame` and `receipt`.

Each imports its own code, which is slow to load, since every `session` command loads this module.
"""

import shlex
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from reviewstate.cli.inputs import one_session
from reviewstate.cli.options import Id, IdOption, Invocation, Json
from reviewstate.cli.output import ExitCode, UsageError, say, show, show_json, table, warn, when
from reviewstate.model.turns import ON_DISK, Turn
from reviewstate.util.strings import list_names, one_line
from reviewstate.vcs.patch import FileChange

if TYPE_CHECKING:
    from reviewstate.gate.open_changes import OpenChange
    from reviewstate.turns.blame import Blamed
    from reviewstate.turns.explain import Explanation


app = typer.Typer()
session_app = typer.Typer()

_PROMPT_WIDTH = 76


@session_app.command()
def diff(
    ctx: Invocation,
    id: Id = None,
    session: IdOption = None,
    turn: Annotated[
        int | None, typer.Option(min=1, max=2**31, metavar="N", help="Only this turn, from 1.")
    ] = None,
    stat: Annotated[bool, typer.Option("--stat", help="Only count the lines.")] = False,
    as_json: Json = False,
) -> None:
    """Show a session's own work as a patch."""
    from reviewstate.cli.patches import show_patch
    from reviewstate.turns.diff import changes_of

    changes = changes_of(ctx.obj, one_session(id, session), turn)
    if stat:
        show_stat(changes, as_json)
    else:
        show_patch(changes, as_json)


@session_app.command()
def undo(
    ctx: Invocation,
    id: Id = None,
    session: IdOption = None,
    turn: Annotated[
        int | None,
        typer.Option(min=1, max=2**31, metavar="N", help="Default: the last that changed a file."),
    ] = None,
    since_turn: Annotated[
        int | None,
        typer.Option(min=1, max=2**31, metavar="N", help="This turn and all later ones."),
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="Only this file or directory. Repeatable."),
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Also what may not be the agent's, such as shell edits.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would change.")] = False,
    as_json: Json = False,
) -> None:
    """Take back a turn, and keep all other edits. Exits 1, with nothing changed, if it cannot."""
    from reviewstate.cli.undo import describe_undo, may_take_uncertain_part
    from reviewstate.gate import commands
    from reviewstate.turns.undo import UndoRequest

    if turn and since_turn:
        raise UsageError("give --turn or --since-turn, not both")
    request = UndoRequest(turn or since_turn, bool(since_turn), only or (), everything, dry_run)
    undone = commands.undo(ctx.obj, one_session(id, session), request)
    if not (as_json or dry_run) and may_take_uncertain_part(undone):
        request = request._replace(turn=undone.turn, everything=True)
        undone = commands.undo(ctx.obj, undone.session, request)
    show(undone, as_json, describe_undo(undone, request))
    if undone.is_refused:
        raise ExitCode(1)


@session_app.command()
def brief(ctx: Invocation, id: Id = None, session: IdOption = None, as_json: Json = False) -> None:
    """Print what another agent needs to take over, as Markdown."""
    from reviewstate.reports import brief as commands

    text = commands.brief(ctx.obj, one_session(id, session))
    show({"brief": text}, as_json, text.rstrip())


@app.command()
def blame(
    ctx: Invocation,
    place: Annotated[str, typer.Argument(metavar="FILE[:LINE]", help="LINE may be a range: 8-12.")],
    as_json: Json = False,
) -> None:
    """Name the session and the prompt behind each line of a file, and for FILE:LINE the reason."""
    from reviewstate.turns import blame as blame_module

    lines = blame_module.blame(ctx.obj, place)
    if as_json:
        show_json(lines)
    else:
        show_blame(lines)


@app.command()
def receipt(
    ctx: Invocation,
    base: Annotated[
        str | None, typer.Option(metavar="REV", help="Default: the remote's main branch, or yours.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Print Markdown for a pull request: what was asked, who wrote it, and what checked it."""
    from reviewstate.reports import receipt as commands

    text = commands.receipt(ctx.obj, base)
    show({"receipt": text}, as_json, text.rstrip())


def show_stat(changes: Sequence[FileChange], wants_json: bool) -> None:
    """Print how many lines each file gained and lost."""
    files, rows = [], []
    for change in changes:
        signs = [sign for sign, _, _ in change.lines()]
        added, removed = signs.count(b"+"), signs.count(b"-")
        files.append({"path": change.path, "added": added, "removed": removed})
        if change.binary:
            rows.append([change.path, "-", "-"])
        else:
            rows.append([change.path, str(added), str(removed)])
    if wants_json:
        show_json({"files": files})
    elif rows:
        table(["file", "added", "removed"], rows)
    else:
        warn("no change is recorded: an imported turn has none, and one under way has none yet")


def show_blame(lines: Sequence["Blamed"]) -> None:
    """Print each line with a reference to its turn, and then those turns with their prompts."""
    names = {line.turn: line.name or line.turn.session for line in lines if line.turn}
    references = {turn: f"[{number}]" for number, turn in enumerate(names, 1)}
    labels = [_label(line, references) for line in lines]
    width = max(map(len, labels), default=0)
    digits = len(str(lines[-1].line)) if lines else 0
    for label, line in zip(labels, lines, strict=True):
        say(f"{label:<{width}} {line.line:>{digits}}  {line.text}".rstrip())
    say("")
    for turn, name in names.items():
        say(f"{references[turn]} {one_line(name)}, turn {turn.number}, {when(turn.started_at)}")
        for text in textwrap.wrap(one_line(turn.prompt, 300), _PROMPT_WIDTH):
            say(f"    {text}")
        reasons = (line.reason for line in lines if line.turn == turn)
        if reason := next(filter(None, reasons), None):
            _show_reason(turn.session, reason)
    if not names:
        say("No recorded turn wrote this.")
    if any(label.endswith("?") for label in labels):
        say("?   It changed in that turn, but no editing tool shows that the agent wrote it.")


def _show_reason(session: str, reason: "Explanation") -> None:
    if reason.text:
        say("  The agent said:")
        for line in filter(None, reason.text.splitlines()):
            say(textwrap.indent(textwrap.fill(line, _PROMPT_WIDTH), "    "))
    after = max(0, reason.sequence - 1)
    say(f"  Read on: reviewstate chat show {shlex.quote(session)} --after {after}")


def _label(line: "Blamed", references: dict[Turn, str]) -> str:
    if line.turn is None:
        return ""
    if line.certain:
        return references[line.turn]
    return f"{references[line.turn]}?"


def describe_open(change: "OpenChange") -> str:
    """Show an open change with its findings, and the commands that close it."""
    from reviewstate.gate.messages import list_for_person

    name = one_line(change.name or change.session)
    state = "is not reviewed yet"
    if change.findings:
        state = "was rejected"
    elif change.unchecked_by:
        state = f"has yet to be checked by {list_names(change.unchecked_by)}"
    places = "".join(f", on {one_line(place)}" for place in change.places if place)
    if change.versions.root != change.project:
        places += f", in {one_line(change.versions.root, 4096)}"
    files = [f"  {one_line(path)}" for path in change.files]
    lines = [f"The change of {name} {state}{places}:", *files, "", change.diff()]
    if change.findings:
        lines.append(list_for_person(change.findings, change.objections, most=len(change.findings)))
        lines.append("To dismiss a finding: reviewstate ledger dismiss FINGERPRINT --reason TEXT")
    if change.is_on_disk:
        lines.append(f"To have it reviewed now: reviewstate gate review {shlex.quote(name)}")
    if ON_DISK in change.places:
        turns = sorted({edit.turn for edit in change.edits}, reverse=True)
        undo = f"reviewstate session undo {shlex.quote(name)} --turn {turns[0]}"
        earlier = "".join(f", then {turn}" for turn in turns[1:])
        lines.append(f"To take it back: {undo}{earlier}")
    lines.append(f"To accept it as it is: reviewstate gate waive --session {shlex.quote(name)}")
    return "\n".join(lines)


def describe_none_open(elsewhere: Sequence[str]) -> str:
    """Say that nothing is open here, and how to see what these sessions have left open."""
    if not elsewhere:
        return "No change is open here."
    commands = [f"reviewstate gate show {shlex.quote(one_line(name))}" for name in elsewhere]
    return "\n  ".join(["No change is open here. To see those that are:", *commands])
