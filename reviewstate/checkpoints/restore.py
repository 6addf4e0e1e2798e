"""Going back to a checkpoint."""

import math
from typing import NamedTuple

from reviewstate.checkpoints.layout import make_draft, open_session, workspace_of
from reviewstate.checkpoints.plan import Ignored, RestorePlan
from reviewstate.checkpoints.setup import set_up_drafts
from reviewstate.checkpoints.take import save_checkpoint
from reviewstate.checkpoints.trees import WorkingTree, all_files, load, scan_draft, scan_repository
from reviewstate.config import paths
from reviewstate.context import Context
from reviewstate.gate.open_changes import end_hand_over
from reviewstate.model.checkpoints import BEFORE_RESTORING, Checkpoint, CheckpointTree, Module
from reviewstate.model.records import MESSAGE_PREFIX
from reviewstate.store.database import Store
from reviewstate.store.repositories.presence import is_running
from reviewstate.store.repositories.sessions import candidates
from reviewstate.store.transaction import Transaction
from reviewstate.util.errors import InputError, RefusedError
from reviewstate.vcs.patch import FileChange
from reviewstate.vcs.writing import workspace_lock


class Restored(NamedTuple):
    """The checkpoint that was restored, and how many files that changed."""

    sequence: int
    at: int
    label: str
    role: str | None
    # The checkpoint that undoes the restore.
    undo: int
    written: int
    removed: int


class _Prepared(NamedTuple):
    checkpoint: Checkpoint
    working_trees: list[WorkingTree]
    # A plan for each directory, by the prefix that its paths have in a patch.
    plans: dict[str, RestorePlan]


def diff(context: Context, session: str | None, number: int) -> list[FileChange]:
    """Describe what restoring a checkpoint would change."""
    with context.open_store() as store:
        name_or_id = context.session(store, session)
        with store.read() as tx:
            session_id = tx.sessions.living(name_or_id).id
        changes = []
        for prefix, plan in _prepare(store, session_id, number).plans.items():
            changes += [change._replace(path=prefix + change.path) for change in plan.changes()]
    return changes


def restore(context: Context, session: str | None, number: int, *, force: bool) -> Restored:
    """Put the files back as a checkpoint has them, after taking one that undoes this.

    `force` goes ahead even while another agent is working there.
    """
    with context.open_store() as store:
        name_or_id = context.session(store, session)
        with store.read() as tx:
            session_id = open_session(tx, name_or_id).id
            modules = tx.workspaces.modules(session_id)
        with workspace_lock(store, session_id):
            checkpoint, working_trees, plans = _prepare(store, session_id, number)
            for module in modules:
                make_draft(store, session_id, module.directory)
            for plan in plans.values():
                if not force:
                    _check_nobody_works_in(store, session_id, plan.root)
                plan.check()
            label = f"{BEFORE_RESTORING}{number}"
            undo = save_checkpoint(store, session_id, working_trees, label=label, keep=[number])
            for plan in plans.values():
                plan.apply()
            _record_restore(store, session_id, number, undo.sequence)
        end_hand_over(store, session_id)
        set_up_drafts(context, store, session_id)
    return Restored(
        sequence=checkpoint.sequence,
        at=checkpoint.at,
        label=checkpoint.label,
        role=checkpoint.role,
        undo=undo.sequence,
        written=sum(len(plan.writes) for plan in plans.values()),
        removed=sum(len(plan.removals) for plan in plans.values()),
    )


def _record_restore(store: Store, session_id: str, sequence: int, undo: int) -> None:
    """Put a restore in the transcript, and leave the agent a note that its files have changed."""
    text = f"Restored checkpoint {sequence}. To undo this, restore {undo}."
    event = {"type": "checkpoint.restored", "sequence": sequence, "undo": undo}
    note = (
        f"{MESSAGE_PREFIX} Your files were restored to checkpoint {sequence}. "
        "Read a file again before you edit it."
    )
    with store.transaction() as tx:
        tx.chat.append(session_id, text, kind="system", event=event)
        tx.notices.leave(session_id, f"restore {undo}", note)
        tx.sessions.update(session_id, state="editing")


def _prepare(store: Store, session_id: str, sequence: int) -> _Prepared:
    """Scan the session's files as they are now, and plan the way back to a checkpoint."""
    with store.read() as tx:
        checkpoints = {c.sequence: c for c in tx.workspaces.checkpoints(session_id)}
        if sequence not in checkpoints:
            known = ", ".join(map(str, checkpoints)) or "none"
            raise InputError(f"session {session_id} has no checkpoint {sequence}; it has {known}")
        trees = tx.workspaces.trees(session_id, sequence)
        ignored = _ignored_since(tx, session_id, sequence)
        modules = {module.id: module for module in tx.workspaces.modules(session_id)}
    working = {module.id: scan_draft(store, session_id, module) for module in modules.values()}
    plans = {}
    # A module that is newer than the checkpoint has no tree in it, and is left as it is.
    for tree in trees:
        module = modules.get(tree.module)
        if module:
            prefix = f"modules/{module.directory}/"
            plans[prefix] = _plan_draft(store, tree, module, working[module.id])
        else:
            checkout, plan = _plan_repository(store, tree, ignored)
            working[tree.module] = checkout
            plans[""] = plan
    return _Prepared(checkpoints[sequence], list(working.values()), plans)


def _plan_draft(
    store: Store, tree: CheckpointTree, module: Module, draft: WorkingTree
) -> RestorePlan:
    want = all_files(store, draft.root, load(store, tree.snapshot), module)
    have = all_files(store, draft.root, draft.snapshot, module)
    return RestorePlan(store, draft.root, have=have, want=want, ignored={})


def _plan_repository(
    store: Store, tree: CheckpointTree, ignored: Ignored
) -> tuple[WorkingTree, RestorePlan]:
    root = tree.root or ""
    want = all_files(store, root, load(store, tree.snapshot), module=None)
    checkout = scan_repository(root, also=want)
    have = all_files(store, root, checkout.snapshot, module=None)
    for path in checkout.sparse:
        have.pop(path, None)
        if path in want and want[path].object_id:  # git writes it if the checkout is widened
            del want[path]
    return checkout, RestorePlan(store, root, have=have, want=want, ignored=ignored)


def _ignored_since(tx: Transaction, session_id: str, sequence: int) -> Ignored:
    """List what this checkpoint or a later one ignored, which a restore must not remove.

    A restore can un-ignore a file, and the next one must still spare it. What is written later
    into a directory that only later checkpoints ignored is ordinary work.
    """
    ignored: Ignored = {}
    for checkpoint in tx.workspaces.checkpoints(session_id):
        if checkpoint.sequence < sequence:
            continue
        for tree in tx.workspaces.trees(session_id, checkpoint.sequence):
            for path in tree.ignored:
                until = math.inf
                if checkpoint.sequence > sequence and path.endswith("/"):
                    until = checkpoint.at
                ignored[path] = max(ignored.get(path, 0), until)
    return ignored


def _check_nobody_works_in(store: Store, session_id: str, root: str) -> None:
    def works_here(cwd: str | None) -> bool:
        if not cwd:
            return False
        workspace = workspace_of(store, session_id)
        if paths.is_inside(root, workspace):
            return paths.is_inside(cwd, workspace)
        return paths.workspace_root(cwd) == root

    with store.read() as tx:
        busy = [
            each for each in tx.presence.all() if each.state == "busy" and each.id != session_id
        ]
    others = [each for each in busy if works_here(each.cwd) and is_running(each)]
    if others:
        raise RefusedError(
            f"{candidates(others)} is working in {root}: wait for it, or use --force"
        )
