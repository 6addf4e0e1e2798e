"""Reading an export back, also into a database that has data. What is there already stays."""

import base64
import json
import os
import re
import tempfile
from collections.abc import Iterator
from typing import BinaryIO

from reviewstate.checkpoints.attachments import copy_attachments
from reviewstate.checkpoints.layout import draft_of, make_draft
from reviewstate.secrets.scan import redact
from reviewstate.store.database import Store
from reviewstate.store.repositories.transfer import is_table, unpack
from reviewstate.store.transaction import Transaction
from reviewstate.transcripts.importing import ImportProgress
from reviewstate.transfer.export import FORMAT, VERSION
from reviewstate.transfer.turn_import import TurnImport
from reviewstate.util import limits
from reviewstate.util.errors import InputError, ToolError, describe
from reviewstate.util.jsonlines import JsonLine, read_lines
from reviewstate.util.jsontext import Object, as_count, as_object, as_text
from reviewstate.util.strings import decode, plural
from reviewstate.vcs import writing
from reviewstate.vcs.directory import walk
from reviewstate.vcs.snapshots import discard_snapshots

_LINE = 2 * limits.SNAPSHOT_FILE
_BATCH_RECORDS = 500
_BATCH_BYTES = limits.MIB
# An entry that has no source key and must be renumbered gets the key `export:NUMBER:TIME`.
_RENUMBERED = r"export:(\d{1,15}):"
# The column that names a record's session, where it is not `session`.
_OWNER_COLUMNS = {"sessions": "id", "mail": "recipient"}
# These are not counted as added, since those that only a purged session uses are dropped again.
_UNCOUNTED = ("snapshots", "snapshot_files", "blobs")


def import_export(
    store: Store, file: BinaryIO, path: str, with_cache: bool, progress: ImportProgress
) -> None:
    """Add what an export holds and the store lacks. Damaged records are reported and skipped."""
    lines = _read_array(file, path) if _is_array(file) else read_lines(file, limit=_LINE)
    first = next(lines, None)
    header = as_object(first.record if first else None)
    if header.get("format") != FORMAT:
        raise InputError(f"{path} is not a reviewstate export: its first line is no header")
    if as_count(header.get("version")) != VERSION:
        raise InputError(
            f"{path} has export format {header.get('version')}, and this release reads {VERSION}: "
            "upgrade reviewstate"
        )
    _ExportImport(store, path, with_cache, progress).run(lines)


def _is_array(file: BinaryIO) -> bool:
    file.seek(0)
    return decode(file.read(1024)).lstrip().startswith("[")


def _read_array(file: BinaryIO, path: str) -> Iterator[JsonLine]:
    """Read what `export --json` prints. Each item counts as a line."""
    file.seek(0)
    try:
        items = json.load(file)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is cut off or damaged, so nothing was imported: {error}"
        ) from None
    with tempfile.TemporaryFile() as lines:
        lines.writelines(json.dumps(item).encode() + b"\n" for item in items)
        yield from read_lines(lines, limit=_LINE)


def _batches(lines: Iterator[JsonLine]) -> Iterator[list[JsonLine]]:
    batch: list[JsonLine] = []
    start = 0
    for line in lines:
        batch.append(line)
        if len(batch) >= _BATCH_RECORDS or line.end - start >= _BATCH_BYTES:
            yield batch
            batch, start = [], line.end
    yield batch


class _ExportImport:
    """One run of the import of an export."""

    def __init__(self, store: Store, path: str, with_cache: bool, progress: ImportProgress) -> None:
        self.store = store
        self.path = path
        self.with_cache = with_cache
        self.progress = progress
        self.ended = False
        self.snapshots: list[str] = []
        self.refused: dict[str, bool] = {}
        # An entry's new number, by its session and old number. Checkpoints refer to entries.
        self.renumbered_entries: dict[tuple[str, int], int] = {}
        self.turns = TurnImport()

    def run(self, lines: Iterator[JsonLine]) -> None:
        for batch in _batches(lines):
            self._import_batch(batch)
        discard_snapshots(self.store, self.snapshots)
        if not self.ended:
            self.progress.skip(self.path, None, "the export is cut off before its end record")

    def _import_batch(self, batch: list[JsonLine]) -> None:
        """Store a batch's table rows in one transaction, then write drafts and report damage."""
        added = 0
        problems: dict[int, str] = {}
        with self.store.transaction() as tx:
            for line in batch:
                if line.record and is_table(line.record.get("type")):
                    try:
                        added += self._import_row(tx, line.record)
                    except InputError as error:
                        problems[line.number] = str(error)
        for line in batch:
            if line.record is None:
                problem = line.problem
            elif is_table(line.record.get("type")):
                problem = problems.get(line.number, "")
            else:
                problem = self._import_other(line.record)
            if problem:
                self.progress.skip(self.path, line.number, problem)
        self.progress.add(added)

    def _import_row(self, tx: Transaction, record: Object) -> bool:
        """Store one record, and say whether it counts as an added one."""
        kind = record["type"]
        if kind == "cache" and not self.with_cache:
            return False
        if kind == "purged":  # a session that is stored here was not purged here
            if tx.sessions.find(as_text(record.get("id"))) is None:
                tx.transfer.add(record)
            return False
        owner = as_text(record.get(_OWNER_COLUMNS.get(kind, "session")))
        if self._is_refused(tx, owner, record):
            return False
        if kind == "sessions":
            self._import_session(tx, owner, record)
            return False
        if kind == "chat":
            return self._import_entry(tx, owner, record)
        if kind in ("checkpoints", "checkpoint_trees"):
            sequence = as_count(record.get("sequence")) or 0
            record = record | {"sequence": self.renumbered_entries.get((owner, sequence), sequence)}
        if kind == "turns":
            return self.turns.add_turn(tx, self._with_present_sequence(owner, record))
        if kind in ("edits", "commits"):
            return self.turns.add_to_turn(tx, record)
        if kind == "snapshots":
            self.snapshots.append(as_text(record.get("id")))
        return tx.transfer.add(record) and kind not in _UNCOUNTED

    def _import_session(self, tx: Transaction, session_id: str, record: Object) -> None:
        """Add a session. One that is here already takes only the time of its last activity."""
        if tx.transfer.add(record):
            self.progress.sessions += 1
        elif active_at := as_count(record.get("updated_at")):
            tx.sessions.touch(session_id, active_at)

    def _with_present_sequence(self, session_id: str, turn: Object) -> Object:
        """Point a turn at the entry before its first, which may have a new number here."""
        first = (as_count(turn.get("sequence")) or 0) + 1
        if (session_id, first) not in self.renumbered_entries:
            return turn
        return turn | {"sequence": self.renumbered_entries[session_id, first] - 1}

    def _is_refused(self, tx: Transaction, session_id: str, record: Object) -> bool:
        """Tell whether the person has purged or deleted the session here, which no import undoes.

        A session that is deleted in the export too is not refused.
        """
        if session_id not in self.refused:
            found = tx.sessions.find(session_id)
            is_tombstone = record["type"] == "sessions" and record.get("state") == "deleted"
            deleted = found is not None and found.state == "deleted" and not is_tombstone
            self.refused[session_id] = deleted or tx.sessions.purged_at(session_id) is not None
        return self.refused[session_id]

    def _import_entry(self, tx: Transaction, session_id: str, record: Object) -> bool:
        """Add a chat entry unless it is stored already, and tell whether it was added."""
        original = as_count(record.get("sequence")) or 0
        source = as_text(record.get("source")) or f"export:{original}:{record.get('at')}"
        sequence = tx.chat.sequence_of(session_id, source)
        if sequence is None:
            candidates = [original]
            # An earlier import may have renumbered an entry that first came from this store.
            renumbered = re.match(_RENUMBERED, source)
            if renumbered:
                candidates.append(int(renumbered[1]))
            for candidate in candidates:
                if self._is_stored_at(tx, session_id, candidate, record):
                    sequence = candidate
                    break
        added = False
        if sequence is None:
            sequence = tx.chat.last_sequence(session_id) + 1
            if sequence != original:
                record = record | {"source": source}
            added = tx.transfer.add(record | {"sequence": sequence})
            tx.sessions.mark_imported(session_id)
        if sequence != original:
            self.renumbered_entries[session_id, original] = sequence
        return added

    def _is_stored_at(
        self, tx: Transaction, session_id: str, sequence: int, record: Object
    ) -> bool:
        """Tell whether the session's entry with this number is the one in `record`."""
        if sequence > tx.chat.last_sequence(session_id):
            return False
        (entry,) = tx.chat.show(session_id, after=sequence - 1, limit=1)
        if (entry.at, entry.kind) != (record.get("at"), record.get("kind")):
            return False
        # Either may have come through a redacted export.
        text = as_text(record.get("text"))
        return entry.text == text or redact(entry.text) == redact(text)

    def _import_other(self, record: Object) -> str:
        """Import a record that is no table row, and return what is wrong with it, if anything."""
        kind = record.get("type")
        self.ended = kind == "end"
        if self.ended:
            return ""
        if kind not in ("draft", "draft_file"):
            return f"unknown record type {str(kind)[:40]!r}"
        try:
            self._import_draft_record(record)
        except (InputError, ToolError, OSError, ValueError) as error:
            return describe(error)
        return ""

    def _import_draft_record(self, record: Object) -> None:
        """Write one file of a draft to a staging folder, or move that folder into place.

        A draft that exists already is left as it is.
        """
        session_id = as_text(record.get("session"))
        directory = as_text(record.get("directory"))
        with self.store.read() as tx:
            modules = tx.workspaces.modules(session_id)
        if not any(module.directory == directory for module in modules):
            return
        target = draft_of(self.store, session_id, directory)
        if os.path.lexists(target):
            return
        staging = make_draft(self.store, session_id, f".importing-{directory}")
        if record["type"] == "draft":
            found = len(list(walk(staging, (), limits.SNAPSHOT_FILES)))
            missing = (as_count(record.get("files")) or 0) - found
            if missing > 0 and missing == record.get("redacted"):
                self.progress.pass_over(
                    f"the draft {directory}",
                    f"the export was redacted, and lacks {plural(missing, 'file')} of it. "
                    f"The rest is in {staging}; `export --exact` has them all",
                )
                return
            if missing > 0:
                raise InputError(f"the draft lacks files, so the rest was left in {staging}")
            os.rename(staging, target)
            copy_attachments(self.store, session_id)
        else:
            data = unpack(base64.b64decode(as_text(record.get("data"))))
            mode = as_count(record.get("mode")) or 0o100644
            writing.place(staging, as_text(record.get("path")), mode, data)
