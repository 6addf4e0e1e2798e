"""Reading what is new in a host's transcript, for hooks and for import alike."""

import functools
import json
import time
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from reviewstate.core import limits
from reviewstate.core.config.merged import Config
from reviewstate.core.records import Entry, Presence
from reviewstate.core.secrets.scan import redact
from reviewstate.core.text.strings import cut, one_line
from reviewstate.hosts import load_host
from reviewstate.hosts.base import Host
from reviewstate.hosts.reader import Reader, Sourced, notice
from reviewstate.store.db.database import Store
from reviewstate.store.db.transaction import Transaction
from reviewstate.store.repositories.chat import Cursor
from reviewstate.system import clock, files
from reviewstate.system.config_files import is_excluded
from reviewstate.system.lines import Line, checksum_before, read_records

_BATCH_ENTRIES = 500
_BATCH_TEXT = 512 * limits.KIB
_BATCH_INPUT = 4 * limits.MIB


class Batch(NamedTuple):
    path: str
    entries: list[Sourced]
    cursor: Cursor
    model: str
    damaged: list[Line]
    last: bool


def read_batches(
    file: BinaryIO, path: str, reader: type[Reader], cursor: Cursor, config: Config
) -> Iterator[Batch]:
    """Batches small enough for a short transaction. The last one is marked, and may be empty."""
    if checksum_before(file, cursor.position) != cursor.checksum:
        cursor = Cursor()  # a replaced file is read again; known entries are dropped by source
    source = reader(json.loads(cursor.memory))
    redacted = config.privacy.redact_transcripts
    excluded = functools.cache(lambda place: bool(place) and is_excluded(config, place))
    entries: dict[str, Entry] = {}
    damaged: list[Line] = []
    position, number, size, started = cursor.position, cursor.line, 0, cursor.position

    def batch(last: bool) -> Batch:
        reached = Cursor(
            position, number, checksum_before(file, position), json.dumps(source.memory)
        )
        return Batch(path, list(entries.items()), reached, source.model, damaged, last)

    for line in read_records(file, path, position, number):
        if line.record is None:
            damaged.append(line)
        found = list(_entries_of(line, source))
        for key, entry in () if excluded(source.directory) else found:
            entries[key[:300]] = entry = _tidy(entry, redacted)  # a later copy wins
            size += len(entry.text)
        if line.complete and not source.undecided:
            position, number = line.end, line.number
        full = len(entries) + len(damaged) >= _BATCH_ENTRIES or size >= _BATCH_TEXT
        if full or line.end - started >= _BATCH_INPUT:
            yield batch(last=False)
            entries, damaged, size, started = {}, [], 0, line.end
    yield batch(last=True)


def _entries_of(line: Line, source: Reader) -> Iterator[Sourced]:
    if line.record:
        yield from source.feed(line.record, line.number)
    elif line.too_long and line.complete:
        yield f"@{line.number}:long", notice("record.skipped", f"Left out: {line.problem}.", 0)


def _tidy(entry: Entry, redacted: bool) -> Entry:
    limit = limits.TOOL_OUTPUT if entry.kind == "event" else limits.ENTRY
    # Redacted with a margin before it is cut, so that no secret survives as its first half.
    text = redact(entry.text[: limit + limits.TOOL_OUTPUT]) if redacted else entry.text
    marker = f"\n[cut at {limits.size_text(limit)}]"
    if len(entry.text) > limit + limits.TOOL_OUTPUT:
        text += marker
    return entry._replace(text=cut(text, limit, marker), at=entry.at or clock.now())


def store_batch(tx: Transaction, session_id: str, batch: Batch, imported: bool = False) -> int:
    """Returns how many entries were new."""
    session = tx.sessions.find(session_id)
    if session is None or session.state == "deleted":
        return 0
    purged_at = tx.sessions.purged_at(session_id) or -1
    entries = [(source, entry) for source, entry in batch.entries if entry.at > purged_at]
    added = tx.chat.take_in(session_id, entries, imported)
    tx.chat.save_cursor(session_id, batch.path, batch.cursor)
    if added:
        prompt = next((entry.text for _, entry in entries if entry.kind == "user"), "")
        title, model = session.title or one_line(prompt, 80), batch.model[:200] or session.model
        newest = min(max(entry.at for _, entry in entries), clock.now())
        tx.sessions.save(session._replace(title=title, model=model), at=newest)
    return added


def catch_up(
    store: Store, config: Config, session_id: str, host: Host, path: str | None, seconds: float
) -> Batch | None:
    """Store a backlog for up to `seconds`, and return its last batch for the caller's transaction.

    None if there is no file to read. What time did not allow is left for the next hook.
    """
    # If the list of excluded directories cannot be read, this may be one of them.
    if path is None or config.is_broken("hooks.exclude"):
        return None
    with store.read() as tx:
        cursor = tx.chat.cursor(session_id, path)
    deadline = time.monotonic() + seconds
    try:
        file = files.open_regular(path)
    except OSError:
        return None
    with file:
        for batch in read_batches(file, path, host.reader, cursor, config):
            if batch.last or time.monotonic() > deadline:
                return batch
            with store.transaction() as tx:
                store_batch(tx, session_id, batch)
    return None


def look_in_on(store: Store, config: Config, other: Presence) -> None:
    """Take in what another running session has done since its last hook."""
    if other.host is None or other.transcript is None:
        return
    batch = catch_up(store, config, other.id, load_host(other.host), other.transcript, 0.3)
    if batch and batch.entries:
        with store.transaction() as tx:
            store_batch(tx, other.id, batch)
