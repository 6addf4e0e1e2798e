"""One hook call: the steps that every event's handler is made of."""

import contextlib
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from reviewstate.core.config.merged import Config
from reviewstate.core.errors import ToolError, describe
from reviewstate.core.records import Envelope, Presence, Session
from reviewstate.core.text.strings import MARK, one_line, slug
from reviewstate.hosts.base import Host
from reviewstate.hosts.events import Event, EventKind
from reviewstate.mail.runs import end_run
from reviewstate.store.db.database import Store
from reviewstate.store.db.transaction import Transaction
from reviewstate.store.repositories.sessions import edited
from reviewstate.system import failures
from reviewstate.turn import succession
from reviewstate.turn.deadlines import DEADLINES

if TYPE_CHECKING:
    from reviewstate.capture.transcript import Batch


class Call:
    """One event, with all that its handler needs and gathers."""

    def __init__(self, store: Store, config: Config, host: Host, event: Event, root: str) -> None:
        self.store = store
        self.config = config
        self.host = host
        self.event = event
        self.root = root
        self.session = event.session
        self.agent = host.events.agent()
        self.deadlines = DEADLINES[event.kind]
        self.notices: list[str] = []
        # Mail whose recipients may need waking.
        self.sent: list[Envelope] = []
        self.has_transcript = False
        self._batch: Batch | None = None

    def read_transcript(self) -> None:
        """Take in the transcript. Its last batch is left to `record`, which saves a sync."""
        from reviewstate.capture.transcript import catch_up  # a start or a tool call reads none

        with self.store.read() as tx:
            known = tx.sessions.find(self.session)
        if known is None:
            with self.store.transaction() as tx:
                self._record_session(tx)
        path, seconds = self.event.transcript, self.deadlines.transcript
        self._batch = catch_up(self.store, self.config, self.session, self.host, path, seconds)
        if path is None or self._batch is None:
            self.has_transcript = False
            return
        self.has_transcript = self._batch.last and not self.event.transcript_lags
        is_whole = self._batch.last and self._read_subagents(path)
        if not is_whole and self.event.kind is EventKind.END:
            cause = ToolError(f"there was no time to read all of {path}: run `reviewstate import`")
            failures.record(self.store.path, self.event.name, "", cause)

    def _read_subagents(self, path: str) -> bool:
        """Take in the subagents' transcripts, and tell whether there was time for all."""
        seconds = self.deadlines.subagents
        if seconds is None:
            return True
        from reviewstate.capture.subagents import catch_up_subagents

        return catch_up_subagents(
            self.store, self.config, self.host, self.session, location=path, seconds=seconds
        )

    def record(self, tx: Transaction) -> Session:
        """Store the session, and the rest of the transcript that has been read."""
        session = self._record_session(tx)
        if self._batch:
            from reviewstate.capture.transcript import store_batch

            store_batch(tx, self.session, self._batch)
            self._batch = None
        return session

    def arrive(self, tx: Transaction) -> Presence:
        """Record the session, and return its presence for the handler to adjust and save."""
        session = self.record(tx)
        presence = Presence(
            id=session.id,
            name=session.name,
            host=session.host,
            cwd=session.cwd,
            process=self.agent.process,
            shared=self.agent.shared,
            state="idle",
            seen_at=0,
            transcript=self.event.transcript,
            home=self.host.home(),
            turn=None,
            subagents=0,
            waiter=None,
        )
        before = tx.presence.get(self.session)
        if before is None:
            return presence
        restarted = self.event.kind is EventKind.START and before.process != self.agent.process
        if restarted and before.state == "busy":
            self.sent += end_run(tx, self.store.path, before)
            before = before._replace(state="idle")
        return presence._replace(
            state=before.state,
            seen_at=before.seen_at,
            turn=before.turn,
            subagents=before.subagents,
            waiter=before.waiter,
        )

    def go_idle(self, tx: Transaction, presence: Presence, may_wake: bool = True) -> None:
        """Save the session as idle. With `may_wake`, urgent mail left over will wake it."""
        tx.presence.save(presence._replace(state="idle", subagents=0))
        if may_wake and tx.inbox.has_urgent(self.session):  # it came while the session was busy
            self.sent += tx.inbox.available(self.session)

    @contextlib.contextmanager
    def reporting_failure(self, what: str) -> Iterator[None]:
        """Run a step whose failure is reported, and does not cost the rest of the hook."""
        try:
            yield
        except Exception as error:
            failures.record(self.store.path, what, "", error)
            self.notices.append(f"{MARK} The {what} failed: {one_line(describe(error), 600)}")

    def _record_session(self, tx: Transaction) -> Session:
        session = tx.sessions.find(self.session)
        if session is None:
            session = tx.sessions.create(self.session, state="editing")
        host = self.host.name
        fields = {"host": host, "resume_ids": session.resume_ids | {host: self.session}}
        if not session.name:
            fields["name"] = self._name(tx, session)
        if self.event.cwd:
            fields["cwd"] = self.event.cwd
        if self.event.model:
            fields["model"] = self.event.model
        return tx.sessions.save(edited(session, fields))

    def _name(self, tx: Transaction, session: Session) -> str:
        if succession.is_one_agent(self.agent):
            if self.event.cleared:
                self.sent += succession.close_cleared(tx, self.agent, self.event)
            inherited = succession.inherit_name(tx, self.agent, session)
            if inherited:
                return inherited
        place = slug(os.path.basename(self.root), 24)
        return tx.sessions.unique_name(f"{self.host.name}-{place}".strip("-"))
