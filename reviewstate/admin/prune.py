"""`prune`: removing what has outlived its retention, in short batches beside live hooks."""

import contextlib
import os
from collections import Counter
from typing import Any, NamedTuple

from reviewstate.admin.delete import (
    UNUSED,
    collect_contents,
    remove_rows,
    sweep,
    try_removing_workspace,
)
from reviewstate.checkpoints.drafts.modules import holds_only_copy
from reviewstate.config.load import Config, load_config
from reviewstate.context import Context
from reviewstate.gate.abandoned import has_unrecorded_hand_over
from reviewstate.gate.open_changes import open_changes_of
from reviewstate.hosts.transcript import NoConversation
from reviewstate.mail.presence import who
from reviewstate.reviewers.local import task
from reviewstate.store.database import Store
from reviewstate.store.maintenance import backup, space
from reviewstate.store.maintenance.backup import copies_from_upgrades
from reviewstate.store.maintenance.batches import in_batches
from reviewstate.store.repositories.pruning import expiring_tables
from reviewstate.store.transaction import Transaction
from reviewstate.transcripts.capture import read_to_end
from reviewstate.turns.line_index import index_backlog
from reviewstate.util import clock, files
from reviewstate.util.errors import InputError, ToolError
from reviewstate.util.jsontext import Object
from reviewstate.util.times import DAY, SECOND, parse_duration, parse_moment, refuse_bare_minutes

# The kinds of record whose numbers a prune reports.
COUNTED = ("sessions", "details", "cache", "findings", "chat", "mail")
# These tables are counted, so their expired rows are listed beforehand.
_PLANNED = ("mail", "cache")
# The copy from before an upgrade is kept long enough to find that the upgrade went wrong.
_UPGRADE_COPY_DAYS = 30
# The cutoff of what is kept for ever: no record is as old as this.
_NEVER = -1


def prune(
    context: Context, *, older_than: str | None, include_unread: bool, dry_run: bool
) -> dict[str, int]:
    """Remove what has outlived its retention, and return how many of each kind."""

    backup.require_database(context.database())
    # The database serves every project, so no project's file has a say.
    config = load_config(None, context.chosen_config)
    with context.open_store() as store:
        job = Prune(store, config, older_than, include_unread)
        counts = job.predict() if dry_run else job.run()
    for problem in job.problems:
        context.warn(problem)
    return counts


class _PrunePlan(NamedTuple):
    """What has expired: the ids of sessions, and the keys of rows of mail and the cache."""

    sessions: list[str]
    subagents: list[str]
    # The sessions that stay, and lose their details.
    details: list[str]
    ledgers: list[str]
    mail: list[Object]
    cache: list[Object]


class Prune:
    """One prune. `store/queries/fates.py` declares what it does with each table."""

    def __init__(
        self,
        store: Store,
        config: Config,
        older_than: str | None,
        include_unread: bool,
        ago: int = 0,
    ) -> None:
        """Work out what time each retention reaches back to.

        `ago` is for predicting what a prune would have removed that many milliseconds ago.
        """
        self.store = store
        self.config = config
        self.include_unread = include_unread
        self.now = clock.now() - ago
        self.cutoffs = _cutoffs(config, older_than, self.now)
        self.removed: Counter[str] = Counter()
        # What could not be done, for the person.
        self.problems: list[str] = []

    def predict(self) -> dict[str, int]:
        """Count what `run` would remove, and change nothing."""
        plan = self._plan()
        sessions = plan.sessions + plan.subagents
        counts = Counter(
            sessions=len(sessions),
            details=len(plan.details),
            cache=len(plan.cache),
            mail=len(plan.mail),
        )
        with self.store.read() as tx:
            for session_id in sessions:
                counts.update(tx.pruning.rows_of(session_id)._asdict())
            for session_id in plan.ledgers:
                counts["findings"] += tx.pruning.rows_of(session_id).findings
        return {name: counts[name] for name in COUNTED}

    def run(self) -> dict[str, int]:
        """Remove what has expired, give the space back, and count what went."""
        store = self.store
        space.checkpoint_often(store)
        self._read_transcripts_to_their_end()
        self._index_edits()
        plan = self._plan()
        self.removed["mail"] += remove_rows(store, "mail", plan.mail, self._parameters("mail"))
        self.removed["cache"] += remove_rows(
            store, "cache", plan.cache, self._parameters("older_than")
        )
        in_batches(store, plan.ledgers, self._remove_ledger)
        self._remove_sessions(plan.sessions)
        for session_id in plan.details:
            self._remove_details(session_id)
        who(store)  # tells the askers of sessions that died
        for table, retention in expiring_tables().items():
            if table not in _PLANNED and retention != UNUSED:
                sweep(store, table, self._parameters(retention))
        collect_contents(store)
        self._remove_files()
        self._give_space_back()
        return {name: self.removed[name] for name in COUNTED}

    def _parameters(self, retention: str) -> dict[str, Any]:
        """Return the parameters of a statement whose `cutoff` is that of this retention."""
        return {**self.cutoffs, "cutoff": self.cutoffs[retention], "unread": self.include_unread}

    def _read_transcripts_to_their_end(self) -> None:
        """Store the ends of transcripts that no hook read, as after a kill.

        The hosts delete their transcripts in time, so this may be the last chance.
        """
        with self.store.read() as tx:
            last_prune = tx.overview.pruned_at() or 0
            transcripts = tx.pruning.transcripts()
        for session_id, path in transcripts:
            # A file that cannot be read is skipped: `import` is the command that says why.
            with contextlib.suppress(OSError, InputError, NoConversation):
                if os.path.getmtime(path) * SECOND >= last_prune:
                    read_to_end(self.store, self.config, session_id, path)

    def _index_edits(self) -> None:
        """Give blame what it needs of the file versions, before any of those expire."""
        with self.store.read() as tx:
            projects = tx.turns.projects_with_unindexed_edits()
        for project in projects:
            index_backlog(self.store, project)

    def _plan(self) -> _PrunePlan:
        with self.store.read() as tx:
            idle = tx.pruning.idle_sessions(**self._parameters("sessions"))
            old = tx.pruning.sessions_with_old_details(**self._parameters("details"))
            ledgers = tx.pruning.idle_ledgers(**self._parameters("ledger"))
            mail = tx.pruning.expired("mail", **self._parameters("mail"))
            cache = tx.pruning.expired("cache", **self._parameters("older_than"))
        spared = {found for found in {*idle, *old} if _awaits_the_person(self.store, found)}
        sessions = [found for found in idle if found not in spared]
        subagents = []
        with self.store.read() as tx:
            for session_id in sessions:
                subagents += _unarchived_subagents(tx, session_id)
        leaving = {*sessions, *subagents}
        return _PrunePlan(
            sessions=sessions,
            subagents=subagents,
            details=[found for found in old if found not in spared and found not in leaving],
            ledgers=[found for found in ledgers if found not in leaving],
            mail=[envelope for envelope in mail if envelope["recipient"] not in leaving],
            cache=cache,
        )

    def _remove_ledger(self, tx: Transaction, session_id: str) -> bool:
        if tx.pruning.is_idle_ledger(session_id, **self._parameters("ledger")):
            self.removed["findings"] += tx.ledger.clear(session_id)
        return True

    def _remove_details(self, session_id: str) -> None:
        """Remove the details of a session and its subagents, unless it is resumed meanwhile."""
        after = 0
        calls: dict[str, str] = {}

        def step(tx: Transaction, member: str) -> bool:
            """Shorten a few more of one member's entries, and tell whether it is done."""
            nonlocal after
            if not tx.pruning.has_old_details(session_id, **self._parameters("details")):
                return True
            if not space.merge_search(tx):
                return False
            after = tx.pruning.shorten_tool_entries(member, after, calls) or 0
            if after:
                return False
            tx.pruning.finish_details(member, self.now)
            if member == session_id:
                self.removed["details"] += 1
            return True

        with self.store.read() as tx:
            subagents = _unarchived_subagents(tx, session_id)
        # The session itself comes last, since that marks them all as done.
        in_batches(self.store, [*subagents, session_id], step)

    def _remove_sessions(self, session_ids: list[str]) -> None:
        """Remove sessions and their subagents in two passes.

        The first hides each at once, and the second deletes its transcript a few entries at a time.
        """
        leaving = set(session_ids)
        condemned = []
        workspaces_to_remove = []

        def condemn(tx: Transaction, session_id: str) -> bool:
            # Asked again here: the session may have been resumed since the plan was made.
            if not tx.pruning.is_idle_session(session_id, **self._parameters("sessions")):
                return True
            for member in [session_id, *_unarchived_subagents(tx, session_id)]:
                self.removed["mail"] += tx.debts.write_off(member, leaving)
                rows = tx.pruning.rows_of(member)
                self.removed.update(sessions=1, chat=rows.chat, findings=rows.findings)
                tx.pruning.condemn(member, self.now)
                condemned.append(member)
                workspaces_to_remove.append(member)
            return True

        def remove_workspaces() -> None:
            while workspaces_to_remove:
                self.problems += try_removing_workspace(self.store, workspaces_to_remove.pop())

        def delete_transcript(tx: Transaction, session_id: str) -> bool:
            if not tx.pruning.is_condemned(session_id):
                return True
            if not space.merge_search(tx):
                return False
            return tx.pruning.shorten_chat(session_id) == 0

        in_batches(self.store, session_ids, condemn, remove_workspaces)
        in_batches(self.store, condemned, delete_transcript)

    def _remove_files(self) -> None:
        task.remove_unused_caches(self.cutoffs["cache"])
        copy_cutoff = max(self.now - _UPGRADE_COPY_DAYS * DAY, self.cutoffs["older_than"])
        for copy in copies_from_upgrades(self.store.path):
            if os.path.getmtime(copy) * SECOND <= copy_cutoff:
                files.remove(copy)
        # The Python API deletes a session inside a transaction, and so leaves its drafts.
        with self.store.read() as tx:
            removed = tx.pruning.removed_ids()
        for session_id in removed:
            self.problems += try_removing_workspace(self.store, session_id)

    def _give_space_back(self) -> None:
        space.erase_purged(self.store)  # as after a purge through the Python API
        if any(self.removed[kind] for kind in ("chat", "details", "mail")):
            space.compact_search(self.store)
        with self.store.transaction() as tx:
            tx.overview.set_pruned_at(self.now)
        self.problems += space.give_back(self.store)


def _cutoffs(config: Config, older_than: str | None, now: int) -> dict[str, int]:
    """Return the time up to which records expire, for each retention."""
    retentions = vars(config.retention)
    if older_than is not None:
        refuse_bare_minutes(older_than)
        cutoff = parse_moment(older_than, now) or _NEVER
        if cutoff > now:
            raise InputError(f"--older-than {older_than} is in the future. Nothing was pruned.")
        return dict.fromkeys([*retentions, "older_than"], cutoff) | {"now": now}

    _require_sound_retention(config)
    cutoffs = {"now": now, "older_than": _NEVER}
    for retention, configured in retentions.items():
        length = parse_duration(configured)
        cutoffs[retention] = _NEVER if length is None else now - length
    cutoffs["details"] = max(cutoffs["details"], cutoffs["sessions"])
    return cutoffs


def _awaits_the_person(store: Store, session_id: str) -> bool:
    """Tell whether a session must be kept because the person still has to deal with it.

    It may hold the only copy of a draft, or the only record that a change was rejected or never
    reviewed.
    """
    if holds_only_copy(store, session_id):
        return True
    with store.read() as tx:
        if has_unrecorded_hand_over(tx, session_id):
            return True
    try:
        return bool(open_changes_of(store, session_id))
    except (ToolError, OSError):
        return True


def _unarchived_subagents(tx: Transaction, session_id: str) -> list[str]:
    return [each.id for each in tx.sessions.subagents(session_id) if each.archived_at is None]


def _require_sound_retention(config: Config) -> None:
    """Refuse to prune while the config's retention has a problem.

    A misspelt key may be the "never" that was meant to keep everything.
    """
    problems = [problem for key, problem in config.broken.items() if key.startswith("retention.")]
    problems += [problem for problem in config.problems if "retention" in problem]
    if problems:
        raise InputError(f"{problems[0]}. Nothing was pruned.")
