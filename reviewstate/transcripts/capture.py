"""Reading what is new in a host's transcript, for hooks and for import alike."""

import contextlib
import functools
import json
import time
from collections.abc import Generator, Iterator
from typing import NamedTuple, TypeVar

from reviewstate.config.load import Config, is_excluded
from reviewstate.hosts import NAMES, load_host
from reviewstate.hosts.base import Host
from reviewstate.hosts.entries import undated
from reviewstate.hosts.transcript import KeyedEntry, NoConversation, Record, Source
from reviewstate.model.calls import FileWrite
from reviewstate.model.records import TOOL_CALL, Entry, Presence, Session
from reviewstate.model.transcripts import LONGEST_TITLE, Cursor, Rank, Title, Usage, task_in
from reviewstate.secrets.scan import redact
from reviewstate.secrets.tool_calls import SecretFileMask
from reviewstate.secrets.written import hide_secrets
from reviewstate.store.database import Store
from reviewstate.store.transaction import Transaction
from reviewstate.util import clock, limits
from reviewstate.util.errors import InputError
from reviewstate.util.strings import cut, one_line

_BATCH_ENTRIES = 500
_BATCH_TEXT = 512 * limits.KIB
_BATCH_INPUT = 4 * limits.MIB
_LONGEST_KEY = 300

_Timed = TypeVar("_Timed", Entry, Usage)


class Batch(NamedTuple):
    """Part of a transcript, small enough for a short transaction."""

    location: str
    entries: list[KeyedEntry]
    usage: list[Usage]
    cursor: Cursor
    model: str
    damaged: list[Record]
    last: bool
    titles: list[Title]
    branch: str
    # Whether the reading began at the start of the transcript.
    from_start: bool
    # Extra words for the search index, by each entry's key, if a worker has prepared them.
    words: dict[str, str | None] | None = None

    def adds_nothing_to(self, cursor: Cursor) -> bool:
        """Tell whether the transcript still ends where this cursor left it."""
        return self.last and self.cursor == cursor and not self.entries

    def first_time(self, after: int) -> int | None:
        """Return the first time after `after` among the entries, or else the usage records."""
        times = [entry.at for _, entry in self.entries] + [each.at for each in self.usage]
        return next((at for at in times if at > after), None)


def read_batches(source: Source, location: str, config: Config, cursor: Cursor) -> Iterator[Batch]:
    """Yield what a transcript has after `cursor`, redacted and cut to the size that is stored.

    What happened in an excluded directory is left out. The last batch may be empty.
    """

    @functools.cache
    def excluded(directory: str) -> bool:
        if not directory:
            return False
        return is_excluded(config, directory)

    mask = SecretFileMask(json.loads(cursor.secret_calls))
    start = source.cursor()
    records = source.records()
    last = False
    while not last:
        entries: dict[str, Entry] = {}
        usage: list[Usage] = []
        titles: list[Title] = []
        branch = ""
        damaged = []
        text_size = 0
        input_size = 0
        for record in records:
            if record.problem:
                damaged.append(record._replace(entries=[]))
            if not excluded(record.directory):
                usage += map(_dated, record.usage)
                titles += record.titles
                branch = record.branch or branch
                for key, entry in record.entries:
                    cleaned = _fit_to_store(entry, config, mask)
                    # If a key comes twice, the later entry replaces the earlier one.
                    entries[key[:_LONGEST_KEY]] = cleaned
                    text_size += len(cleaned.text)
                    if entry.kind == "user":
                        titles.append(Title(task_in(cleaned.text), Rank.PROMPT, cleaned.at))
            input_size += record.size
            count = max(len(entries) + len(damaged), len(usage))
            if count >= _BATCH_ENTRIES or text_size >= _BATCH_TEXT or input_size >= _BATCH_INPUT:
                break
        else:
            last = True
        if not start.has_counted_tokens:
            # Token counts may be running totals, so they are left to an import of the whole file.
            usage = []
        yield Batch(
            location=location,
            entries=list(entries.items()),
            usage=usage,
            cursor=source.cursor()._replace(secret_calls=json.dumps(mask.pending)),
            model=source.model,
            damaged=damaged,
            last=last,
            titles=_redact_and_cut_titles(titles, config),
            branch=one_line(branch, 200),
            from_start=start.position == 0,
        )


def store_batch(tx: Transaction, session_id: str, batch: Batch, imported: bool = False) -> int:
    """Store a batch with its cursor, and return how many of its entries were new."""
    session = tx.sessions.find(session_id)
    if session is None or session.state == "deleted":
        return 0
    purged_at = purge_time(tx, session)
    entries = [(key, entry) for key, entry in batch.entries if entry.at > purged_at]
    added = tx.chat.take_in(session_id, entries, imported, batch.words)
    tx.usage.add(session_id, [each for each in batch.usage if each.at > purged_at])
    tx.chat.save_cursor(session_id, batch.location, batch.cursor)
    titles = [title for title in batch.titles if title.at > purged_at]
    changed = _with_best_title(tx, session, titles, batch.from_start)
    if batch.branch:
        changed = changed._replace(branch=batch.branch)
    if added:
        newest = min(max(entry.at for _, entry in entries), clock.now())
        changed = changed._replace(model=batch.model[:200] or session.model)
        tx.sessions.save(changed, at=newest)
    elif changed != session:
        tx.sessions.save(changed, at=session.updated_at)
    return added


def purge_time(tx: Transaction, session: Session) -> int:
    """Return when the session or its parent was purged, or -1. Nothing older may be stored."""
    family = filter(None, (session.id, session.parent))
    return max(tx.sessions.purged_at(member) or -1 for member in family)


def catch_up(
    store: Store, config: Config, session_id: str, host: Host, location: str | None, seconds: float
) -> Batch | None:
    """Store a backlog for up to `seconds`, and return its last batch for the caller's transaction.

    Returns None if there is nothing to open. What time did not allow is left for the next hook.
    """
    if location is None:
        return None
    deadline = time.monotonic() + seconds
    with contextlib.closing(_new_batches(store, config, session_id, host, location)) as batches:
        for batch in batches:
            if batch.last or time.monotonic() > deadline:
                return batch
            with store.transaction() as tx:
                store_batch(tx, session_id, batch)
    return None


def read_to_end(store: Store, config: Config, session_id: str, location: str) -> None:
    """Store all that is new in a session's transcript. A running session is left to its hooks."""
    with store.read() as tx:
        session = tx.sessions.find(session_id)
        if session is None or session.host not in NAMES or tx.presence.running(session_id):
            return
    host = load_host(session.host)
    for number, batch in enumerate(_new_batches(store, config, session_id, host, location)):
        is_new_file = number == 0 and batch.from_start
        # No host vouches for this path now, and another session's file may have been copied to it.
        if is_new_file and _owner_of(host, location) != session_id:
            return
        if batch.entries or batch.usage:
            with store.transaction() as tx:
                store_batch(tx, session_id, batch)


def catch_up_with(store: Store, config: Config, other: Presence) -> bool:
    """Store what another running session has done, and tell whether it has a transcript."""
    if other.host is None or other.transcript is None:
        return False
    host = load_host(other.host)
    batch = catch_up(store, config, other.id, host, other.transcript, seconds=0.3)
    if batch is None:
        return False
    with store.read() as tx:
        started = tx.chat.cursor(other.id, batch.location).started
    if batch.entries or batch.usage or batch.titles or batch.cursor.started != started:
        with store.transaction() as tx:
            store_batch(tx, other.id, batch)
    return True


def unstored_entries(store: Store, config: Config, other: Presence) -> list[Entry]:
    """Read the start of what a running session has done since its last hook, and store nothing."""
    if other.host is None or other.transcript is None:
        return []
    batches = _new_batches(store, config, other.id, load_host(other.host), other.transcript)
    with contextlib.closing(batches):
        first = next(batches, None)
    if first is None:
        return []
    return [entry for _, entry in first.entries]


def _new_batches(
    store: Store, config: Config, session_id: str, host: Host, location: str
) -> Generator[Batch, None, None]:
    """Read on from the session's cursor. A transcript that cannot be opened yields nothing."""
    # If the list of excluded directories cannot be read, this may be one of them.
    if config.is_broken("hooks.exclude"):
        return
    with store.read() as tx:
        cursor = tx.chat.cursor(session_id, location)
    try:
        source = host.transcripts.open(location, cursor)
    except OSError:
        return
    with contextlib.closing(source):
        yield from read_batches(source, location, config, cursor)


def _owner_of(host: Host, location: str) -> str | None:
    """Return the id of the session that a transcript names as its own, if it names one."""
    try:
        origin = host.transcripts.identify(location, ())
    except (OSError, InputError, NoConversation):
        return None
    return origin.session if origin else None


def _dated(record: _Timed) -> _Timed:
    """Give a record the current time if it has none."""
    if record.at:
        return record
    return record._replace(at=clock.now())


def _redact_and_cut_titles(titles: list[Title], config: Config) -> list[Title]:
    cleaned = []
    for title in titles:
        text = title.text[: limits.TOOL_OUTPUT]
        if config.privacy.redact_transcripts:
            text = redact(text)
        if text.strip():
            cleaned.append(title._replace(text=one_line(text, LONGEST_TITLE)))
    return cleaned


def _fit_to_store(entry: Entry, config: Config, mask: SecretFileMask) -> Entry:
    if not entry.at and entry.event_type == TOOL_CALL:
        entry = undated(entry)
    return _hide_written_secrets(_redact_and_cut(_dated(entry), config, mask), config)


def _redact_and_cut(entry: Entry, config: Config, mask: SecretFileMask) -> Entry:
    limit = limits.TOOL_OUTPUT if entry.kind == "event" else limits.ENTRY
    # Redacted with a margin before it is cut, so that no secret survives as its first half.
    with_margin = limit + limits.TOOL_OUTPUT
    text = entry.text
    if config.privacy.redact_transcripts:
        text = mask.masked(entry._replace(text=text[:with_margin])).text
        text = redact(text)
    marker = _cut_marker(limit)
    if len(entry.text) > with_margin:
        text += marker
    text = cut(text, limit, marker)
    if text == entry.text:
        return entry
    call = entry.call
    if call and len(entry.text) > limits.BASELINE_FILE:  # no version of such a file is kept
        call = call._replace(writes=tuple(FileWrite(write.path) for write in call.writes))
    return entry._replace(text=text, call=call)


def _hide_written_secrets(entry: Entry, config: Config) -> Entry:
    if entry.call is None or not config.privacy.redact_transcripts:
        return entry
    writes = tuple(map(hide_secrets, entry.call.writes))
    return entry._replace(call=entry.call._replace(writes=writes))


@functools.cache
def _cut_marker(limit: int) -> str:
    return f"\n[cut at {limits.size_text(limit)}]"


def _with_best_title(
    tx: Transaction, session: Session, offered: list[Title], from_start: bool
) -> Session:
    """Return the session with its best title, for the caller to save."""
    if not offered:
        return session
    before = _rank_of(tx, session, from_start)
    rank = before
    for title in offered:
        if title.replaces(rank):
            session = session._replace(title=title.text)
            rank = title.rank
    if rank != before:
        tx.chat.save_title_rank(session.id, rank)
    return session


def _rank_of(tx: Transaction, session: Session, from_start: bool) -> Rank:
    """Return the rank of the session's present title, which decides what may replace it."""
    if not session.title:
        return Rank.NONE
    stored = tx.chat.title_rank(session.id)
    if stored is not None:
        return stored
    # Earlier releases stored no rank, and took the first user entry, whatever it held.
    if session.title != one_line(tx.chat.first_prompt(session.id), LONGEST_TITLE):
        return Rank.SET
    if from_start:
        return Rank.NONE
    return Rank.PROMPT
