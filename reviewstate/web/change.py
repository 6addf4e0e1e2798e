"""The change screen: a diff, with the gate's evidence and the person's comments on its lines."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markupsafe import Markup

from reviewstate.context import Context
from reviewstate.findings.finding import Finding, from_log
from reviewstate.gate.open_changes import OpenChange, open_changes_of
from reviewstate.mail.wake import can_be_woken
from reviewstate.model.gate import TEST_GROUPS, Action, LoggedReview, Reason, tests_json
from reviewstate.model.turns import Turn
from reviewstate.reports.gate_result import gate_result
from reviewstate.reports.html import diffs
from reviewstate.reports.html.diffs import ShownFile
from reviewstate.reports.summary import summarise
from reviewstate.store.database import Store
from reviewstate.store.transaction import Transaction
from reviewstate.turns.diff import require_turn, session_diff, uncertain_lines
from reviewstate.util.errors import ToolError
from reviewstate.util.jsontext import Object
from reviewstate.vcs.patch import FileChange
from reviewstate.web import comments
from reviewstate.web.addresses import Parameters, number, required
from reviewstate.web.comments import Comment, Thread

_LINES_PER_PART = 1000
# What a file's heading counts as, so that a change of very many small files comes in parts too.
_LINES_PER_HEADING = 8


class Notes(NamedTuple):
    """What is shown below one line."""

    findings: list[Finding]
    comments: list[tuple[Comment, Thread]]


# A file's path, a line's number, and whether the line was removed.
_Place = tuple[str, int, bool]


def change(context: Context, parameters: Parameters) -> Object:
    """One part of the diff of a turn, or of a whole session."""
    turn_number = number(parameters, "turn")
    with context.open_store() as store:
        session_id = context.session_id(store, required(parameters, "id"))
        with store.read() as tx:
            session = tx.sessions.living(session_id)
            turn = require_turn(tx, session_id, turn_number) if turn_number else None
            reviews = _reviews_of(tx, session_id, turn)
            edits = tx.turns.edits(session_id, turn_number)
            threads = comments.threads(tx, session_id)
            presence = tx.presence.running(session_id)
            minor = _minor_findings(tx, reviews)
        summary = summarise(store, session)
        changes, uncertain, open_changes, problem = _read_files(store, session_id, turn_number)
    gate = gate_result(reviews, [turn], edits) if turn else summary.gate
    findings = [finding for each in open_changes for finding in each.findings] + minor
    parts = max(1, math.ceil(sum(map(_length, changes)) / _LINES_PER_PART))
    part = min(parts, number(parameters, "part") or 1)
    files = list(_files_in_part(changes, part))
    # The findings' line numbers are those of the session's last version of each file.
    last_turn = max((each.turn for each in summary.turns if each.files), default=None)
    notes = _notes(files, findings if turn_number in (None, last_turn) else [], threads)
    placed = [finding for each in notes.values() for finding in each.findings]
    return {
        "session": session,
        "summary": summary,
        "turn": turn,
        "gate": gate,
        "tests": tests_json(gate.tests) if gate else None,
        "test_groups": TEST_GROUPS,
        "rejections": [review for review in reviews if review.action == Action.BLOCK],
        "open_changes": open_changes,
        "findings": findings,
        "placed": placed,
        "objections": {key: text for each in open_changes for key, text in each.objections.items()},
        "outline": list(_outline(changes)),
        "files": files,
        "problem": problem,
        "uncertain": uncertain,
        "notes": notes,
        "threads": threads,
        "presence": presence,
        "can_be_woken": presence is not None and can_be_woken(presence),
        "first_turn": min((edit.turn for edit in edits), default=None),
        "part": part,
        "parts_count": parts,
    }


def _read_files(
    store: Store, session_id: str, turn: int | None
) -> tuple[list[FileChange], dict[str, set[int]], list[OpenChange], str]:
    """Return the diff, its uncertain lines and what is open, or else why they cannot be read."""
    try:
        changes = session_diff(store, session_id, turn, redacted=True)
        uncertain = uncertain_lines(store, session_id, turn)
        return changes, uncertain, open_changes_of(store, session_id), ""
    except (ToolError, OSError) as error:  # such as a repository that has been removed
        return [], {}, [], str(error)


def _reviews_of(tx: Transaction, session_id: str, turn: Turn | None) -> list[LoggedReview]:
    """List the decisions about a turn, or about the whole session, oldest first."""
    reviews = [each for each in tx.gates.reviews(session_id) if each.reason != Reason.UNCHANGED]
    if turn:
        following = tx.turns.get(session_id, turn.number + 1)
        end = following.started_at if following else math.inf
        reviews = [review for review in reviews if turn.started_at <= review.at < end]
    return reviews[::-1]


def _minor_findings(tx: Transaction, reviews: Sequence[LoggedReview]) -> list[Finding]:
    """List the last decision's findings that did not block, less the dismissed ones."""
    if not reviews:
        return []
    findings = [finding for finding in map(from_log, reviews[-1].findings) if not finding.blocks]
    return tx.ledger.open(reviews[-1].project or "", findings)


def _length(change: FileChange) -> int:
    return _LINES_PER_HEADING + change.hunks.count(b"\n")


def _outline(changes: Sequence[FileChange]) -> Iterator[tuple[ShownFile, int]]:
    """Yield each file without its lines, and the part in which it begins."""
    position = 0
    for each in changes:
        yield diffs.shown_file(each, line_budget=0), position // _LINES_PER_PART + 1
        position += _length(each)


def _files_in_part(changes: Sequence[FileChange], part: int) -> Iterator[ShownFile]:
    """Yield the files of one part. A long file goes on in the next."""
    start, end = (part - 1) * _LINES_PER_PART, part * _LINES_PER_PART
    position = 0
    for each in changes:
        first_line = position + _LINES_PER_HEADING
        if position < end and position + _length(each) > start:
            skipped = max(0, start - first_line)
            room = max(1, end - max(start, first_line))
            yield diffs.shown_file(each, room, skipped)
        position += _length(each)


def _notes(
    files: Sequence[ShownFile], findings: Sequence[Finding], threads: Sequence[Thread]
) -> dict[_Place, Notes]:
    """Put each finding and each comment on its line, if that is shown."""
    shown = {
        (file.path, line.number, line.sign == "-"): Markup(line.text)
        for file in files
        for line in file.lines
    }
    notes: dict[_Place, Notes] = {}
    for finding in findings:
        place = finding.file, finding.line or -1, False
        if place in shown:
            notes.setdefault(place, Notes([], [])).findings.append(finding)
    for thread in threads:
        for comment in thread.comments:
            place = comment.path, comment.line, comment.is_removed
            # Once the line has changed, the comment is only in its thread.
            if place in shown and shown[place].striptags() == " ".join(comment.code.split()):
                notes.setdefault(place, Notes([], [])).comments.append((comment, thread))
    return notes
