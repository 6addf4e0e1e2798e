"""Importing an agent host's own transcripts, with the readers that the hooks use."""

import contextlib
import os

from reviewstate.capture.transcript import read_batches, store_batch
from reviewstate.core.config.merged import Config
from reviewstate.core.errors import InputError, describe
from reviewstate.core.records import Session
from reviewstate.history.import_progress import ImportProgress
from reviewstate.hosts.base import Host
from reviewstate.hosts.transcript import Origin
from reviewstate.store.db.database import Store
from reviewstate.store.repositories.sessions import blank_session, edited
from reviewstate.system.config_files import is_excluded


def import_host(
    store: Store, config: Config, host: Host, source: str | None, progress: ImportProgress
) -> None:
    """Import the transcripts at the path `source`, or else in the host's usual places."""
    config.require("hooks.exclude")
    # Oldest first, because search takes what was stored last for the newest.
    for location in _locations(host, source):
        try:
            origin = host.transcripts.identify(location, config.hooks.exclude)
            if origin is None:
                continue
            session = _session_of(host, origin)
            if session.cwd and is_excluded(config, session.cwd):
                continue
            _import_transcript(store, config, host, session, location=location, progress=progress)
        except (OSError, InputError) as error:
            progress.skip(location, None, describe(error))


def _locations(host: Host, source: str | None) -> list[str]:
    places = [source] if source else host.transcripts.usual_places()
    if not any(map(os.path.exists, places)):
        raise InputError(f"there is no {host.name} history at {places[0]}: give its path")
    found = host.transcripts.find(places)
    if source and not found:
        raise InputError(f"{source} holds no {host.name} transcript")
    return found


def _session_of(host: Host, origin: Origin) -> Session:
    fields = {"host": host.name, "resume_ids": {host.name: origin.session}, "state": "editing"}
    if origin.directory.startswith("/"):
        fields["cwd"] = origin.directory
    return edited(blank_session(origin.session, 0), fields)


def _import_transcript(
    store: Store,
    config: Config,
    host: Host,
    session: Session,
    *,
    location: str,
    progress: ImportProgress,
) -> None:
    with store.read() as tx:
        cursor = tx.chat.cursor(session.id, location)
    with contextlib.closing(host.transcripts.open(location, cursor)) as source:
        for batch in read_batches(source, location, config):
            for record in batch.damaged:
                progress.skip(location, record.number, record.problem)
            if batch.entries:
                _, first = batch.entries[0]
                began = first.at
            elif batch.usage:
                began = batch.usage[0].at
            else:
                continue
            with store.transaction() as tx:
                if not progress.admit(tx, session._replace(created_at=began, updated_at=began)):
                    return
                added = store_batch(tx, session.id, batch, imported=True)
                if added:
                    tx.sessions.mark_imported(session.id)
            progress.add(added)
