"""`status` and `who`: who is running, what was done lately, and what needs the person."""

import os
from typing import NamedTuple

from reviewstate.attention.item import Item
from reviewstate.attention.open_changes import needing_the_person
from reviewstate.attention.queue import blind_spots, needs_you
from reviewstate.config import paths
from reviewstate.config.load import Config
from reviewstate.context import Context
from reviewstate.mail.presence import RunningSession, who
from reviewstate.model.records import as_json, optional_iso
from reviewstate.model.turns import ON_DISK
from reviewstate.reports.summary import Summary, summarise, tool_edits
from reviewstate.store import failures
from reviewstate.store.database import Store
from reviewstate.store.repositories.overview import (
    BlockedSession,
    OverBudgetFinding,
    Savings,
    UnreadMail,
)
from reviewstate.store.repositories.sessions import Selection
from reviewstate.transcripts.capture import unstored_entries
from reviewstate.util import clock, times
from reviewstate.util.jsontext import Object
from reviewstate.util.strings import one_line


class Status(NamedTuple):
    """Who is running, what waits, and what needs the person."""

    needs_you: list[Item]
    # The ways in which a running agent could be waiting that `needs_you` would not show.
    cannot_see: list[str]
    running: list[RunningSession]
    # The sessions that were active in the time that was asked for, the latest first.
    recent: list[Summary]
    unread: list[UnreadMail]
    blocked: list[BlockedSession]
    findings: list[OverBudgetFinding]
    reviews_run: int
    reviews_cached: int
    savings: Savings
    reviewers: list[str]
    database: str
    database_size: int
    pruned_at: int | None
    # In the last day.
    hook_failures: int

    def to_json(self) -> Object:
        """Return the status as `status` prints it."""
        return {
            "needs_you": as_json(self.needs_you),
            "cannot_see": self.cannot_see,
            "running": as_json(self.running),
            "recent": as_json(self.recent),
            "unread": [
                {"address": box.address, "name": box.name, "count": box.unread}
                for box in self.unread
            ],
            "blocked": [{"session": each.session, "name": each.name} for each in self.blocked],
            "findings": [_finding_json(finding) for finding in self.findings],
            "reviews": {
                "run": self.reviews_run,
                "cached": self.reviews_cached,
                "reviewers": self.reviewers,
                "follow_ups": self.savings.follow_ups,
                "sent_bytes": self.savings.sent_bytes,
                "bytes_saved_by_cache": self.savings.saved_by_cache,
                "bytes_saved_by_follow_ups": self.savings.saved_by_follow_ups,
            },
            "database": {"path": self.database, "size": self.database_size},
            "last_prune": optional_iso(self.pruned_at),
            "hook_failures": self.hook_failures,
        }


def gather_status(context: Context, since: str = "24h") -> Status:
    """Return who is running, what was done since a time, and what needs the person."""
    start = times.parse_moment(since, clock.now())
    with context.open_store() as store:
        config = context.config()
        queue = needs_you(store, config)
        running = _running_with_work(store, config)
        blocked, findings = needing_the_person(store, config)
        with store.read() as tx:
            recent = tx.sessions.selected(Selection(since=start))
            unread = tx.overview.unread()
            reviews_run, reviews_cached = tx.overview.reviews()
            savings = tx.overview.savings()
            pruned_at = tx.overview.pruned_at()
        return Status(
            needs_you=queue,
            cannot_see=blind_spots(store),
            running=running,
            recent=[summarise(store, session) for session in recent],
            unread=unread,
            blocked=blocked,
            findings=findings,
            reviews_run=reviews_run,
            reviews_cached=reviews_cached,
            savings=savings,
            reviewers=list(config.review.reviewers),
            database=store.path,
            database_size=_size_with_wal(store.path),
            pruned_at=pruned_at,
            hook_failures=len(failures.since(store.path, clock.now() - times.DAY)),
        )


def running_sessions(context: Context) -> list[RunningSession]:
    """List the running sessions, each with its task, its branch and the files that it changed."""
    with context.open_store() as store:
        return _running_with_work(store, context.config())


def _running_with_work(store: Store, config: Config) -> list[RunningSession]:
    return [_with_work(store, config, session) for session in who(store)]


def _with_work(store: Store, config: Config, session: RunningSession) -> RunningSession:
    root = paths.workspace_root(session.cwd or "/")
    with store.read() as tx:
        turn = tx.turns.last(session.id)
        task = tx.sessions.show(session.id).title
        presence = tx.presence.get(session.id)
        files = {edit.path for edit in tx.turns.edits(session.id) if edit.place == ON_DISK}
        entries = []
        if turn:
            entries = tx.overview.edit_events(session.id, turn.sequence)
    if presence and presence.state == "busy":  # the present turn is not in the record yet
        entries += unstored_entries(store, config, presence)
        for edit in tool_edits(entries):
            path = os.path.realpath(os.path.join(session.cwd or root, edit.path))
            files.add(os.path.relpath(path, root))
    branch = paths.branch_of(root)
    if turn:
        branch = branch or turn.branch
        if turn.prompt and not turn.undoes:
            task = turn.prompt
    return session._replace(task=one_line(task), branch=branch, files=tuple(sorted(files)))


def _finding_json(finding: OverBudgetFinding) -> Object:
    return {
        "session": finding.session,
        "name": finding.name,
        "fingerprint": finding.fingerprint,
        "rule": finding.rule,
        "file": finding.file,
        "message": finding.message,
    }


def _size_with_wal(database: str) -> int:
    files = (database, database + "-wal")
    return sum(os.path.getsize(path) for path in files if os.path.exists(path))
