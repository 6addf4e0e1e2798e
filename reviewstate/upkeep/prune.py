"""Removing what has outlived its retention, in short batches beside live hooks."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

from reviewstate.core.config.merged import Config
from reviewstate.core.errors import InputError, ToolError, describe
from reviewstate.core.records import Session
from reviewstate.core.text.jsontext import Object
from reviewstate.core.times import DAY, parse_duration
from reviewstate.gate.open_changes import open_changes_of
from reviewstate.mail.caller import require_person
from reviewstate.mail.who import who
from reviewstate.store.db.database import Store
from reviewstate.store.db.transaction import Transaction
from reviewstate.store.maintenance import space
from reviewstate.store.repositories.pruning import expiring_tables
from reviewstate.system import clock, tool_caches
from reviewstate.workspace.layout import remove_workspace, workspace_of
from reviewstate.workspace.modules import has_unaccepted_changes

COUNTED = ("sessions", "cache", "findings", "chat", "mail")
# These tables are counted, so their expired rows are listed beforehand.
_PLANNED = ("mail", "cache")
# The retention of stored contents, which a deleted session gives up at once.
_UNUSED = "unused"
_BATCH_SECONDS = 0.008
_PAUSE_SECONDS = 0.005
_LOG_ATTEMPTS = 10
_LOG_PAUSE_SECONDS = 0.05

T = TypeVar("T")


class _Plan(NamedTuple):
    sessions: list[str]
    subagents: list[str]
    ledgers: list[str]
    mail: list[Object]
    cache: list[Object]


class Prune:
    """One prune. `store/queries/fates.py` declares what it does with each table."""

    def __init__(
        self, store: Store, config: Config, older_than: str | None, unread: bool, ago: int = 0
    ) -> None:
        """`ago` is for predicting what a prune would have removed that many milliseconds ago."""
        if older_than is None:
            _require_sound_retention(config)
        self.store = store
        self.unread = unread
        self.now = clock.now() - ago
        self.cutoffs = {"now": self.now}
        for retention, configured in vars(config.retention).items():
            length = parse_duration(configured if older_than is None else older_than)
            self.cutoffs[retention] = -1 if length is None else self.now - length
        self.removed: Counter[str] = Counter()
        # What could not be done, for the person.
        self.problems: list[str] = []

    def predict(self) -> dict[str, int]:
        """Count what `run` would remove, and change nothing."""
        plan = self._plan()
        sessions = plan.sessions + plan.subagents
        counts = Counter(sessions=len(sessions), cache=len(plan.cache), mail=len(plan.mail))
        with self.store.read() as tx:
            for session_id in sessions:
                counts.update(tx.pruning.rows_of(session_id)._asdict())
            for session_id in plan.ledgers:
                counts["findings"] += tx.pruning.rows_of(session_id).findings
        return {name: counts[name] for name in COUNTED}

    def run(self) -> dict[str, int]:
        """Remove what has expired, give the space back, and count what went."""
        space.checkpoint_often(self.store)
        plan = self._plan()
        self.removed["mail"] += _expire(self.store, "mail", plan.mail, self._terms("mail"))
        self.removed["cache"] += _expire(self.store, "cache", plan.cache, self._terms("cache"))
        in_batches(self.store, plan.ledgers, self._remove_ledger)
        self._remove_sessions(plan.sessions)
        who(self.store)  # tells the askers of sessions that died
        for table, retention in expiring_tables().items():
            if table not in _PLANNED and retention != _UNUSED:
                _sweep(self.store, table, self._terms(retention))
        collect_contents(self.store)
        tool_caches.remove_unused(self.cutoffs["cache"])
        self._give_space_back()
        return {name: self.removed[name] for name in COUNTED}

    def _terms(self, retention: str) -> dict[str, Any]:
        return {"cutoff": self.cutoffs[retention], "now": self.now, "unread": self.unread}

    def _plan(self) -> _Plan:
        with self.store.read() as tx:
            idle = tx.pruning.idle_sessions(**self._terms("sessions"))
            ledgers = tx.pruning.idle_ledgers(self.cutoffs["ledger"])
            mail = tx.pruning.expired("mail", **self._terms("mail"))
            cache = tx.pruning.expired("cache", **self._terms("cache"))
        sessions = [found for found in idle if not _awaits_the_person(self.store, found)]
        with self.store.read() as tx:
            subagents = [each for found in sessions for each in _unarchived_subagents(tx, found)]
        going = {*sessions, *subagents}
        mail = [envelope for envelope in mail if envelope["recipient"] not in going]
        ledgers = [found for found in ledgers if found not in going]
        return _Plan(
            sessions=sessions, subagents=subagents, ledgers=ledgers, mail=mail, cache=cache
        )

    def _remove_ledger(self, tx: Transaction, session_id: str) -> bool:
        if tx.pruning.is_idle_ledger(session_id, self.cutoffs["ledger"]):
            self.removed["findings"] += tx.ledger.clear(session_id)
        return True

    def _remove_sessions(self, session_ids: list[str]) -> None:
        going = set(session_ids)
        condemned = []
        gone = []

        def condemn(tx: Transaction, session_id: str) -> bool:
            # Asked again here: the session may have been resumed since the plan was made.
            if not tx.pruning.is_idle_session(session_id, **self._terms("sessions")):
                return True
            for member in [session_id, *_unarchived_subagents(tx, session_id)]:
                self.removed["mail"] += tx.debts.write_off(member, going)
                rows = tx.pruning.rows_of(member)
                self.removed.update(sessions=1, chat=rows.chat, findings=rows.findings)
                tx.pruning.condemn(member, self.now)
                condemned.append(member)
                gone.append(member)
            return True

        def remove_workspaces() -> None:
            while gone:
                self.problems += _try_removing_workspace(self.store, gone.pop())

        def empty(tx: Transaction, session_id: str) -> bool:
            if not tx.pruning.is_condemned(session_id):
                return True
            return space.merge_search(tx) and tx.pruning.shorten_chat(session_id) == 0

        in_batches(self.store, session_ids, condemn, remove_workspaces)
        in_batches(self.store, condemned, empty)

    def _give_space_back(self) -> None:
        with self.store.read() as tx:
            purged = tx.overview.has_purged_since_prune()
        if purged or self.removed["chat"] or self.removed["mail"]:
            with self.store.transaction() as tx:
                space.start_compacting(tx)
            _repeat(self.store, space.merge_search)
        with self.store.transaction() as tx:
            tx.overview.set_pruned_at(self.now)
        _repeat(self.store, space.release_pages)
        self._shrink_log()

    def _shrink_log(self) -> None:
        for _ in range(_LOG_ATTEMPTS):  # a hook's read is over in a moment
            if space.shrink_wal(self.store):
                return
            time.sleep(_LOG_PAUSE_SECONDS)
        self.problems.append(
            f"a reader kept the log {self.store.path}-wal from shrinking: "
            "end the transaction in any open SQL shell, and prune again"
        )


def _awaits_the_person(store: Store, session_id: str) -> bool:
    """Its record is all that says that a change was rejected, or never reviewed."""
    if has_unaccepted_changes(store, session_id):
        return True
    try:
        return bool(open_changes_of(store, session_id))
    except (ToolError, OSError):
        return True


def _unarchived_subagents(tx: Transaction, session_id: str) -> list[str]:
    return [each.id for each in tx.sessions.subagents(session_id) if each.archived_at is None]


def _require_sound_retention(config: Config) -> None:
    """A misspelt key may be the "never" that was meant to keep everything."""
    doubts = [problem for key, problem in config.broken.items() if key.startswith("retention.")]
    doubts += [problem for problem in config.problems if "retention" in problem]
    if doubts:
        raise InputError(f"{doubts[0]}. Nothing was pruned.")


def _try_removing_workspace(store: Store, session_id: str) -> list[str]:
    try:
        remove_workspace(store, session_id)
    except OSError as error:
        workspace = workspace_of(store, session_id)
        return [f"could not remove {workspace} ({describe(error)}): delete it yourself"]
    return []


def delete_session(store: Store, session: str, purge: bool) -> tuple[Session, list[str]]:
    """Delete a session with its files, and say which of those would not go."""
    with store.read() as tx:
        session_id = tx.sessions.show(session).id
        gated = tx.gates.get(session_id) or tx.turns.open_edits(session_id)
    if gated:  # its hooks would do nothing from then on, and so neither would the gate
        require_person(store, "delete a gated session", may_name_session=True)
    with store.transaction() as tx:
        deleted = tx.sessions.delete(session, purge=purge)
    problems = _try_removing_workspace(store, deleted.id)
    collect_contents(store)
    return deleted, problems


def collect_contents(store: Store) -> None:
    """Remove the snapshots and file contents that nothing refers to."""
    for table, retention in expiring_tables().items():
        if retention == _UNUSED:
            _sweep(store, table, {"cutoff": clock.now() - DAY})


def in_batches(
    store: Store,
    items: Iterable[T],
    step: Callable[[Transaction, T], bool],
    after_commit: Callable[[], None] = lambda: None,
) -> None:
    """Call `step` on each item until it returns True, pausing often to let hooks in."""
    pending = deque(items)

    def step_on_first(tx: Transaction) -> bool:
        if step(tx, pending[0]):
            pending.popleft()
        return not pending

    if pending:
        _repeat(store, step_on_first, after_commit)


def _repeat(
    store: Store,
    step: Callable[[Transaction], bool],
    after_commit: Callable[[], None] = lambda: None,
) -> None:
    """Call `step` until it returns True, in transactions that go by the clock."""
    while True:
        with store.transaction() as tx:
            deadline = time.monotonic() + _BATCH_SECONDS
            is_done = step(tx)
            while not is_done and time.monotonic() < deadline:
                is_done = step(tx)
        after_commit()
        if is_done:
            return
        time.sleep(_PAUSE_SECONDS)


def _sweep(store: Store, table: str, terms: dict[str, Any]) -> None:
    with store.read() as tx:
        keys = tx.pruning.expired(table, **terms)
    _expire(store, table, keys, terms)


def _expire(store: Store, table: str, keys: list[Object], terms: dict[str, Any]) -> int:
    removed = []

    def step(tx: Transaction, key: Object) -> bool:
        removed.append(tx.pruning.remove(table, key, **terms))
        return True

    in_batches(store, keys, step)
    return sum(removed)
