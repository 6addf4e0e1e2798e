"""Snapshots and the contents they share."""

from sqlalchemy import exists

from reviewstate.store.db.tables import (
    blobs,
    checkpoint_trees,
    gates,
    modules,
    snapshot_files,
    snapshots,
)
from reviewstate.store.queries.shapes import add, add_new, change, get, p, remove

unowned = [
    ~exists().where(owner == snapshots.c.id)
    for owner in (gates.c.baseline, modules.c.base, checkpoint_trees.c.snapshot)
]

SNAPSHOT_ADD = add(snapshots)
SNAPSHOT_GET = get(snapshots, "id", columns=["commit_id", "umask", "file_count"])
SNAPSHOT_FINISH = change(snapshots, ["id"]).values(pending_at=None)
SNAPSHOT_RELEASE = remove(snapshots, "id").where(*unowned)
SNAPSHOT_FILE_ADD = add(snapshot_files)
SNAPSHOT_FILE_LIST = get(
    snapshot_files, "snapshot", columns=["path", "mode", "digest", "size", "stamp"]
)

BLOB_ADD = add_new(blobs)
BLOB_GET = get(blobs, "digest", columns=["data"])
BLOB_EXISTS = get(blobs, columns=["digest"]).where(blobs.c.digest == p("digest"))
