"""Turns, blame and commits for a session that no hook saw, from its transcript alone.

No file was looked at, so there is nothing to show a diff of or to undo. Working a session out again
adds what is new, and changes nothing else.
"""

import bisect
import functools
import os
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from reviewstate.config import paths
from reviewstate.config.load import Config, is_excluded
from reviewstate.hosts import reading_tools
from reviewstate.model.calls import FileWrite
from reviewstate.model.files import ABSENT
from reviewstate.model.records import COMMAND, TOOL_CALL, TOOL_RESULT, Entry, Session
from reviewstate.model.turns import IN_TRANSCRIPT, Commit, FileEdit, LineRun, Turn
from reviewstate.secrets.paths import may_hold_secrets
from reviewstate.store.database import Store
from reviewstate.store.transaction import Transaction
from reviewstate.turns.imported_commits import FinishedCall, commits_made
from reviewstate.turns.line_index import hash_of, removed_by, runs_in
from reviewstate.turns.record import KEPT_PROMPT
from reviewstate.turns.replay import replay
from reviewstate.turns.repository import identify
from reviewstate.util.hashing import digest
from reviewstate.util.strings import cut, one_line
from reviewstate.vcs.diff import LineEdit, Lines, diff, split_lines

_GAP = "it was imported, so its files are not known"
_CREATED = r"(?i)\W*(file created|created file|successfully created)"
# Codex marks no result as failed.
_PATCH_FAILED = r"(?i)verification failed|patch rejected|exit code: [1-9]|aborted by user"
# A worktree that was inside its repository, and has been removed.
_INNER_WORKTREE = r"(?s)^(.*/)?\.?worktrees/[^/]+/"
_EDITS_PER_TRANSACTION = 50


class _Place(NamedTuple):
    """Where a file is in its repository."""

    project: str
    root: str
    path: str


class _Piece(NamedTuple):
    """A piece of a file as one call left it, and what that call changed in it."""

    turn: int
    at: int
    place: _Place
    new: Lines
    hunks: list[LineEdit]
    certain: bool


def derive_turns(store: Store, config: Config, session_id: str) -> None:
    """Work out a session's turns, with its subagents' work, unless that is done already."""
    with store.read() as tx:
        session = tx.sessions.find(session_id)
        if session is None or session.state == "deleted" or tx.presence.running(session_id):
            return
        family = [session, *tx.sessions.subagents(session_id)]
        topic = f"turns from {sum(tx.chat.last_sequence(each.id) for each in family)} entries"
        recorded = [turn for turn in tx.overview.turns(session_id) if not turn.is_imported]
        if recorded or tx.notices.has_come_up(session_id, topic):
            return
        entries = {each.id: [entry for _, entry in tx.chat.since(each.id, 0)] for each in family}
        projects = tx.sessions.projects()
    turns = _turns_in(session, entries[session_id])
    if not turns:
        return
    calls = [(each, member) for member in family for each in _finished_calls(entries[member.id])]
    calls.sort(key=lambda pair: pair[0].call.at)
    turn_of = {id(each.call): _turn_of(each.call, member, turns) for each, member in calls}
    reader = _PieceReader(config, projects)
    changes = [
        change
        for finished, member in calls
        for change in reader.of(finished, member.cwd or "/", turn_of[id(finished.call)])
    ]
    commands = [each for each, _ in calls if "files" not in (each.call.event or {})]
    commits = [
        Commit(session_id, turn_of[id(each.call)], each.id, one_line(each.subject))
        for each in commits_made(commands, session.project or "/")
    ]
    _store(store, turns, list(_edits(session_id, changes)), commits, topic)
    if (changes or commits) and session.project:
        identify(store, session.project)


def _turn_of(call: Entry, caller: Session, turns: Sequence[Turn]) -> int:
    """Number the turn of a call. For a subagent's, only the time can tell."""
    if caller.parent:
        return max(1, bisect.bisect_right(turns, call.at, key=lambda turn: turn.started_at))
    return max(1, bisect.bisect_left(turns, call.sequence, key=lambda turn: turn.sequence))


def _store(
    store: Store,
    turns: Sequence[Turn],
    edits: Sequence[tuple[FileEdit, list[LineRun]]],
    commits: Sequence[Commit],
    topic: str,
) -> None:
    """Store a session's work in short transactions, and last the note that it is done."""
    session_id = turns[0].session
    with store.transaction() as tx:
        if not _may_add(tx, session_id):
            return
        for turn in turns:
            tx.turns.save(turn)
        known = {commit.id[:7] for commit in tx.overview.commits(session_id)}
        tx.turns.add_commits(commit for commit in commits if commit.id[:7] not in known)
    for start in range(0, len(edits) + 1, _EDITS_PER_TRANSACTION):
        with store.transaction() as tx:
            if not _may_add(tx, session_id):
                return
            for edit, runs in edits[start : start + _EDITS_PER_TRANSACTION]:
                tx.turns.add_edits([edit])
                tx.turns.index(edit.id, runs)
            if start + _EDITS_PER_TRANSACTION > len(edits):
                tx.projects.forget_strangers()
                tx.notices.is_new(session_id, topic)


def _may_add(tx: Transaction, session_id: str) -> bool:
    """The session may have been deleted or resumed while it was worked out."""
    session = tx.sessions.find(session_id)
    last = tx.turns.last(session_id)
    is_there = session is not None and session.state != "deleted"
    return is_there and (last is None or last.is_imported)


def _turns_in(session: Session, entries: Sequence[Entry]) -> list[Turn]:
    """Begin a turn at each prompt, and at each command of the person's that the agent acts on."""
    turns: list[Turn] = []
    ends: dict[int, int] = {}
    for index, entry in enumerate(entries):
        following = entries[index + 1 : index + 2]
        is_acted_on = any(one.kind == "agent" or one.event_type == TOOL_CALL for one in following)
        is_prompt = entry.kind == "user" or (entry.event_type == COMMAND and is_acted_on)
        if is_prompt or (not turns and entry.event_type == TOOL_CALL):
            turn = Turn(
                session.id,
                number=len(turns) + 1,
                started_at=entry.at,
                prompt=cut(entry.text, KEPT_PROMPT) if is_prompt else "",
                branch=session.branch,
                sequence=entry.sequence - 1,
                gap=_GAP,
                is_imported=True,
            )
            turns.append(turn)
        if turns:
            ends[len(turns)] = max(entry.at, turns[-1].started_at)
    return [turn._replace(ended_at=ends[turn.number]) for turn in turns]


def _finished_calls(entries: Sequence[Entry]) -> list[FinishedCall]:
    """Pair the calls that can write with their results."""
    readers = reading_tools()
    calls: list[FinishedCall] = []
    waiting: dict[str, int] = {}
    for entry in entries:
        event = entry.event or {}
        call_id = str(event.get("id"))
        if entry.event_type == TOOL_CALL and str(event.get("name")) not in readers:
            waiting[call_id] = len(calls)
            calls.append(FinishedCall(entry, None))
        elif entry.event_type == TOOL_RESULT and call_id in waiting:
            index = waiting.pop(call_id)
            calls[index] = calls[index]._replace(result=entry)
    return calls


class _PieceReader:
    """Follows a session's editing calls, and the text of each file that one wrote whole."""

    def __init__(self, config: Config, projects: Sequence[str]) -> None:
        self._config = config
        self._projects = sorted(projects, key=len, reverse=True)
        self._texts: dict[str, str] = {}
        self._locate = functools.cache(self._place_of)

    def of(self, finished: FinishedCall, directory: str, turn: int) -> Iterator[_Piece]:
        """Yield what a call changed, unless it failed."""
        call, result = finished
        if call.call is None or (result and _has_failed(call, result)):
            return
        for write in call.call.writes:
            file = os.path.normpath(os.path.join(directory, write.path))
            place = self._locate(file, directory)
            if place is None:
                continue
            for old, new, is_known in self._pieces(file, write, finished):
                certain = is_known and result is not None
                lines = _lines(new)
                yield _Piece(turn, call.at, place, lines, diff(_lines(old), lines), certain)

    def _pieces(
        self, file: str, write: FileWrite, finished: FinishedCall
    ) -> list[tuple[str, str, bool]]:
        """List the texts before and after a write, each with whether the one before is known."""
        before = self._texts.pop(file, None)
        after = None if before is None else replay(write, before)
        if before is not None and after is not None:
            self._texts[file] = after
            return [(before, after, True)]
        if write.content is not None:
            self._texts[file] = write.content
            return [("", write.content, _has_created(finished))]
        return [(each.old, each.new, True) for each in write.replacements]

    def _place_of(self, file: str, directory: str) -> _Place | None:
        """Find a file's repository. One that is gone is taken to begin where a session began."""
        folder = os.path.dirname(file)
        if is_excluded(self._config, folder):
            return None
        root = paths.workspace_root(folder)
        if paths.is_checkout(root):
            project, path = paths.project_of(root), os.path.relpath(os.path.realpath(file), root)
        else:
            holders = [each for each in (directory, *self._projects) if file.startswith(f"{each}/")]
            if not holders:
                return None
            project, path = paths.project_of(holders[0]), os.path.relpath(file, holders[0])
            root = project
        path = re.sub(_INNER_WORKTREE, "", path)
        if path.startswith("../") or may_hold_secrets(path):
            return None
        return _Place(project, root, path)


def _has_failed(call: Entry, result: Entry) -> bool:
    if (result.event or {}).get("error"):
        return True
    return "*** Begin Patch" in call.text and bool(re.search(_PATCH_FAILED, result.text[:300]))


def _has_created(finished: FinishedCall) -> bool:
    """Tell whether a call that wrote a whole file says that there was none before."""
    call, result = finished
    if "*** Add File: " in call.text or (call.event or {}).get("name") == "apply_patch":
        return True
    return result is not None and re.match(_CREATED, result.text) is not None


def _lines(text: str) -> Lines:
    return split_lines(text.encode(errors="replace"))


def _edits(session: str, changes: Sequence[_Piece]) -> Iterator[tuple[FileEdit, list[LineRun]]]:
    """Make one edit of what each turn did to each file, with the runs of lines that it added."""
    in_order = sorted(changes, key=lambda change: change.turn)
    for turn, group in groupby(in_order, key=lambda change: change.turn):
        own = list(group)
        moved = _older_lines_removed(own)
        by_place: dict[_Place, list[_Piece]] = {}
        for change in own:
            by_place.setdefault(change.place, []).append(change)
        for place, of_file in by_place.items():
            hunks = [hunk for change in of_file for hunk in change.hunks]
            edit = FileEdit(
                id=digest(repr((session, turn, place)).encode()),
                session=session,
                turn=turn,
                at=of_file[-1].at,
                **place._asdict(),
                old=ABSENT,
                uncertain=ABSENT,
                new=ABSENT,
                place=IN_TRANSCRIPT,
                added=sum(len(hunk.added) for hunk in hunks),
                removed=sum(len(hunk.removed) for hunk in hunks),
                named=True,
            )
            runs = [runs_in(each.new, each.hunks, moved, each.certain) for each in of_file]
            yield edit, [run for found in runs for run in found]


def _older_lines_removed(changes: Sequence[_Piece]) -> set[int]:
    """Hash the lines that a turn removed and had not written, and so may only have moved."""
    written: set[int] = set()
    removed: set[int] = set()
    for change in changes:
        removed |= removed_by(change.hunks) - written
        written.update(hash_of(line) for hunk in change.hunks for line in hunk.added)
    return removed
