"""Each MCP tool as a call of a command, with the text that the model gets back."""

import json
from collections.abc import Callable

from reviewstate.caller import find_caller
from reviewstate.config import paths
from reviewstate.context import Context
from reviewstate.mail import send
from reviewstate.mail.delivery import framed, take_framed
from reviewstate.mcp import history
from reviewstate.mcp.access import ProjectAccess
from reviewstate.mcp.wire import Wire
from reviewstate.model.records import USER, as_json
from reviewstate.reports import status
from reviewstate.secrets.scan import redact
from reviewstate.util import limits
from reviewstate.util.errors import InputError

# `who` lists only some of a session's files, since all could crowd the model's context.
_FILES_PER_SESSION = 20

_READ_BYTES = 32 * limits.KIB


class Tools:
    """The tools, as one call of one session sees them.

    No store stays open between calls, so the server goes on working after `db restore`.
    """

    def __init__(self, context: Context, wire: Wire, session: str | None) -> None:
        if not session:
            with context.open_store() as store:
                session = find_caller(store, prefer_process=True).session
        self._context = context._replace(caller=session)
        self._wire = wire

    def who(self) -> str:
        """List the running sessions, marking the caller's. Other projects' work is left out."""
        access = ProjectAccess(self._context)
        listed = []
        for session in status.running_sessions(self._context):
            is_same_project = (
                session.cwd is not None and paths.project_of(session.cwd) == access.project
            )
            if is_same_project or access.may_read_all:
                session = session._replace(
                    task=redact(session.task), files=session.files[:_FILES_PER_SESSION]
                )
            else:
                session = session._replace(cwd=None, task="", branch=None, files=())
            listed.append(as_json(session) | {"you": session.id == self._context.caller})
        return _json(listed)

    def send(self, to: str, body: str, kind: str) -> str:
        """Send mail from the caller."""
        [sent] = send.send(self._context, to=[to], body=body, kind=kind, sender=self._session())
        return _json(sent.to_json())

    def reply(self, mail_id: str, body: str, status: str) -> str:
        """Answer one envelope."""
        sent = send.reply(
            self._context, [mail_id], body=body, status=status, sender=self._session()
        )
        return _json(sent.to_json())

    def ask(self, to: str, body: str, seconds: float, cancelled: Callable[[], bool]) -> str:
        """Ask a session, and return its framed answer."""
        answer = send.ask(
            self._context,
            to=to,
            body=body,
            seconds=seconds,
            sender=self._session(),
            cancelled=cancelled,
        )
        with self._context.open_store() as store, store.read() as tx:
            text = framed(tx, [answer], _READ_BYTES)[0]
        self._wire.expect(text, [answer], counts_hop=False)
        return text

    def read(self, mail_id: str | None) -> str:
        """Return as much unread mail as fits in one response, or the whole of one envelope."""
        session = self._session()
        if mail_id is not None:
            return self._whole_envelope(session, mail_id)
        with self._context.open_store() as store, store.transaction() as tx:
            unread = take_framed(tx, tx.mail.mailbox(session), _READ_BYTES)
        if not unread.mail:
            return "No unread mail."
        self._wire.expect(unread.text, unread.mail)
        return unread.text

    def search(self, text: str, all_projects: bool, limit: int) -> str:
        """Search the caller's project, or all of them."""
        hits = history.search(self._context, text, all_projects, limit)
        return _json([hit.to_json() for hit in hits])

    def brief(self, session: str, all_projects: bool) -> str:
        """Return a session's brief."""
        return history.session_brief(self._context, session, all_projects)

    def conversation(self, session: str, start: int, all_projects: bool) -> str:
        """Return a page of a session's transcript."""
        return _json(history.conversation_page(self._context, session, start, all_projects))

    def blame(self, file: str, start: int, all_projects: bool) -> str:
        """Name the turns behind a file's lines."""
        return _json(history.blamed_ranges(self._context, file, start, all_projects))

    def _whole_envelope(self, session: str, mail_id: str) -> str:
        """Return the full text of an envelope that the session sent or received."""
        with self._context.open_store() as store, store.transaction() as tx:
            address = tx.mail.mailbox(session)
            envelope = tx.mail.show(mail_id)
            if address not in (envelope.to, envelope.sender):
                raise InputError(f"envelope {mail_id} is not this session's")
            return framed(tx, [envelope], 2 * limits.MAIL_BODY)[0]

    def _session(self) -> str:
        caller = self._context.caller
        if caller is None or caller == USER:
            raise InputError(
                "cannot tell which session is calling: are its reviewstate hooks installed?"
            )
        return caller


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
