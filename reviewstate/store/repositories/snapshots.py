"""Snapshots, and file contents stored once under their SHA-256."""

import os
import zlib
from collections.abc import Iterable

from reviewstate.core.errors import StoreError
from reviewstate.core.files.snapshot import File, Snapshot
from reviewstate.store.db import sql
from reviewstate.store.db.transaction import Repository
from reviewstate.system import clock


class Snapshots(Repository):
    def begin(self, snapshot_id: str, snapshot: Snapshot) -> None:
        """Prune spares a snapshot from now until `release`, while its files go in by batches."""
        row = {"commit_id": snapshot.commit, "umask": snapshot.umask, "pending_at": clock.now()}
        self._db.change(sql.SNAPSHOT_ADD, id=snapshot_id, file_count=len(snapshot.files), **row)

    def add_files(self, snapshot_id: str, files: Iterable[tuple[str, File]]) -> None:
        for path, file in files:
            row = {"snapshot": snapshot_id, "path": os.fsencode(path), **file._asdict()}
            self._db.change(sql.SNAPSHOT_FILE_ADD, **row)

    def release(self, *snapshot_ids: str | None) -> None:
        """Keep these only for as long as a gate, a module or a checkpoint refers to them."""
        for snapshot_id in filter(None, snapshot_ids):
            self._db.change(sql.SNAPSHOT_FINISH, id=snapshot_id)
            self._db.change(sql.SNAPSHOT_RELEASE, id=snapshot_id)

    def load(self, snapshot_id: str) -> Snapshot:
        row = self._db.row(sql.SNAPSHOT_GET, id=snapshot_id)
        if row is None:
            raise StoreError("a snapshot was removed while it was in use: try again")
        files = self._db.rows(sql.SNAPSHOT_FILE_LIST, snapshot=snapshot_id)
        if len(files) != row[2]:
            raise StoreError(
                "a snapshot lacks some of its files: was its import damaged or cut off?"
            )
        return Snapshot(row[0], {os.fsdecode(path): File(*rest) for path, *rest in files}, row[1])

    def has_content(self, digest: str) -> bool:
        return self._db.row(sql.BLOB_EXISTS, digest=digest) is not None

    def add_content(self, digest: str, packed: bytes) -> None:
        self._db.change(sql.BLOB_ADD, digest=digest, data=packed)

    def content(self, digest: str) -> bytes | None:
        packed = self._db.value(sql.BLOB_GET, digest=digest)
        try:
            return None if packed is None else zlib.decompress(packed)
        except zlib.error:
            raise StoreError("a stored file is damaged. Run `reviewstate doctor`.") from None


def pack(data: bytes) -> bytes:
    """Compress before the transaction, not in it."""
    return zlib.compress(data, 3)
