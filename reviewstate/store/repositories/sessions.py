"""Sessions and their key/value state."""

import builtins
import json
import re
from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

from reviewstate.config import paths
from reviewstate.model.records import SHORTEST_PREFIX, STATES, USER, Session
from reviewstate.model.transcripts import Rank
from reviewstate.store import sql
from reviewstate.store.executor import (
    Repository,
    Row,
    new_id,
    prefix_range,
    sql_limit,
    sql_list,
    to_record,
)
from reviewstate.util import clock, jsontext, limits
from reviewstate.util.errors import InputError, require_choice
from reviewstate.util.strings import clean, one_line

_TEXTS = ("name", "title", "brief", "blueprint", "host", "model", "role", "cwd")
_EDITABLE = (*_TEXTS, "owner", "resume_ids", "state", "auto_continue")
# A UUID, a hash, or an id of opencode's. Digits alone are a number or a time that someone chose.
_GENERATED_ID = r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?!\d+$)[0-9a-f]{16,}|ses_\w{20,}"


class Selection(NamedTuple):
    """Which sessions to list. None leaves a field open."""

    # The earliest time of their latest activity.
    since: int = 0
    projects: Sequence[str] | None = None
    host: str | None = None
    state: str | None = None
    archived: bool = False
    subagents: bool = False


def blank_session(session_id: str, at: int) -> Session:
    """Return a new session's record, which is not stored yet."""
    limits.check_identifier("a session id", session_id)
    if session_id == USER:
        raise InputError(f"{USER!r} is the person's mail address, and cannot be a session")
    fields: dict[str, Any] = dict.fromkeys(Session._fields)
    fields.update(
        id=clean(session_id),
        title="",
        brief="",
        resume_ids={},
        state="draft",
        auto_continue=True,
        created_at=at,
        updated_at=at,
    )
    return Session(**fields)


def edited(session: Session, fields: dict[str, Any]) -> Session:
    """Return the session with the fields that a person may set checked and changed."""
    fields = {"host" if key == "driver" else key: value for key, value in fields.items()}
    for key, value in fields.items():
        require_choice("a session's field", key, _EDITABLE)
        if value is None and key not in ("title", "brief"):
            continue
        if key in _TEXTS:
            limits.check_text(key, value, limits.IDENTIFIER if key == "name" else limits.VALUE)
            fields[key] = clean(value)
    if fields.get("name") == USER:
        raise InputError(f"{USER!r} is the person's mail address, and cannot name a session")
    if "state" in fields:
        require_choice("the state", fields["state"], STATES[:-1])
    if not isinstance(fields.get("resume_ids", {}), dict):
        raise InputError("resume_ids must map each driver to its id")
    if fields.get("cwd") and fields["cwd"] != session.cwd:
        fields["project"] = clean(paths.project_of(fields["cwd"]))
    return session._replace(**fields)


def candidates(sessions: list[Any]) -> str:
    """Name the first ten of some sessions or presences, for an error message."""
    labels = []
    for session in sessions[:10]:
        label = f"{session.name} ({session.id})" if session.name else session.id
        labels.append(one_line(label))
    return ", ".join(labels)


class Sessions(Repository):
    """Sessions and their values. A `session` is an id, a name, or a generated id's prefix."""

    def create(self, id: str | None = None, **fields: Any) -> Session:
        """Create a session. `fields` are those of `update`."""
        if id is None:
            id = new_id()
        session = edited(blank_session(id, clock.now()), fields)
        if self.find(session.id):
            raise InputError(f"session {session.id} already exists: use `session update`")
        self.add(session)
        return session

    def show(self, session: str) -> Session:
        """Return the session, also when it is archived or deleted."""
        found = self.match(session)
        if found is None:
            raise InputError(
                f"unknown session {one_line(session)!r}: see `reviewstate session list`"
            )
        return found

    def list(self, *, all: bool = False, limit: int | None = None) -> builtins.list[Session]:
        """List sessions, not subagents, by latest activity; `all` includes the archived ones."""
        return self.selected(Selection(archived=all), limit)

    def update(self, session: str, **fields: Any) -> Session:
        """Change a session's fields.

        They are name, title, brief, blueprint, host, model, role, cwd, owner, resume_ids, state
        and auto_continue.
        """
        changed = edited(self.living(session), fields)
        if "title" in fields:
            rank = Rank.SET if changed.title else Rank.NONE
            self._db.change(sql.TITLE_RANK_PUT, id=changed.id, title_rank=int(rank))
        return self.save(changed)

    def archive(self, session: str) -> Session:
        """Hide the session from listings, and keep it from prune."""
        found = self.living(session)
        return self.save(found._replace(archived_at=found.archived_at or clock.now()))

    def reject(self, session: str) -> Session:
        """Mark the session's work as turned down, and archive it."""
        return self.save(self.archive(session)._replace(rejected_at=clock.now()))

    def restore(self, session: str) -> Session:
        """Undo `archive` and `reject`."""
        return self.save(self.living(session)._replace(archived_at=None, rejected_at=None))

    def delete(self, session: str, *, purge: bool = False) -> Session:
        """Keep only an unlisted record and the transcript; with `purge`, not those either."""
        from reviewstate.store.repositories.debts import Debts  # here for start-up time

        found = self.show(session)._replace(state="deleted")
        for subagent in self.subagents(found.id):
            if subagent.id != found.id:
                self.delete(subagent.id, purge=purge)
        if purge:
            self._db.change(sql.MAIL_REMOVE_READ_FROM, sender=found.id)
        Debts(self._db).write_off(found.id)
        self._forget_findings(found.id, purge)
        if purge:
            self._db.change(sql.SESSION_REMOVE, id=found.id)
            self._db.change(sql.PURGED_PUT, id=found.id, at=clock.now(), by_prune=False)
            return found
        self.strip(found.id)
        return self.save(found)

    def set(self, session: str, key: str, value: Any) -> Any:
        """Store a JSON value under `key`. An unknown session is created."""
        limits.check_identifier("a key", key)
        text = jsontext.dump(value)
        self._db.change(sql.VALUE_PUT, session=self.for_writing(session), key=key, value=text)
        return json.loads(text)

    def get(self, session: str, key: str | None = None, default: Any = None) -> Any:
        """Return the value under `key`, or `default`; without `key`, a dict of them all."""
        session = self.show(session).id
        if key is None:
            rows = self._db.rows(sql.VALUE_LIST, session=session)
            return {row["key"]: json.loads(row["value"]) for row in rows}
        text = self._db.value(sql.VALUE_GET, session=session, key=key)
        return default if text is None else json.loads(text)

    def unset(self, session: str, key: str) -> bool:
        """Remove a key, and say whether it was set. An unknown session has none."""
        found = self.match(session)
        if found is None:
            return False
        return bool(self._db.change(sql.VALUE_REMOVE, session=self.for_writing(found.id), key=key))

    def incr(self, session: str, key: str, by: int = 1) -> int:
        """Add to a whole number that starts at 0. An unknown session is created."""
        if type(by) is not int:
            raise InputError(f"a counter goes up by a whole number, not by {by!r}")
        session = self.for_writing(session)
        value = self.get(session, key, 0)
        if type(value) is not int:
            raise InputError(f"{key} holds {one_line(json.dumps(value), 40)}, not a whole number")
        self.set(session, key, value + by)
        return value + by

    # The methods below are internal: they are not part of the documented Python API.

    def find(self, session_id: str) -> Session | None:
        """Return the session with exactly this id, if there is one."""
        row = self._db.row(sql.SESSION_GET, id=session_id)
        return _session(row) if row else None

    def selected(self, selection: Selection, limit: int | None = None) -> builtins.list[Session]:
        """List the sessions that a selection picks, by latest activity."""
        terms = selection._asdict() | {"projects": sql_list(selection.projects)}
        return self._select(sql.SESSION_LIST, **terms, limit=sql_limit(limit))

    def subagents(self, session_id: str) -> builtins.list[Session]:
        """List the sessions whose parent this is."""
        return self._select(sql.SESSION_SUBAGENTS, id=session_id)

    def named(self, name: str) -> builtins.list[Session]:
        """List up to ten undeleted sessions with this name."""
        return self._select(sql.SESSION_NAMED, name=name)

    def latest_in(self, project: str, but: str | None = None) -> str | None:
        """Return the project's session with the latest turn, or else the latest active one."""
        found: str | None = self._db.value(sql.SESSION_LIST_LATEST, project=project, but=but)
        return found

    def projects(self) -> builtins.list[str]:
        """List the projects that have had a session."""
        return [row["project"] for row in self._db.rows(sql.SESSION_LIST_PROJECTS)]

    def hosts(self) -> builtins.list[str]:
        """List the hosts that have had a session. A script may name any as its `driver`."""
        return [row["host"] for row in self._db.rows(sql.SESSION_LIST_HOSTS)]

    def prefixed(self, prefix: str) -> builtins.list[Session]:
        """List up to ten sessions whose generated id starts so.

        A chosen id matches only whole: `deploy-prod` and `deploy-production` are two sessions.
        """
        if len(prefix) < SHORTEST_PREFIX:
            return []
        rows = self._db.each(sql.SESSION_PREFIXED, **prefix_range(prefix))
        sessions = (_session(row) for row in rows)
        generated = (session for session in sessions if _has_generated_id(session))
        return list(islice(generated, 10))

    def living(self, session: str) -> Session:
        """Return the session, and refuse one that is deleted."""
        return _not_deleted(self.show(session))

    def for_writing(self, session: str, cwd: str | None = None) -> str:
        """Return the id to write under, marked as active. An unknown session is created."""
        found = self.match(session)
        if found is None:
            return self.create(session, cwd=cwd or paths.cwd()).id
        self.touch(_not_deleted(found).id)
        return found.id

    def add(self, session: Session, imported_at: int | None = None) -> None:
        """Store a new session."""
        self._db.change(sql.SESSION_REMOVE_CONDEMNED, id=session.id)  # if prune is not done with it
        self._db.change(sql.SESSION_ADD, **_row(session), imported_at=imported_at)

    def save(self, session: Session, at: int | None = None) -> Session:
        """Store a changed session, and return it marked as active."""
        session = session._replace(updated_at=max(session.updated_at, at or clock.now()))
        self._db.change(sql.SESSION_SAVE, **_row(session))
        return session

    def strip(self, session_id: str) -> None:
        """Remove the session's rows from each table whose fate under delete says so."""
        for statement in sql.SESSION_STRIP:
            self._db.change(statement, session=session_id)

    def touch(self, session_id: str, at: int | None = None) -> None:
        """Mark the session as active, now or at `at`."""
        self._db.change(sql.SESSION_TOUCH, id=session_id, at=at or clock.now())

    def mark_imported(self, session_id: str) -> None:
        """Record an import, from which the session's retention counts anew."""
        self._db.change(sql.SESSION_IMPORTED, id=session_id, imported_at=clock.now())

    def purged_at(self, session_id: str) -> int | None:
        """Return when the person purged this id, if they did."""
        at: int | None = self._db.value(sql.PURGED_GET, id=session_id)
        return at

    def unique_name(self, stem: str) -> str:
        """Return `stem` with the next number that no session has had."""
        counter = f"names {stem}"
        number = (self._db.value(sql.FACT_GET, name=counter) or 0) + 1
        while self.named(f"{stem}-{number}"):
            number += 1
        self._db.change(sql.FACT_PUT, name=counter, value=number)
        return f"{stem}-{number}"

    def match(self, session: str) -> Session | None:
        """Return the one session that an id, name or prefix means, if any."""
        limits.check_identifier("a session", session)
        exact = self.find(session)
        if exact:
            return exact
        matches = self.named(session)
        if len(matches) > 1:
            from reviewstate.store.repositories.presence import Presences  # for start-up time

            running = Presences(self._db).running_named(session)
            if len(running) == 1:
                return self.find(running[0].id)
        if not matches:
            matches = self.prefixed(session)
        if len(matches) > 1:
            raise InputError(f"{session!r} could be any of these sessions: {candidates(matches)}")
        return matches[0] if matches else None

    def _forget_findings(self, session_id: str, purge: bool) -> None:
        """Remove the findings that only this session has had. They quote its code."""
        rows = self._db.rows(sql.SESSION_LIST_OWN_FINDINGS, session=session_id)
        self._db.change(sql.TURNS_REMOVE, session=session_id)
        for row in rows:
            self._db.change(sql.FINDING_REMOVE, **row)
            self._db.change(sql.SCAN_REMOVE_FAILURES, **row)
            if purge:
                self._db.change(sql.FINDING_BLANK, **row)

    def _select(self, statement: str, **parameters: Any) -> builtins.list[Session]:
        return [_session(row) for row in self._db.rows(statement, **parameters)]


def _has_generated_id(session: Session) -> bool:
    is_subagent = session.parent is not None
    return is_subagent or re.fullmatch(_GENERATED_ID, session.id) is not None


def _not_deleted(session: Session) -> Session:
    if session.state == "deleted":
        raise InputError(f"session {session.id} is deleted, and takes no more changes")
    return session


def _session(row: Row) -> Session:
    return to_record(
        Session,
        row,
        owner=jsontext.load_optional(row["owner"]),
        resume_ids=json.loads(row["resume_ids"]),
        auto_continue=bool(row["auto_continue"]),
    )


def _row(session: Session) -> dict[str, Any]:
    return session._asdict() | {
        "owner": jsontext.dump_optional(session.owner, "the owner"),
        "resume_ids": jsontext.dump(session.resume_ids, "resume_ids"),
        "auto_continue": bool(session.auto_continue),
    }
