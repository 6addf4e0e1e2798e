"""The directories that checkpoints cover, as they are now and as they were."""

from typing import NamedTuple

from reviewstate.checkpoints.layout import draft_of
from reviewstate.config import paths
from reviewstate.model.checkpoints import CheckpointTree, Module
from reviewstate.model.files import GITLINK, Files, Snapshot, difference, overlay, versions
from reviewstate.store.database import Store
from reviewstate.util.errors import ToolError
from reviewstate.util.hashing import digest_json
from reviewstate.vcs.exact import on_disk, take_exactly
from reviewstate.vcs.git import Git
from reviewstate.vcs.snapshots import save_snapshot, take_draft


class WorkingTree(NamedTuple):
    """A directory as it is now. `module` is "" for a repository."""

    module: str
    root: str
    snapshot: Snapshot
    # The paths that git ignores.
    ignored: tuple[str, ...] = ()
    # What a sparse checkout leaves out.
    sparse: frozenset[str] = frozenset()

    def save(self, store: Store) -> CheckpointTree:
        """Store the snapshot, and return the tree for a checkpoint to hold."""
        snapshot_id = save_snapshot(store, self.root, self.snapshot)
        if self.module:  # a draft's path is worked out from its session, and is never stored
            return CheckpointTree(self.module, snapshot_id)
        return CheckpointTree(self.module, snapshot_id, self.root, self.ignored)


def load(store: Store, snapshot_id: str) -> Snapshot:
    """Read a stored snapshot."""
    with store.read() as tx:
        return tx.snapshots.load(snapshot_id)


def draft_files(store: Store, session_id: str, module: Module) -> Files:
    """List the files that are in a module's draft now."""
    return take_draft(draft_of(store, session_id, module.directory), {}).files


def scan_draft(store: Store, session_id: str, module: Module) -> WorkingTree:
    """Snapshot a draft as its difference from the module's base."""
    changes = difference(load(store, module.base).files, draft_files(store, session_id, module))
    root = draft_of(store, session_id, module.directory)
    return WorkingTree(module=module.id, root=root, snapshot=Snapshot(None, changes))


def scan_repository(root: str, also: Files) -> WorkingTree:
    """Snapshot a checkout. `also` are files to cover even if git ignores them."""
    snapshot, sparse = take_exactly(root, also)
    ignored = tuple(Git(root).ignored_paths())
    return WorkingTree(module="", root=root, snapshot=snapshot, ignored=ignored, sparse=sparse)


def all_files(store: Store, root: str, snapshot: Snapshot, module: Module | None) -> Files:
    """List every file of a snapshot, which itself holds only what differs from its base.

    The base is the module's if there is one, and otherwise the snapshot's commit.
    """
    if module:
        return overlay(load(store, module.base).files, snapshot.files)
    if not paths.is_checkout(root):
        raise ToolError(f"the checkpoint was taken in {root}, which is no longer a repository")
    git = Git(root)
    if snapshot.commit and git.commit(snapshot.commit) != snapshot.commit:
        raise ToolError(
            f"the checkpoint stands on commit {snapshot.commit}, which git no longer has"
        )
    committed = git.tree(snapshot.commit).items()
    base = {path: on_disk(file, snapshot.umask) for path, file in committed if file.mode != GITLINK}
    found = overlay(base, snapshot.files)
    return {path: file for path, file in found.items() if "node_modules" not in path.split("/")}


def content_digest(files: Files) -> str:
    """Hash files by their paths, modes and contents."""
    return digest_json(versions(files))
