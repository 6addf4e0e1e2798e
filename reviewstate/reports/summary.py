"""What one session did: its task, files, commits, gate result, tokens and last answer."""

import os
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from reviewstate import hosts
from reviewstate.config import paths
from reviewstate.gate.open_changes import is_settled
from reviewstate.hosts.resuming import resume_command
from reviewstate.model.files import is_same
from reviewstate.model.gate import Reason
from reviewstate.model.records import TOOL_CALL, TOOL_RESULT, Entry, Session, as_json
from reviewstate.model.transcripts import Tokens
from reviewstate.model.turns import IN_INDEX, Commit, FileEdit, Turn
from reviewstate.reports.gate_result import GateResult, gate_result, nothing_left
from reviewstate.store.database import Store
from reviewstate.store.transaction import Transaction
from reviewstate.util.jsontext import Object, as_object, as_text
from reviewstate.util.strings import one_line


class ChangedFile(NamedTuple):
    """A file, with the lines that the session's recorded turns added and removed, summed."""

    # From the top of the checkout; absolute if that is not the session's project.
    path: str
    added: int = 0
    removed: int = 0


class TurnSummary(NamedTuple):
    """A turn, and the files that it changed."""

    turn: int
    at: int
    prompt: str
    files: list[str]


class Summary(NamedTuple):
    """A session and its work."""

    session: Session
    running: bool
    task: str
    branch: str | None
    files: list[ChangedFile]
    turns: list[TurnSummary]
    commits: list[Commit]
    gate: GateResult | None
    # With those of its subagents.
    tokens: Tokens
    last_answer: str | None
    resume_command: str | None

    def to_json(self) -> Object:
        """Return the session with its work, as commands print it."""
        return {
            **self.session.to_json(),
            "running": self.running,
            "task": self.task,
            "branch": self.branch,
            "files": [file.path for file in self.files],
            "commits": [
                {"id": commit.id, "subject": commit.subject, "turn": commit.turn}
                for commit in self.commits
            ],
            "gate": as_json(self.gate),
            "usage": self.tokens._asdict(),
            "last_answer": self.last_answer,
            "resume_command": self.resume_command,
        }


class ToolEdit(NamedTuple):
    """A file that an editing tool wrote."""

    at: int
    path: str


def summarise(store: Store, session: Session) -> Summary:
    """Sum up what a session did.

    A change that was handed over to the person, and is settled by now, shows as nothing left to
    review.
    """
    with store.read() as tx:
        summary = _as_recorded(tx, session)
    gate = summary.gate
    if gate and gate.result == Reason.HANDED_OVER and is_settled(store, session.id):
        return summary._replace(gate=nothing_left(gate.at))
    return summary


def tool_edits(entries: Sequence[Entry]) -> list[ToolEdit]:
    """List the files that writing tools were called on, unless the call failed or was refused."""
    readers = hosts.reading_tools()
    calls: dict[str | int, Entry] = {}
    for position, entry in enumerate(entries):
        event = entry.event or {}
        key = as_text(event.get("id")) or position
        if entry.event_type == TOOL_CALL and as_text(event.get("name")) not in readers:
            calls[key] = entry
        elif entry.event_type == TOOL_RESULT and event.get("error"):
            calls.pop(key, None)
    edits = []
    for call in calls.values():
        edits += [ToolEdit(call.at, path) for path in _files_of(call)]
    return edits


def _as_recorded(tx: Transaction, session: Session) -> Summary:
    all_turns = tx.overview.turns(session.id)
    all_edits = tx.turns.edits(session.id)
    turns = [turn for turn in all_turns if turn.undoes is None]
    imported = tx.turns.imported_edits(session.id)
    numbers = {turn.number for turn in turns}
    edits = [edit for edit in all_edits if edit.turn in numbers]
    unrecorded = _unrecorded_edits(tx, session)
    reviews = tx.gates.reviews(session.id)[::-1]
    branches = [turn.branch for turn in turns if turn.branch]
    last_branch = branches[-1] if branches else None
    return Summary(
        session=session,
        running=tx.presence.running(session.id) is not None,
        task=_task(session, turns),
        branch=session.branch or last_branch,
        files=_with_imported(_changed_files(session, all_turns, all_edits, unrecorded), imported),
        turns=_turn_summaries(all_turns, [*imported, *all_edits]),
        commits=tx.overview.commits(session.id),
        gate=gate_result(reviews, turns, edits, [edit.at for edit in unrecorded]),
        tokens=tx.usage.of_session(session.id),
        last_answer=tx.overview.last_answer(session.id),
        resume_command=resume_command(session),
    )


def _task(session: Session, turns: Sequence[Turn]) -> str:
    candidates = [session.title, session.brief, *(turn.prompt for turn in turns)]
    for text in candidates:
        if text:
            return one_line(text)
    return ""


def _changed_files(
    session: Session,
    turns: Sequence[Turn],
    edits: Sequence[FileEdit],
    unrecorded: Sequence[ToolEdit],
) -> list[ChangedFile]:
    """List each file once, by path, less what was undone or put back."""
    by_path: dict[str, list[FileEdit]] = {}
    for edit in edits:
        if edit.place == IN_INDEX:
            continue
        path = edit.path
        if edit.project != session.project:
            path = os.path.join(edit.root, path)
        by_path.setdefault(path, []).append(edit)
    files = {edit.path: ChangedFile(edit.path) for edit in unrecorded}
    undos = _undoing_turns(turns)
    for path, own in by_path.items():
        made = [edit for edit in own if edit.turn not in undos]
        undone = [edit for edit in own if edit.turn in undos]
        added = sum(edit.added for edit in made) - sum(edit.removed for edit in undone)
        removed = sum(edit.removed for edit in made) - sum(edit.added for edit in undone)
        # A file that is not text has no lines to count.
        has_turns_left = len({edit.turn for edit in made}) > len({edit.turn for edit in undone})
        is_changed = added > 0 or removed > 0 or has_turns_left
        if is_changed and not _was_put_back(own):
            files[path] = ChangedFile(path, max(0, added), max(0, removed))
    return sorted(files.values())


def _with_imported(files: list[ChangedFile], imported: Sequence[FileEdit]) -> list[ChangedFile]:
    """Add the lines that only the transcript shows."""
    found = {file.path: file for file in files}
    for edit in imported:
        names = (os.path.join(edit.root, edit.path), edit.path)
        path = next((name for name in names if name in found), edit.path)
        _, added, removed = found.get(path, ChangedFile(path))
        found[path] = ChangedFile(path, added + edit.added, removed + edit.removed)
    return sorted(found.values())


def _turn_summaries(turns: Sequence[Turn], edits: Sequence[FileEdit]) -> list[TurnSummary]:
    files: dict[int, set[str]] = {turn.number: set() for turn in turns}
    for edit in edits:
        files[edit.turn].add(edit.path)
    return [
        TurnSummary(turn.number, turn.started_at, turn.prompt, sorted(files[turn.number]))
        for turn in turns
    ]


def _was_put_back(edits: Sequence[FileEdit]) -> bool:
    """Tell whether a file's edits end where they began, with nobody else's between them."""
    is_unbroken = all(is_same(edit.new, following.old) for edit, following in pairwise(edits))
    return is_unbroken and is_same(edits[-1].new, edits[0].old)


def _undoing_turns(turns: Sequence[Turn]) -> set[int]:
    """Return the numbers of the turns that take work back.

    A turn that undoes such a turn does the work again, and so is not among them.
    """
    numbers: set[int] = set()
    for turn in turns:
        if turn.undoes is not None and turn.undoes not in numbers:
            numbers.add(turn.number)
    return numbers


def _unrecorded_edits(tx: Transaction, session: Session) -> list[ToolEdit]:
    """List the tool edits of an imported session, or those since the last turn that ended."""
    turn = tx.turns.last(session.id)
    after = 0
    recorded_until = -1
    if turn and not turn.is_imported:
        after = turn.sequence
        recorded_until = turn.ended_at or -1
    edits = tool_edits(tx.overview.edit_events(session.id, after))
    if not edits:
        return []
    cwd = session.cwd or "/"
    root = paths.workspace_root(cwd)
    unrecorded = []
    for edit in edits:
        if edit.at > recorded_until:
            path = os.path.normpath(os.path.join(cwd, edit.path))
            unrecorded.append(ToolEdit(edit.at, path.removeprefix(f"{root}/")))
    return unrecorded


def _files_of(call: Entry) -> list[str]:
    names = as_object(call.event).get("files")
    if not isinstance(names, list):
        return []
    return [name for name in names if as_text(name)]
