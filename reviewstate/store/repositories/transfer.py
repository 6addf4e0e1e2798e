"""Rows as the records of an export, and back. `docs/export.md` describes the format."""

import base64
import json
import os
import sqlite3
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from reviewstate.model.turns import Owed
from reviewstate.store import sql
from reviewstate.store.executor import Repository
from reviewstate.store.repositories.chat import IMPORTED_IDS
from reviewstate.store.words import extra_words
from reviewstate.util import clock, jsontext, limits
from reviewstate.util.errors import InputError
from reviewstate.util.files import is_inner_path, is_segment
from reviewstate.util.hashing import digest
from reviewstate.util.jsontext import Object
from reviewstate.util.times import parse_time

# Columns that hold JSON, with the type of the value and, for a list, of its items.
_JSON: dict[str, tuple[Any, Any]] = {
    "sessions.owner": (object, object),
    "sessions.resume_ids": (dict, object),
    "session_values.value": (object, object),
    "chat.event": (dict | None, object),
    "chat.handoff": (dict | None, object),
    "chat.attachments": (list | None, str),
    "mail.in_reply_to": (list, str),
    "finding_turns.history": (list, int),
    "reviews.findings": (list, dict),
    "gates.objections": (dict | None, object),
    "reviews.tests": (list | None, dict),
    "reviews.weakened": (list | None, dict),
    "edits.runs": (list | None, dict),
    "cache.data": (object, object),
    "checkpoint_trees.ignored": (list, str),
}
# Columns that hold a path as bytes.
_PATHS = ("snapshot_files.path", "checkpoint_trees.root", "edits.root", "edits.path")
# Columns that become part of a path, each with the check that it stays inside the workspace.
_NAMES = {
    "modules.directory": is_segment,
    "attachments.name": is_segment,
    "snapshot_files.path": is_inner_path,
    "edits.path": is_inner_path,
}


class FileVersion(NamedTuple):
    """Stored content, and the file that it is a version of. An attachment has no `root`."""

    root: str | None
    path: str
    digest: str


class Transfer(Repository):
    """The tables and columns that `queries/fates.py` declares as exported."""

    def records(self, session_id: str | None) -> Iterator[Object]:
        """Yield the records of one session, or of all, each after those that it refers to."""
        for table, statement in sql.TRANSFER_OUT.items():
            for row in self._db.each(statement, session=session_id):
                values = {
                    name: _exported_value(f"{table}.{name}", v) for name, v in dict(row).items()
                }
                yield {"type": table, **values}

    def file_versions(self, session_id: str | None) -> list[FileVersion]:
        """List the files whose contents an export of one session, or of all, refers to."""
        versions = []
        for row in self._db.rows(sql.SCAN_FILE_VERSIONS, session=session_id):
            root = None if row["root"] is None else os.fsdecode(row["root"])
            versions.append(FileVersion(root, os.fsdecode(row["path"]), row["digest"]))
        return versions

    def add(self, record: Object) -> bool:
        """Store a record, and say whether it was new. A column that it lacks takes its default."""
        table = record["type"]
        try:
            row = self._defaults(table) | _stored_form(record)
            if table == "sessions":
                self._db.change(sql.SESSION_REMOVE_CONDEMNED, id=row["id"])
            if table == "blobs" and digest(unpack(row["data"])) != row["digest"]:
                raise InputError("the content does not match its digest")
            if table == "mail":
                self._db.mail_moved = True
            return bool(self._db.change(sql.TRANSFER_IN[table], **row))
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError) as error:
            raise InputError(f"not a valid {table} record: {error}") from None
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise InputError(f"not a valid {table} record: {error!r}") from None

    def _defaults(self, table: str) -> Object:
        if table not in sql.TRANSFER_DEFAULTS:
            return {}
        return dict(self._db.one(sql.TRANSFER_DEFAULTS[table]))


def is_table(kind: object) -> bool:
    """Say whether a record's type names an exported table."""
    return isinstance(kind, str) and kind in sql.TRANSFER_IN


def unpack(packed: bytes) -> bytes:
    """Decompress content from an export, up to just over the limit for a file."""
    try:
        return zlib.decompressobj().decompress(packed, limits.SNAPSHOT_FILE + 1)
    except zlib.error as error:
        raise InputError(f"the content is damaged: {error}") from None


def _stored_form(record: Object) -> Object:
    """The record's columns as they are stored, with the local ones that an import fills in."""
    table = record["type"]
    row = {
        name: _stored_value(table, name, value) for name, value in record.items() if name != "type"
    }
    text = jsontext.as_text(record.get("text") or record.get("body"))
    words = extra_words(text, record.get("event"), record.get("handoff"))
    now = clock.now()
    return row | {"imported_at": now, "pending_at": now, "words": words, **IMPORTED_IDS}


def _exported_value(column: str, value: Any) -> Any:
    if value is None:
        return None
    if column in _JSON:
        return json.loads(value)
    if column in _PATHS:
        return os.fsdecode(value)
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return value


def _stored_value(table: str, name: str, value: Any) -> Any:
    column = f"{table}.{name}"
    if column in _JSON:
        return _stored_json(column, value)
    if value is None:
        return None
    if column in _NAMES and not (isinstance(value, str) and _NAMES[column](value)):
        raise InputError(f"{column} would lead out of the workspace")
    is_time = name == "at" or name.endswith("_at")
    if is_time and parse_time(value) != value:
        raise InputError(f"{column} is not a time in milliseconds")
    if column == "edits.owed":
        return Owed(value).value
    if column in _PATHS:
        return os.fsencode(value)
    if column == "blobs.data":
        return base64.b64decode(value, validate=True)
    return value


def _stored_json(column: str, value: Any) -> str | None:
    value_type, item_type = _JSON[column]
    if not isinstance(value, value_type):
        raise InputError(f"{column} has the wrong type")
    if isinstance(value, list) and not all(isinstance(item, item_type) for item in value):
        raise InputError(f"{column} has the wrong type")
    if value is None and column != "session_values.value":  # there, null is a value
        return None
    return jsontext.dump(value, column, limits.DIFF)
