"""One hook call: its deadlines, the steps that every handler is made of, and its response."""

import contextlib
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from reviewstate.config.load import Config
from reviewstate.hosts.base import Host
from reviewstate.hosts.events import Agent, Event, EventKind
from reviewstate.mail.presence import close_session
from reviewstate.mail.runs import end_run
from reviewstate.model.records import MESSAGE_PREFIX, Envelope, Presence, Session
from reviewstate.store import failures
from reviewstate.store.database import Store
from reviewstate.store.repositories.sessions import edited
from reviewstate.store.transaction import Transaction
from reviewstate.util.errors import ToolError, describe
from reviewstate.util.strings import one_line, slug

if TYPE_CHECKING:
    from reviewstate.transcripts.capture import Batch


class Deadlines(NamedTuple):
    """Seconds for each step. What a step leaves undone waits for the next hook."""

    # For all waiting together, so that a hook that cannot write is gone within two seconds.
    database: float = 1.6
    transcript: float = 1.0
    # Subagents are looked for only when their parent's run ends.
    subagents: float | None = None
    # With the gate on, recording has no deadline.
    recording: float = 1.0


DEADLINES = {kind: Deadlines() for kind in EventKind} | {
    # Hosts give a prompt's hook 60 s, and a stop's far more.
    EventKind.PROMPT: Deadlines(recording=30),
    # A stop is the last good chance to take in a long turn.
    EventKind.STOP: Deadlines(transcript=4.0, subagents=0.5, recording=30),
    EventKind.INTERRUPT: Deadlines(subagents=0.15),
    EventKind.IDLE: Deadlines(subagents=0.15),
    EventKind.FAILURE: Deadlines(subagents=0.15),
    # Hosts give the last hook 1.5 s.
    EventKind.END: Deadlines(database=0.6, transcript=0.4, subagents=0.15, recording=0.6),
}


class HookResponse(NamedTuple):
    """What a handler returns. The host's `Events` renders it."""

    # For the model: context to add, or the reason why it may not stop.
    context: str | None = None
    block: str | None = None
    # For the person.
    notice: str | None = None
    # Claimed, and to be marked read once the response is written.
    shown: tuple[Envelope, ...] = ()

    def noting(self, *notices: str | None) -> "HookResponse":
        """Return this response with more notices for the person."""
        lines = filter(None, (self.notice, *notices))
        return self._replace(notice="\n".join(lines) or None)


class HookCall:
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
        from reviewstate.transcripts.capture import catch_up  # a start or a tool call reads none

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
        is_readable = self._batch.last and not self._batch.damaged
        self.has_transcript = is_readable and not self.event.transcript_lags
        is_whole = self._batch.last and self._read_subagents(path)
        if not is_whole and self.event.kind is EventKind.END:
            cause = ToolError(f"there was no time to read all of {path}: run `reviewstate import`")
            failures.record(self.store.path, self.event.name, "", cause)

    def _read_subagents(self, path: str) -> bool:
        """Take in the subagents' transcripts, and tell whether there was time for all."""
        seconds = self.deadlines.subagents
        if seconds is None:
            return True
        from reviewstate.transcripts.subagents import catch_up_subagents

        return catch_up_subagents(
            self.store, self.config, self.host, self.session, location=path, seconds=seconds
        )

    def record(self, tx: Transaction) -> Session:
        """Store the session, and the rest of the transcript that has been read."""
        session = self._record_session(tx)
        if self._batch:
            from reviewstate.transcripts.capture import store_batch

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
            self.notices.append(
                f"{MESSAGE_PREFIX} The {what} failed: {one_line(describe(error), 600)}"
            )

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
        if is_one_agent(self.agent):
            if self.event.cleared:
                self.sent += close_cleared(tx, self.agent, self.event)
            inherited = inherit_name(tx, self.agent, session)
            if inherited:
                return inherited
        place = slug(os.path.basename(self.root), 24)
        return tx.sessions.unique_name(f"{self.host.name}-{place}".strip("-"))


def is_one_agent(agent: Agent) -> bool:
    """Tell whether the sessions of a process come one after the other."""
    return agent.recognised and not agent.shared


def close_cleared(tx: Transaction, agent: Agent, event: Event) -> list[Envelope]:
    """End the session before a `/clear`, in case its own hook could not."""
    replies = []
    for presence in tx.presence.of_process(agent.process):
        if presence.id != event.session:
            replies += close_session(tx, presence.id, "ended")
            tx.presence.set_ended_in(presence.id, agent.process)
    return replies


def inherit_name(tx: Transaction, agent: Agent, heir: Session) -> str | None:
    """Take the name and the unread mail of the agent's last session, if it had one."""
    earlier = tx.sessions.find(tx.presence.take_ended_in(agent.process) or "")
    if earlier is None or not earlier.name or tx.presence.running(earlier.id):
        return None
    tx.sessions.save(earlier._replace(name=tx.sessions.unique_name(f"{earlier.name}-cleared")))
    tx.mail.forward(earlier.id, heir.id)
    return earlier.name
