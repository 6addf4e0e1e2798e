"""One hook call: the steps that every event's handler is made of."""

import contextlib
import os
from collections.abc import Iterator

from reviewstate.capture.transcript import Batch, catch_up, store_batch
from reviewstate.core.config.merged import Config
from reviewstate.core.errors import ToolError, describe
from reviewstate.core.records import Envelope, Presence, Session
from reviewstate.core.text.strings import MARK, one_line, slug
from reviewstate.hosts.base import Host
from reviewstate.hosts.events import Event, EventKind
from reviewstate.mail.presence import end_run
from reviewstate.store.db.database import Store
from reviewstate.store.db.transaction import Transaction
from reviewstate.store.repositories.sessions import edited
from reviewstate.system import failures

# Hosts allow little time at the end, so a stop is the last good chance to take in a long turn.
_CATCH_UP_SECONDS = {EventKind.STOP: 4.0, EventKind.END: 0.4}


class Call:
    def __init__(self, store: Store, config: Config, host: Host, event: Event, root: str) -> None:
        self.store, self.config, self.host, self.event, self.root = store, config, host, event, root
        self.session = event.session
        self.agent = host.events.agent()
        self.notices: list[str] = []
        # Mail whose recipients may need waking.
        self.sent: list[Envelope] = []
        self.has_transcript = False
        self._batch: Batch | None = None

    def read_transcript(self) -> None:
        """Its last batch waits for the handler's transaction, which saves a sync."""
        with self.store.read() as tx:
            known = tx.sessions.find(self.session)
        if known is None:
            with self.store.transaction() as tx:
                self._record_session(tx)
        seconds, path = _CATCH_UP_SECONDS.get(self.event.kind, 1.0), self.event.transcript
        self._batch = catch_up(self.store, self.config, self.session, self.host, path, seconds)
        self.has_transcript = self._batch is not None and self._batch.last
        if self._batch and not self._batch.last and self.event.kind is EventKind.END:
            cause = ToolError(f"part of {path} is not stored yet: `reviewstate import` takes it in")
            failures.record(self.store.path, self.event.name, "", cause)

    def record(self, tx: Transaction) -> Session:
        session = self._record_session(tx)
        if self._batch:
            store_batch(tx, self.session, self._batch)
            self._batch = None
        return session

    def arrive(self, tx: Transaction) -> Presence:
        """Record the session, and return its presence for the handler to adjust and save."""
        session, before = self.record(tx), tx.presence.get(self.session)
        restarted = (
            before and before.process != self.agent.process and self.event.kind is EventKind.START
        )
        if before and restarted and before.state == "busy":
            self.sent += end_run(tx, self.store.path, before)
            before = before._replace(state="idle")
        return Presence(
            id=session.id,
            name=session.name,
            host=session.host,
            cwd=session.cwd,
            process=self.agent.process,
            shared=self.agent.shared,
            state=before.state if before else "idle",
            seen_at=before.seen_at if before else 0,
            transcript=self.event.transcript,
            home=self.host.home(),
            turn=before.turn if before else None,
            subagents=before.subagents if before else 0,
            waiter=before.waiter if before else None,
        )

    def go_idle(self, tx: Transaction, presence: Presence, may_wake: bool = True) -> None:
        tx.presence.save(presence._replace(state="idle", subagents=0))
        if may_wake and tx.inbox.has_urgent(self.session):  # it came while the session was busy
            self.sent += tx.inbox.available(self.session)

    @contextlib.contextmanager
    def aside(self, what: str) -> Iterator[None]:
        """A step whose failure is reported, and does not cost the rest of the hook."""
        try:
            yield
        except Exception as error:
            failures.record(self.store.path, what, "", error)
            self.notices.append(f"{MARK} The {what} failed: {one_line(describe(error), 600)}")

    def _record_session(self, tx: Transaction) -> Session:
        event, name = self.event, self.host.name
        session = tx.sessions.find(self.session) or tx.sessions.create(
            self.session, state="editing"
        )
        place = slug(os.path.basename(self.root), 24)
        fields = {
            "host": name,
            "name": session.name or tx.sessions.unique_name(f"{name}-{place}".strip("-")),
            "cwd": event.cwd or session.cwd,
            "model": event.model or session.model,
            "resume_ids": session.resume_ids | {name: self.session},
        }
        return tx.sessions.save(edited(session, fields))
