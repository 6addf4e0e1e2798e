"""Rows as the records of an export, and back. `docs/export-format.md` describes the format."""

import base64
import json
import os
import sqlite3
import zlib
from collections.abc import Iterator
from typing import Any

from reviewstate.core import limits
from reviewstate.core.errors import InputError
from reviewstate.core.hashing import digest
from reviewstate.core.text import jsontext
from reviewstate.core.text.jsontext import Object
from reviewstate.core.text.words import extra_words
from reviewstate.core.times import parse_time
from reviewstate.core.workspace.drafts import is_inner_path, is_segment
from reviewstate.store.db import sql
from reviewstate.store.db.transaction import Repository
from reviewstate.store.repositories.chat import IMPORTED_IDS
from reviewstate.system import clock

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
    "cache.data": (object, object),
    "checkpoint_trees.ignored": (list, str),
}
_PATHS = ("snapshot_files.path", "checkpoint_trees.root")
_NAMES = {
    "modules.directory": is_segment,
    "attachments.name": is_segment,
    "snapshot_files.path": is_inner_path,
}


class Transfer(Repository):
    def records(self, session_id: str | None) -> Iterator[Object]:
        for kind, statement in sql.TRANSFER_OUT.items():
            rows = self._db.each(statement, session=session_id)
            names = [column[0] for column in rows.description]
            for row in rows:
                values = (_outward(f"{kind}.{n}", v) for n, v in zip(names, row, strict=True))
                yield {"type": kind, **dict(zip(names, values, strict=True))}

    def add(self, record: Object) -> bool:
        """False if the row is there already."""
        kind, now = record["type"], clock.now()
        row: Object = dict.fromkeys(("position", "claimed_by", "claimed_at", "manifests"))
        try:
            row |= {
                name: _inward(kind, name, value) for name, value in record.items() if name != "type"
            }
            row |= {"imported_at": now, "pending_at": now, "pruned_at": None, **IMPORTED_IDS}
            if kind == "sessions":
                self._db.change(sql.SESSION_REMOVE_CONDEMNED, id=row["id"])
            text = jsontext.as_text(record.get("text") or record.get("body"))
            row["words"] = extra_words(text, record.get("event"), record.get("handoff"))
            if kind == "blobs" and digest(unpack(row["data"])) != row["digest"]:
                raise InputError("the content does not match its digest")
            self._db.mail_moved |= kind == "mail"
            return bool(self._db.change(sql.TRANSFER_IN[kind], **row))
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError) as error:
            raise InputError(f"not a valid {kind} record: {error}") from None
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise InputError(f"not a valid {kind} record: {error!r}") from None


def is_table(kind: object) -> bool:
    return isinstance(kind, str) and kind in sql.TRANSFER_IN


def unpack(packed: bytes) -> bytes:
    try:
        return zlib.decompressobj().decompress(packed, limits.SNAPSHOT_FILE + 1)
    except zlib.error as error:
        raise InputError(f"the content is damaged: {error}") from None


def _outward(column: str, value: Any) -> Any:
    if value is None:
        return None
    if column in _JSON:
        return json.loads(value)
    if isinstance(value, bytes):
        return os.fsdecode(value) if column in _PATHS else base64.b64encode(value).decode()
    return value


def _inward(kind: str, name: str, value: Any) -> Any:
    column = f"{kind}.{name}"
    if column in _JSON:
        whole, item = _JSON[column]
        items = value if isinstance(value, list) else []
        if not isinstance(value, whole) or not all(isinstance(each, item) for each in items):
            raise InputError(f"{column} has the wrong type")
        keeps_null = column == "session_values.value"
        return (
            jsontext.dump(value, column, limits.DIFF) if value is not None or keeps_null else None
        )
    if value is None:
        return None
    if column in _NAMES and not (isinstance(value, str) and _NAMES[column](value)):
        raise InputError(f"{column} would lead out of the workspace")
    if (name == "at" or name.endswith("_at")) and parse_time(value) != value:
        raise InputError(f"{column} is not a time in milliseconds")
    if column in _PATHS:
        return os.fsencode(value)
    return base64.b64decode(value, validate=True) if column == "blobs.data" else value
