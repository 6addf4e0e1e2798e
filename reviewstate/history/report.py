"""One self-contained HTML page for a session."""

import heapq
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from reviewstate.core.review.state import PASSES, LoggedReview
from reviewstate.core.text.jsontext import as_text
from reviewstate.core.text.strings import one_line, printable
from reviewstate.core.times import iso
from reviewstate.history.transcript import entries
from reviewstate.store.db.database import Store
from reviewstate.store.repositories.ledger import CountedFinding

_CHARTED_TURNS = 30
_CHARTED_FINDINGS = 100
_QUIET_REASONS = ("unchanged",)


class Track(NamedTuple):
    """One finding across turns."""

    rule: str
    file: str
    message: str
    present: list[bool]


def write_report(store: Store, session: str, file: BinaryIO) -> None:
    with store.read() as tx:
        found = tx.sessions.show(session)
        reviews = tx.gates.reviews(found.id)[::-1]
        mail = tx.mail.of_session(found.id)
        tallies = tx.ledger.show(found.id, idle="never")
        checkpoints = tx.workspaces.checkpoints(found.id)
        others = map(
            tx.sessions.find, {a for envelope in mail for a in (envelope.sender, envelope.to)}
        )
        names = {other.id: other.name for other in others if other and other.name}
        count = tx.chat.last_sequence(found.id)
    numbered = {checkpoint.sequence: checkpoint for checkpoint in checkpoints}

    def conversation() -> Iterator[tuple[int, str, Any]]:
        yield from ((c.at, "checkpoint", c) for c in checkpoints if c.sequence == 0)
        for entry in entries(store, found.id):
            checkpoint = numbered.get(entry.sequence)
            if not checkpoint or entry.event_type != "checkpoint":
                yield entry.at, "entry", entry
            if checkpoint:
                yield entry.at, "checkpoint", checkpoint

    timeline = heapq.merge(
        conversation(),
        ((r.at, "review", r) for r in reviews if r.reason not in _QUIET_REASONS),
        ((envelope.ts, "mail", envelope) for envelope in mail),
        key=lambda item: item[0],
    )
    counts = {
        "entries": count,
        "gate decisions": len(reviews),
        "mail": len(mail),
        "checkpoints": len(numbered),
    }
    page = _environment().get_template("report.html")
    tracks = _tracks(reviews, tallies)
    for piece in page.generate(
        session=found, timeline=timeline, tracks=tracks, names=names, counts=counts
    ):
        file.write(piece.encode(errors="replace"))


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("reviewstate.history", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters |= {"iso": iso, "one_line": one_line}
    return environment


def _tracks(reviews: list[LoggedReview], tallies: list[CountedFinding]) -> list[Track]:
    """From the gate's decisions, which outlast the ledger; else from `ledger record`."""
    turns = [r for r in reviews if r.findings or r.reason in PASSES][-_CHARTED_TURNS:]
    tracks: dict[str, Track] = {}
    for turn, review in enumerate(turns):
        for finding in review.findings:
            rule, file, message, key = (
                as_text(finding.get(name)) for name in ("rule", "file", "message", "fingerprint")
            )
            tracks.setdefault(key, Track(rule, file, message, [False] * len(turns))).present[
                turn
            ] = True
    last = max((turn for tally in tallies for turn in tally.history), default=0)
    shown = range(max(1, last - _CHARTED_TURNS + 1), last + 1)
    for tally in tallies:
        present = [turn in tally.history for turn in shown]
        tracks.setdefault(tally.fingerprint, Track(tally.rule, tally.file, tally.message, present))
    return sorted(tracks.values(), key=lambda track: -sum(track.present))[:_CHARTED_FINDINGS]
