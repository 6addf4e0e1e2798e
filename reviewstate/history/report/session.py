"""One self-contained HTML page for a session."""

import heapq
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

from reviewstate.capture.secret_files import without_secret_files
from reviewstate.core.records import CHECKPOINT, Envelope
from reviewstate.core.review.state import PASSES, LoggedReview, Reason
from reviewstate.core.text.jsontext import as_text
from reviewstate.core.workspace.drafts import Checkpoint
from reviewstate.history import usage
from reviewstate.history.report.page import write_page
from reviewstate.history.report.turns import turn_changes, usage_by_turn
from reviewstate.history.summary import summarise
from reviewstate.history.transcript import entries
from reviewstate.store.db.database import Store
from reviewstate.store.db.transaction import Transaction
from reviewstate.store.repositories.ledger import CountedFinding

_CHARTED_TURNS = 30
_CHARTED_FINDINGS = 100


class Track(NamedTuple):
    """One finding across turns."""

    rule: str
    file: str
    message: str
    present: list[bool]


class Moment(NamedTuple):
    """One item of the timeline: an entry, a checkpoint, a change, a review or mail."""

    at: int
    kind: str
    item: Any


def write_report(store: Store, name: str, file: BinaryIO) -> None:
    """Write a session's page, reading its transcript a part at a time."""
    with store.read() as tx:
        session = tx.sessions.show(name)
        reviews = tx.gates.reviews(session.id)[::-1]
        mail = tx.mail.of_session(session.id)
        counted = tx.ledger.show(session.id, idle="never")
        checkpoints = tx.workspaces.checkpoints(session.id)
        names = _names(tx, mail)
        entry_count = tx.chat.last_sequence(session.id)
        turns = tx.overview.turns(session.id)
        responses = tx.usage.responses(session.id)
    changes = turn_changes(store, session.id)
    decisions = [review for review in reviews if review.reason != Reason.UNCHANGED]
    timeline = heapq.merge(
        _conversation(store, session.id, checkpoints),
        [Moment(change.at, "change", change) for change in changes],
        [Moment(review.at, "review", review) for review in decisions],
        [Moment(envelope.ts, "mail", envelope) for envelope in mail],
        key=lambda moment: moment.at,
    )
    by_model = usage.grouped(responses, usage.GROUPINGS["model"])
    write_page(
        "session.html",
        file,
        session=session,
        summary=summarise(store, session),
        timeline=timeline,
        changes=changes,
        tracks=_tracks(reviews, counted),
        names=names,
        counts={
            "entries": entry_count,
            "gate decisions": len(reviews),
            "mail": len(mail),
            "checkpoints": len(checkpoints),
        },
        used=usage.combined(by_model),
        by_model=sorted(by_model, key=lambda total: -total.tokens.total),
        by_turn=usage_by_turn(turns, responses),
    )


def _names(tx: Transaction, mail: list[Envelope]) -> dict[str, str]:
    addresses = {address for envelope in mail for address in (envelope.sender, envelope.to)}
    sessions = [tx.sessions.find(address) for address in addresses]
    return {session.id: session.name for session in sessions if session and session.name}


def _conversation(store: Store, session_id: str, checkpoints: list[Checkpoint]) -> Iterator[Moment]:
    """Yield the entries, with each checkpoint after its entry or in place of its own marker."""
    numbered = {checkpoint.sequence: checkpoint for checkpoint in checkpoints}
    if 0 in numbered:
        yield Moment(numbered[0].at, "checkpoint", numbered[0])
    for entry in without_secret_files(entries(store, session_id)):
        checkpoint = numbered.get(entry.sequence)
        if not checkpoint or entry.event_type != CHECKPOINT:
            yield Moment(entry.at, "entry", entry)
        if checkpoint:
            yield Moment(entry.at, "checkpoint", checkpoint)


def _tracks(reviews: list[LoggedReview], counted: list[CountedFinding]) -> list[Track]:
    """Chart each finding from the gate's decisions, which outlast the ledger, else from that."""
    tracks = _tracks_of_reviews(reviews)
    last_turn = max((turn for finding in counted for turn in finding.history), default=0)
    turns = range(max(1, last_turn - _CHARTED_TURNS + 1), last_turn + 1)
    for finding in counted:
        if finding.fingerprint not in tracks:
            present = [turn in finding.history for turn in turns]
            tracks[finding.fingerprint] = Track(
                finding.rule, finding.file, finding.message, present
            )
    most_present_first = sorted(tracks.values(), key=lambda track: -sum(track.present))
    return most_present_first[:_CHARTED_FINDINGS]


def _tracks_of_reviews(reviews: list[LoggedReview]) -> dict[str, Track]:
    verdicts = [review for review in reviews if review.findings or review.reason in PASSES]
    turns = verdicts[-_CHARTED_TURNS:]
    tracks: dict[str, Track] = {}
    for turn, review in enumerate(turns):
        for finding in review.findings:
            fingerprint = as_text(finding.get("fingerprint"))
            if fingerprint not in tracks:
                tracks[fingerprint] = Track(
                    rule=as_text(finding.get("rule")),
                    file=as_text(finding.get("file")),
                    message=as_text(finding.get("message")),
                    present=[False] * len(turns),
                )
            tracks[fingerprint].present[turn] = True
    return tracks
