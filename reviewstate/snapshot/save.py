"""Storing a snapshot, in transactions short enough for hooks to get in between."""

import contextlib
from collections.abc import Iterable, Iterator

from reviewstate.core import limits
from reviewstate.core.errors import Error, InputError, ToolError
from reviewstate.core.files.snapshot import Files, Snapshot
from reviewstate.core.secrets.paths import may_hold_secrets
from reviewstate.store.db.database import Store
from reviewstate.store.repositories.base import new_id
from reviewstate.store.repositories.snapshots import pack
from reviewstate.system import paths
from reviewstate.system.tree import Directory

_ROWS_PER_BATCH = 2000
_BYTES_PER_BATCH = 2 * limits.MIB


def save_baseline(store: Store, root: str, snapshot: Snapshot) -> str:
    """Store the snapshot of a mark, and return its id.

    A file that is huge, has a secret-bearing name or is outside git keeps only its hash.
    """
    snapshot_id = _save_rows(store, snapshot)
    if paths.is_checkout(root):
        save_contents(store, _baseline_contents(Directory(root), _missing(store, snapshot.files)))
    return snapshot_id


def save_snapshot(store: Store, root: str, snapshot: Snapshot) -> str:
    """Store a snapshot with every file's content, or refuse. Return its id."""
    check_size(root, snapshot.files)
    snapshot_id = _save_rows(store, snapshot)
    directory = Directory(root)
    try:
        missing = _missing(store, snapshot.files).items()
        save_contents(store, ((f.digest, directory.read_exactly(p, f)) for p, f in missing))
    except BaseException:
        discard_snapshots(store, [snapshot_id])
        raise
    return snapshot_id


def discard_snapshots(store: Store, snapshot_ids: list[str]) -> None:
    """Drop snapshots that found no owner. If even that fails, prune gets them."""
    with contextlib.suppress(Error), store.transaction() as tx:
        tx.snapshots.release(*snapshot_ids)


def check_size(root: str, files: Files) -> None:
    """Refuse files whose contents outside git are too large to store."""
    sizes = {path: file.size for path, file in files.items() if not file.object_id}
    for path, size in sizes.items():
        if size > limits.SNAPSHOT_FILE:
            limit = limits.size_text(limits.SNAPSHOT_FILE)
            remedy = "move it"
            if paths.is_checkout(root):
                remedy += ", or have git ignore it"
            raise InputError(f"{root}/{path} is over the limit of {limit} for a snapshot: {remedy}")
    if sum(sizes.values()) > limits.SNAPSHOT_CONTENT:
        raise limits.too_large(f"what {root} holds outside git", limits.SNAPSHOT_CONTENT)


def save_contents(store: Store, contents: Iterable[tuple[str, bytes]]) -> None:
    """Store contents under their digests, in batches."""
    batch: list[tuple[str, bytes]] = []
    size = 0
    for digest, data in contents:
        batch.append((digest, pack(data)))
        size += len(batch[-1][1]) + 1000
        if size >= _BYTES_PER_BATCH:
            _write(store, batch)
            batch, size = [], 0
    if batch:
        _write(store, batch)


def _write(store: Store, batch: list[tuple[str, bytes]]) -> None:
    with store.transaction() as tx:
        for digest, packed in batch:
            tx.snapshots.add_content(digest, packed)


def _save_rows(store: Store, snapshot: Snapshot) -> str:
    """Rows go first: from then on, prune sees that the contents are wanted."""
    snapshot_id = new_id()
    rows = list(snapshot.files.items())
    for start in range(0, max(len(rows), 1), _ROWS_PER_BATCH):
        with store.transaction() as tx:
            if start == 0:
                tx.snapshots.begin(snapshot_id, snapshot)
            tx.snapshots.add_files(snapshot_id, rows[start : start + _ROWS_PER_BATCH])
    return snapshot_id


def _missing(store: Store, files: Files) -> Files:
    local = {path: file for path, file in files.items() if file.exists and file.object_id is None}
    with store.read() as tx:
        return {p: f for p, f in local.items() if not tx.snapshots.has_content(f.digest)}


def _baseline_contents(directory: Directory, files: Files) -> Iterator[tuple[str, bytes]]:
    room = limits.BASELINE_CONTENT
    for path, file in files.items():
        if file.size <= min(room, limits.BASELINE_FILE) and not may_hold_secrets(path):
            room -= file.size
            with contextlib.suppress(ToolError, OSError):  # changed meanwhile: the hash will do
                yield file.digest, directory.read_exactly(path, file)
