"""One page on a session: its conversation, and what each turn changed and used."""

import heapq
from bisect import bisect_right
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from reviewstate.model.checkpoints import Checkpoint
from reviewstate.model.gate import PASSES, LoggedReview, Reason
from reviewstate.model.records import CHECKPOINT, Envelope
from reviewstate.model.turns import IN_INDEX, FileEdit, Turn
from reviewstate.reports import usage
from reviewstate.reports.conversation import stored_entries
from reviewstate.reports.html import diffs
from reviewstate.reports.html.diffs import Diff, LineBudget, ShownFile
from reviewstate.reports.html.page import write_page
from reviewstate.reports.html.timeline import TimelineItem, with_tools_folded
from reviewstate.reports.summary import summarise
from reviewstate.secrets.tool_calls import without_secret_files
from reviewstate.store.database import Store
from reviewstate.store.repositories.ledger import CountedFinding
from reviewstate.store.repositories.usage import ModelResponse
from reviewstate.store.transaction import Transaction
from reviewstate.turns.diff import session_diff
from reviewstate.turns.versions import by_path
from reviewstate.util.errors import ToolError
from reviewstate.util.jsontext import as_text

_CHARTED_TURNS = 30
_CHARTED_FINDINGS = 100


class FindingHistory(NamedTuple):
    """One finding, and for each turn whether it was reported."""

    rule: str
    file: str
    message: str
    present: list[bool]


class TurnChange(NamedTuple):
    """A turn that changed files, and when the last of that was recorded."""

    at: int
    turn: Turn
    diff: Diff


def write_session(store: Store, name: str, file: BinaryIO) -> None:
    """Write a session's page, reading its transcript a part at a time."""
    with store.read() as tx:
        session = tx.sessions.show(name)
        reviews = tx.gates.reviews(session.id)[::-1]
        mail = tx.mail.of_session(session.id)
        counted = tx.ledger.show(session.id, idle="never")
        checkpoints = tx.workspaces.checkpoints(session.id)
        names = names_in(tx, mail)
        entry_count = tx.chat.last_sequence(session.id)
        turns = tx.overview.turns(session.id)
        responses = tx.usage.responses(session.id)
    changes = _turn_changes(store, session.id)
    decisions = [review for review in reviews if review.reason != Reason.UNCHANGED]
    timeline = heapq.merge(
        _conversation(store, session.id, checkpoints),
        [TimelineItem(change.at, "change", change) for change in changes],
        [TimelineItem(review.at, "review", review) for review in decisions],
        [TimelineItem(envelope.ts, "mail", envelope) for envelope in mail],
        key=lambda moment: moment.at,
    )
    by_model = usage.grouped(responses, usage.GROUPINGS["model"])
    write_page(
        "session.html",
        file,
        session=session,
        summary=summarise(store, session),
        timeline=with_tools_folded(timeline),
        changes=changes,
        tracks=_finding_histories(reviews, counted),
        names=names,
        counts={
            "entries": entry_count,
            "gate decisions": len(reviews),
            "mail": len(mail),
            "checkpoints": len(checkpoints),
        },
        used=usage.combined(by_model),
        by_model=sorted(by_model, key=lambda total: -total.tokens.total),
        by_turn=_usage_by_turn(turns, responses),
    )


def names_in(tx: Transaction, mail: list[Envelope]) -> dict[str, str]:
    """Name the sessions that sent or received some mail, by their ids."""
    addresses = {address for envelope in mail for address in (envelope.sender, envelope.to)}
    sessions = [tx.sessions.find(address) for address in addresses]
    return {session.id: session.name for session in sessions if session and session.name}


def _conversation(
    store: Store, session_id: str, checkpoints: list[Checkpoint]
) -> Iterator[TimelineItem]:
    """Yield the entries, with each checkpoint after its entry or in place of its own marker."""
    numbered = {checkpoint.sequence: checkpoint for checkpoint in checkpoints}
    if 0 in numbered:
        yield TimelineItem(numbered[0].at, "checkpoint", numbered[0])
    for entry in without_secret_files(stored_entries(store, session_id)):
        checkpoint = numbered.get(entry.sequence)
        if not checkpoint or entry.event_type != CHECKPOINT:
            yield TimelineItem(entry.at, "entry", entry)
        if checkpoint:
            yield TimelineItem(entry.at, "checkpoint", checkpoint)


def _finding_histories(
    reviews: list[LoggedReview], counted: list[CountedFinding]
) -> list[FindingHistory]:
    """Chart each finding across turns, the most persistent first.

    The gate's decisions outlast the ledger, so that is used only for the findings that they lack.
    """
    histories = _histories_from_reviews(reviews)
    last_turn = max((turn for finding in counted for turn in finding.history), default=0)
    turns = range(max(1, last_turn - _CHARTED_TURNS + 1), last_turn + 1)
    for finding in counted:
        if finding.fingerprint not in histories:
            present = [turn in finding.history for turn in turns]
            histories[finding.fingerprint] = FindingHistory(
                finding.rule, finding.file, finding.message, present
            )
    most_present_first = sorted(histories.values(), key=lambda history: -sum(history.present))
    return most_present_first[:_CHARTED_FINDINGS]


def _histories_from_reviews(reviews: list[LoggedReview]) -> dict[str, FindingHistory]:
    verdicts = [review for review in reviews if review.findings or review.reason in PASSES]
    turns = verdicts[-_CHARTED_TURNS:]
    histories: dict[str, FindingHistory] = {}
    for turn, review in enumerate(turns):
        for finding in review.findings:
            fingerprint = as_text(finding.get("fingerprint"))
            if fingerprint not in histories:
                histories[fingerprint] = FindingHistory(
                    rule=as_text(finding.get("rule")),
                    file=as_text(finding.get("file")),
                    message=as_text(finding.get("message")),
                    present=[False] * len(turns),
                )
            histories[fingerprint].present[turn] = True
    return histories


def _turn_changes(store: Store, session_id: str) -> list[TurnChange]:
    """List the turns that changed files, oldest first.

    A page shows only so many lines of diff, and the latest turns get them first.
    """
    by_turn: dict[int, list[FileEdit]] = {}
    with store.read() as tx:
        for edit in tx.turns.edits(session_id):
            if edit.place != IN_INDEX:
                by_turn.setdefault(edit.turn, []).append(edit)
        turns = [tx.turns.get(session_id, number) for number in sorted(by_turn, reverse=True)]
    budget = LineBudget()
    changes = []
    for turn in filter(None, turns):
        edits = by_turn[turn.number]
        files = _files(store, turn, edits, budget)
        if files:
            changes.append(TurnChange(edits[-1].at, turn, diffs.diff_of(files)))
    return sorted(changes, key=lambda change: (change.at, change.turn.number))


def _files(store: Store, turn: Turn, edits: list[FileEdit], budget: LineBudget) -> list[ShownFile]:
    if budget.lines == 0:
        return _listed_without_diff(edits, diffs.LEFT_OUT)
    try:
        return budget.fit(session_diff(store, turn.session, turn.number, redacted=True))
    except (ToolError, OSError):  # such as a repository that has been removed
        return _listed_without_diff(edits, diffs.UNREADABLE)


def _listed_without_diff(edits: list[FileEdit], note: str) -> list[ShownFile]:
    return [
        ShownFile(path, sum(edit.added for edit in own), sum(edit.removed for edit in own), note)
        for path, own in by_path(edits).items()
    ]


def _usage_by_turn(turns: list[Turn], responses: list[ModelResponse]) -> dict[str, usage.Total]:
    """Total responses by the number of the last turn to start before them."""
    starts = [turn.started_at for turn in turns]
    numbers = [0, *(turn.number for turn in turns)]

    def turn_of(response: ModelResponse) -> str:
        return str(numbers[bisect_right(starts, response.at)])

    return {total.key: total for total in usage.grouped(responses, turn_of)}
