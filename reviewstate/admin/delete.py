"""Deleting a session with its files, and collecting the contents that nothing needs any more."""

from typing import Any

from reviewstate.caller import require_person
from reviewstate.checkpoints.layout import remove_workspace, workspace_of
from reviewstate.model.records import Session
from reviewstate.store.database import Store
from reviewstate.store.maintenance import space
from reviewstate.store.maintenance.backup import copies_from_restores, copies_from_upgrades
from reviewstate.store.maintenance.batches import in_batches
from reviewstate.store.repositories.pruning import expiring_tables
from reviewstate.store.transaction import Transaction
from reviewstate.util import clock, files
from reviewstate.util.errors import describe
from reviewstate.util.jsontext import Object
from reviewstate.util.strings import list_names
from reviewstate.util.times import DAY

# The retention of snapshots and file contents: they are kept while anything refers to them.
UNUSED = "unused"


def delete_session(store: Store, session: str, purge: bool) -> tuple[Session, list[str]]:
    """Delete a session with its files. Return it, and what the person should know.

    A purge also erases it from the search index, the free pages, the log and our own copies.
    """
    with store.read() as tx:
        session_id = tx.sessions.show(session).id
        is_gated = bool(tx.gates.get(session_id) or tx.turns.open_edits(session_id))
    if is_gated:  # its hooks would do nothing from then on, and so neither would the gate
        require_person(store, "delete a gated session", may_name_session=True)
    with store.transaction() as tx:
        sent = [mail for mail in tx.mail.of_session(session_id) if mail.sender == session_id]
        deleted = tx.sessions.delete(session_id, purge=purge)
        # What is still there after the deletion is unread or unanswered.
        recipients = sorted({mail.to for mail in sent if tx.mail.find(mail.id)})
    warnings = try_removing_workspace(store, session_id)
    collect_contents(store)
    if purge:
        warnings += _erase_traces(store)
        if recipients:
            warnings.append(f"its unread or unanswered mail stays with {list_names(recipients)}")
    return deleted, warnings


def try_removing_workspace(store: Store, session_id: str) -> list[str]:
    """Remove a session's drafts. If that fails, return a warning for the person."""
    try:
        remove_workspace(store, session_id)
    except OSError as error:
        workspace = workspace_of(store, session_id)
        return [f"could not remove {workspace} ({describe(error)}): delete it yourself"]
    return []


def collect_contents(store: Store) -> None:
    """Remove the snapshots and file contents that nothing refers to."""
    for table, retention in expiring_tables().items():
        if retention == UNUSED:
            sweep(store, table, {"cutoff": clock.now() - DAY})


def sweep(store: Store, table: str, parameters: dict[str, Any]) -> None:
    """Remove a table's expired rows."""
    with store.read() as tx:
        keys = tx.pruning.expired(table, **parameters)
    remove_rows(store, table, keys, parameters)


def remove_rows(store: Store, table: str, keys: list[Object], parameters: dict[str, Any]) -> int:
    """Remove those of these rows that are still expired, and count them."""
    removed = []

    def step(tx: Transaction, key: Object) -> bool:
        removed.append(tx.pruning.remove(table, key, **parameters))
        return True

    in_batches(store, keys, step)
    return sum(removed)


def _erase_traces(store: Store) -> list[str]:
    space.erase_purged(store)
    warnings = space.give_back(store)
    for copy in copies_from_upgrades(store.path):
        files.remove(copy)
        warnings.append(f"removed {copy}, the copy from before an upgrade, which could hold it too")
    for copy in copies_from_restores(store.path):
        # It may have the only record of other sessions, so its removal is the person's choice.
        warnings.append(f"{copy}, which `db restore` set aside, may hold it too: delete that file")
    return warnings
