"""Snapshots, and file contents stored once under their SHA-256."""

import os
import zlib
from collections.abc import Iterable

from reviewstate.model.files import File, Snapshot
from reviewstate.store import sql
from reviewstate.store.executor import Repository, to_record
from reviewstate.util import clock
from reviewstate.util.errors import StoreError


class Snapshots(Repository):
    """Snapshots, their files, and the contents that they share."""

    def begin(self, snapshot_id: str, snapshot: Snapshot) -> None:
        """Store a snapshot without its files. Prune spares it from now until `release`."""
        row = {"commit_id": snapshot.commit, "umask": snapshot.umask, "pending_at": clock.now()}
        self._db.change(sql.SNAPSHOT_ADD, id=snapshot_id, file_count=len(snapshot.files), **row)

    def add_files(self, snapshot_id: str, files: Iterable[tuple[str, File]]) -> None:
        """Store one batch of a snapshot's files."""
        for path, file in files:
            row = {"snapshot": snapshot_id, "path": os.fsencode(path), **file._asdict()}
            self._db.change(sql.SNAPSHOT_FILE_ADD, **row)

    def release(self, *snapshot_ids: str | None) -> None:
        """Keep these snapshots only for as long as another row refers to them."""
        for snapshot_id in filter(None, snapshot_ids):
            self._db.change(sql.SNAPSHOT_FINISH, id=snapshot_id)
            self._db.change(sql.SNAPSHOT_RELEASE, id=snapshot_id)

    def load(self, snapshot_id: str) -> Snapshot:
        """Return a stored snapshot with all its files."""
        row = self._db.row(sql.SNAPSHOT_GET, id=snapshot_id)
        if row is None:
            raise StoreError("a snapshot was removed while it was in use: try again")
        files = self._db.rows(sql.SNAPSHOT_FILE_LIST, snapshot=snapshot_id)
        if len(files) != row["file_count"]:
            raise StoreError(
                "a snapshot lacks some of its files: was its import damaged or cut off?"
            )
        by_path = {os.fsdecode(file["path"]): to_record(File, file) for file in files}
        return Snapshot(commit=row["commit_id"], files=by_path, umask=row["umask"])

    def has_content(self, digest: str) -> bool:
        """Say whether content with this digest is stored."""
        return self._db.row(sql.BLOB_EXISTS, digest=digest) is not None

    def add_content(self, digest: str, packed: bytes) -> None:
        """Store content that `pack` has compressed."""
        self._db.change(sql.BLOB_ADD, digest=digest, data=packed)

    def content(self, digest: str) -> bytes | None:
        """Return the content with this digest, if it is stored."""
        packed = self._db.value(sql.BLOB_GET, digest=digest)
        if packed is None:
            return None
        try:
            return zlib.decompress(packed)
        except zlib.error:
            raise StoreError("a stored file is damaged. Run `reviewstate doctor`.") from None


def pack(data: bytes) -> bytes:
    """Compress content for storing. Call it before the transaction, not in it."""
    return zlib.compress(data, 3)
