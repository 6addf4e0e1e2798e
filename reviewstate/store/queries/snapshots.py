"""Snapshots and the contents they share."""

from sqlalchemy import and_, exists

from reviewstate.store.queries.shapes import add, add_new, change, get, p, remove
from reviewstate.store.tables import blobs, metadata, snapshot_files, snapshots

_FILE = ("path", "mode", "digest", "size", "stamp")
# Any column with a foreign key to a snapshot keeps it, apart from the snapshot's own files.
_owners = [
    column
    for table in metadata.tables.values()
    if table is not snapshot_files
    for column in table.c
    if column.references(snapshots.c.id)
]

unowned = and_(*(~exists().where(owner == snapshots.c.id) for owner in _owners))

SNAPSHOT_ADD = add(snapshots, ["id", "commit_id", "umask", "file_count", "pending_at"])
SNAPSHOT_GET = get(snapshots, "id", columns=["commit_id", "umask", "file_count"])
SNAPSHOT_FINISH = change(snapshots, ["id"]).values(pending_at=None)
SNAPSHOT_RELEASE = remove(snapshots, "id").where(unowned)
SNAPSHOT_FILE_ADD = add(snapshot_files, ["snapshot", *_FILE])
SNAPSHOT_FILE_LIST = get(snapshot_files, "snapshot", columns=_FILE)

BLOB_ADD = add_new(blobs, ["digest", "data"])
BLOB_GET = get(blobs, "digest", columns=["data"])
BLOB_EXISTS = get(blobs, columns=["digest"]).where(blobs.c.digest == p("digest"))
