"""What each MCP tool does. The store is opened for one call, so a restore cannot strand it."""

import json
from collections.abc import Callable

from reviewstate.core import limits
from reviewstate.core.errors import InputError
from reviewstate.core.records import USER, as_json
from reviewstate.history.search import search
from reviewstate.mail import post
from reviewstate.mail.caller import find_caller
from reviewstate.mail.delivery import framed, take_framed
from reviewstate.mail.presence import who
from reviewstate.mcp.wire import Wire
from reviewstate.store.db.database import Store
from reviewstate.store.repositories.search import Scope
from reviewstate.system import paths
from reviewstate.system.config_files import load_config

_READ_BYTES = 32 * limits.KIB


class Tools:
    def __init__(self, database: str, config_path: str, session: str | None, wire: Wire) -> None:
        self._store, self._wire = Store(database), wire
        self._config = load_config(paths.workspace_root(paths.cwd() or "/"), config_path)
        self._caller = session or find_caller(self._store, prefer_process=True).session

    def __enter__(self) -> "Tools":
        return self

    def __exit__(self, *_: object) -> None:
        self._store.close()

    def who(self) -> str:
        return _json(
            [as_json(found) | {"you": found.id == self._caller} for found in who(self._store)]
        )

    def send(self, to: str, body: str, kind: str) -> str:
        return _json(as_json(post.send(self._store, self._config, self._session(), to, body, kind)))

    def reply(self, mail_id: str, body: str, status: str) -> str:
        sent = post.reply(self._store, self._config, self._session(), [mail_id], body, status)
        return _json(as_json(sent))

    def ask(self, to: str, body: str, seconds: float, cancelled: Callable[[], bool]) -> str:
        answer = post.ask(self._store, self._config, self._session(), to, body, seconds, cancelled)
        with self._store.read() as tx:
            return self._wire.carries(framed(tx, [answer], _READ_BYTES)[0], [answer], steers=False)

    def read(self, mail_id: str | None) -> str:
        session = self._session()
        with self._store.transaction() as tx:
            address = tx.mail.mailbox(session)
            if mail_id is None:
                text, mail = take_framed(tx, address, _READ_BYTES)
                return self._wire.carries(text, mail) if mail else "No unread mail."
            envelope = tx.mail.show(mail_id)
            if address not in (envelope.to, envelope.sender):
                raise InputError(f"envelope {mail_id} is not this session's")
            return framed(tx, [envelope], 2 * limits.MAIL_BODY)[0]

    def search(self, text: str, all_projects: bool, limit: int) -> str:
        with self._store.read() as tx:
            session = tx.sessions.find(self._caller or "")
        project = (session and session.project) or paths.project_of(paths.require_cwd())
        return _json(
            as_json(
                search(self._store, text, Scope(project=None if all_projects else project), limit)
            )
        )

    def _session(self) -> str:
        if self._caller in (None, USER):
            raise InputError(
                "cannot tell which session is calling: are its reviewstate hooks installed?"
            )
        return str(self._caller)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
