"""Importing an agent host's own transcripts, with the readers that the hooks use."""

import contextlib
import os
from collections.abc import Callable, Iterator

from reviewstate.config.load import Config, is_excluded
from reviewstate.hosts.base import Host
from reviewstate.hosts.transcript import NoConversation, Origin
from reviewstate.model.records import Session
from reviewstate.model.transcripts import Cursor
from reviewstate.store.database import Store
from reviewstate.store.repositories.sessions import blank_session, edited
from reviewstate.store.transaction import Transaction
from reviewstate.transcripts.capture import Batch, purge_time, store_batch
from reviewstate.transcripts.read_ahead import ReadAhead, Reading
from reviewstate.transcripts.subagents import subagent_session
from reviewstate.util.errors import InputError, describe

_EMPTY = "it holds no conversation"


class ImportProgress:
    """Counts what an import adds and skips, and reports it as it goes.

    `on_problem` is called for each damaged record, `on_progress` for each stored batch, and
    `on_empty` for each undamaged file that had nothing to store.
    """

    def __init__(
        self,
        on_problem: Callable[[str], None],
        on_progress: Callable[["ImportProgress"], None],
        on_empty: Callable[[str], None] = lambda _: None,
    ) -> None:
        # The host that is being read, if there are several.
        self.source = ""
        self.added = 0
        self.skipped = 0
        self.sessions = 0
        self._on_problem = on_problem
        self._on_progress = on_progress
        self._on_empty = on_empty

    def add(self, count: int) -> None:
        """Count the new records of a stored batch."""
        self.added += count
        self._on_progress(self)

    def skip(self, path: str, line: int | None, problem: object) -> None:
        """Count and report a damaged record."""
        self.skipped += 1
        place = f"{path}:{line}" if line else path
        self._on_problem(f"{place}: {problem}")

    def pass_over(self, path: str, reason: object) -> None:
        """Say why a file that is not damaged gave nothing."""
        self._on_empty(f"{path}: {reason}")

    def admit(self, tx: Transaction, session: Session) -> bool:
        """Add the session unless it is there. False if the person has deleted or purged it."""
        if _is_removed(tx, session.id):
            return False
        if tx.sessions.find(session.id) is None:
            tx.sessions.add(session)
            tx.sessions.mark_imported(session.id)
            self.sessions += 1
        return True


def import_host(
    store: Store,
    config: Config,
    host: Host,
    source: str | None,
    progress: ImportProgress,
    on_stored: Callable[[str], None] = lambda _: None,
) -> None:
    """Import the transcripts at the path `source`, or else in the host's usual places.

    `on_stored` gets the id of each top-level session, once that and its subagents are stored.
    """
    config.require("hooks.exclude")
    _HostImport(store, config, host, progress).run(_locations(host, source), on_stored)


def _locations(host: Host, source: str | None) -> list[str]:
    places = [source] if source else host.transcripts.usual_places()
    if not any(map(os.path.exists, places)):
        raise InputError(f"there is no {host.name} history at {places[0]}: give its path")
    found = host.transcripts.find(places)
    if source and not found:
        raise InputError(f"{source} holds no {host.name} transcript")
    return found


class _HostImport:
    """One run of the import of a host's transcripts."""

    def __init__(self, store: Store, config: Config, host: Host, progress: ImportProgress) -> None:
        self._store = store
        self._config = config
        self._host = host
        self._progress = progress
        self._reader = ReadAhead(host, config)
        # The sessions by location. A subagent's is made later, once its parent is stored.
        self._top_level: dict[str, Session] = {}

    def run(self, locations: list[str], on_stored: Callable[[str], None]) -> None:
        origins: dict[str, Origin] = {}
        for location in locations:
            with self._reporting(location):
                origin = self._host.transcripts.identify(location, self._config.hooks.exclude)
                if origin is None:
                    raise NoConversation(_EMPTY)
                if not origin.parent:
                    self._top_level[location] = self._new_session(origin)
                origins[location] = origin
        # Oldest first, because search takes what was stored last for the newest.
        origins = {location: origins[location] for location in _parents_first(origins)}
        with contextlib.closing(self._reader):
            self._reader.start(self._likely_readings(origins))
            family = None
            for location, origin in origins.items():
                with self._reporting(location):
                    session = self._session_of(origin, location)
                    if family and family != (session.parent or session.id):
                        on_stored(family)
                    family = session.parent or session.id
                    self._import_transcript(session, location)
            if family:
                on_stored(family)

    def _likely_readings(self, origins: dict[str, Origin]) -> list[Reading]:
        """List the transcripts that will probably be stored, and so are worth reading ahead."""
        readings = []
        wanted = set()
        with self._store.read() as tx:
            for location, origin in origins.items():
                parent = origin.parent
                is_orphan = parent and parent not in wanted and tx.sessions.find(parent) is None
                if is_orphan or _is_removed(tx, origin.session):
                    continue
                wanted.add(origin.session)
                readings.append(_reading_for(tx, origin.session, location))
        return readings

    @contextlib.contextmanager
    def _reporting(self, location: str) -> Iterator[None]:
        """Report why a transcript failed or gave nothing, and let the import go on."""
        try:
            yield
        except NoConversation as reason:
            self._progress.pass_over(location, reason)
        except (OSError, InputError) as error:
            self._progress.skip(location, None, describe(error))

    def _session_of(self, origin: Origin, location: str) -> Session:
        if origin.parent:
            with self._store.read() as tx:
                return subagent_session(tx, self._config, origin)
        if origin.continues:
            self._refuse_copy_of_purged(origin)
        return self._top_level[location]

    def _new_session(self, origin: Origin) -> Session:
        name = self._host.name
        fields = {"host": name, "resume_ids": {name: origin.session}, "state": "editing"}
        if origin.directory.startswith("/"):
            fields["cwd"] = origin.directory
        session = edited(blank_session(origin.session, 0), fields)
        if session.cwd and is_excluded(self._config, session.cwd):
            raise NoConversation("its directory is in hooks.exclude")
        return session

    def _refuse_copy_of_purged(self, origin: Origin) -> None:
        """Refuse a transcript that would bring back a purged session, of which it is a copy."""
        with self._store.read() as tx:
            is_new = tx.sessions.find(origin.session) is None
            if is_new and tx.sessions.purged_at(origin.continues) is not None:
                raise NoConversation(f"it repeats session {origin.continues}, which was purged")

    def _import_transcript(self, session: Session, location: str) -> None:
        # Since the reading ahead began, a hook may have moved the cursor, or prune removed it.
        with self._store.read() as tx:
            reading = _reading_for(tx, session.id, location)
            is_read_again = not reading.cursor.position and tx.chat.last_sequence(session.id) > 0
        is_stored = False
        with contextlib.closing(self._reader.batches(reading)) as batches:
            for batch in batches:
                for record in batch.damaged:
                    self._progress.skip(location, record.number, record.problem)
                if reading.cursor.position and batch.adds_nothing_to(reading.cursor):
                    return
                with self._store.transaction() as tx:
                    is_stored = self._admit(tx, session, batch)
                    if is_read_again:
                        tx.chat.correct(session.id, batch.entries)
                    added = store_batch(tx, session.id, batch, imported=True)
                    if added:
                        tx.sessions.mark_imported(session.parent or session.id)
                self._progress.add(added)
        if not is_stored:
            raise NoConversation(f"{_EMPTY} that may be stored")

    def _admit(self, tx: Transaction, session: Session, batch: Batch) -> bool:
        """Add the session once it has something to show, and tell whether it is there."""
        began = batch.first_time(after=purge_time(tx, session))
        was_purged = tx.sessions.purged_at(session.id) is not None
        if began is None and not was_purged and tx.sessions.find(session.id) is None:
            return False
        dated = session._replace(created_at=began or 0, updated_at=began or 0)
        if not self._progress.admit(tx, dated):
            raise NoConversation(f"session {session.id} was deleted")
        return True


def _reading_for(tx: Transaction, session_id: str, location: str) -> Reading:
    cursor = tx.chat.cursor(session_id, location)
    if cursor.is_outdated:
        cursor = Cursor()
    return Reading(location, cursor)


def _parents_first(origins: dict[str, Origin]) -> list[str]:
    """Keep the order of the locations, but put each subagent right after its parent."""
    sessions = {origin.session for origin in origins.values()}
    children: dict[str, list[str]] = {}
    pending = []
    for location, origin in reversed(origins.items()):
        if origin.parent in sessions:
            children.setdefault(origin.parent, []).append(location)
        else:
            pending.append(location)
    ordered = []
    while pending:
        location = pending.pop()
        ordered.append(location)
        pending += children.pop(origins[location].session, [])
    # Those that are left name each other as parents.
    for in_cycle in children.values():
        ordered += in_cycle
    return ordered


def _is_removed(tx: Transaction, session_id: str) -> bool:
    """Tell whether the person has deleted or purged a session, which no import may undo."""
    if tx.sessions.purged_at(session_id) is not None:
        return True
    session = tx.sessions.find(session_id)
    return session is not None and session.state == "deleted"
