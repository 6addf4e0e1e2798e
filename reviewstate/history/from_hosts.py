"""Importing an agent host's own transcripts, with the readers that the hooks use."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from typing import BinaryIO

from reviewstate.capture.transcript import read_batches, store_batch
from reviewstate.core.config.merged import Config
from reviewstate.core.errors import InputError, describe
from reviewstate.core.records import Session
from reviewstate.core.text.strings import decode
from reviewstate.history.gemini_projects import Projects
from reviewstate.history.import_progress import ImportProgress
from reviewstate.hosts.base import Host
from reviewstate.store.db.database import Store
from reviewstate.store.repositories.sessions import blank_session, edited
from reviewstate.system import files
from reviewstate.system.config_files import is_excluded
from reviewstate.system.lines import read_records

_HEADER_LINES = 500


def import_host(
    store: Store, config: Config, host: Host, source: str | None, tally: ImportProgress
) -> None:
    config.require("hooks.exclude")
    places = [source] if source else [os.path.join(host.home(), name) for name in host.history]
    if not any(map(os.path.exists, places)):
        raise InputError(f"there is no {host.name} history at {places[0]}: give its path")
    found = [path for place in places for path in _transcripts(host, place)]
    if source and not found:
        raise InputError(f"{source} holds no {host.name} transcript")
    projects = Projects(config.hooks.exclude)
    # Oldest first, because search takes what was stored last for the newest.
    for path in sorted(found, key=lambda path: os.lstat(path).st_mtime):
        try:
            with files.open_regular(path) as file:
                session = _identify(host, file, path, projects)
                if session and not (session.cwd and is_excluded(config, session.cwd)):
                    _import_file(store, config, host, session, file, path, tally)
        except (OSError, InputError) as error:
            tally.skip(path, None, describe(error))


def _transcripts(host: Host, place: str) -> Iterator[str]:
    if os.path.lexists(place) and not os.path.isdir(place):
        yield place
    for directory, directories, names in os.walk(place):
        directories.sort()
        yield from (os.path.join(directory, n) for n in sorted(names) if host.is_transcript(n))


def _import_file(
    store: Store,
    config: Config,
    host: Host,
    session: Session,
    file: BinaryIO,
    path: str,
    tally: ImportProgress,
) -> None:
    with store.read() as tx:
        cursor = tx.chat.cursor(session.id, path)
    for batch in read_batches(file, path, host.reader, cursor, config):
        for line in batch.damaged:
            tally.skip(path, line.number, line.problem)
        if not batch.entries:
            continue
        started = batch.entries[0][1].at
        with store.transaction() as tx:
            if not tally.admit(tx, session._replace(created_at=started, updated_at=started)):
                return
            if added := store_batch(tx, session.id, batch, imported=True):
                tx.sessions.mark_imported(session.id)
        tally.add(added)


def _identify(host: Host, file: BinaryIO, path: str, projects: Projects) -> Session | None:
    """None for a subagent's file, which hooks do not take in either, and for hook logs."""
    reader, readable, starts_damaged = host.reader({}), False, False
    for line in islice(read_records(file, path), _HEADER_LINES):
        starts_damaged = starts_damaged or not (readable or line.record)
        readable = readable or line.record is not None
        list(reader.feed(line.record or {}, line.number))
        if reader.session and (reader.cwd or reader.is_subagent):
            break
        if "hook_event_name" in (line.record or {}):
            return None
    if reader.is_subagent or file.tell() == 0:
        return None
    if starts_damaged and readable and not reader.session:
        reader.session = _salvaged_id(file)
    if not reader.session:
        raise InputError(
            f"not a {host.name} transcript" + ("" if readable else ": no line is JSON")
        )
    cwd = reader.cwd or projects.directory_of(path)
    fields = {"host": host.name, "resume_ids": {host.name: reader.session}, "state": "editing"}
    return edited(
        blank_session(reader.session, 0), fields | {"cwd": cwd if cwd.startswith("/") else None}
    )


def _salvaged_id(file: BinaryIO) -> str:
    """Codex and Gemini name the session only in the first line, and near its start."""
    file.seek(0)
    start = decode(file.read(4096)).partition("\n")[0]
    found = re.search(r'"(?:id|sessionId)": ?"([0-9a-f-]{36})"', start)
    return found[1] if found else ""
