"""Taking a snapshot of a workspace, and storing it. Neither writes to the repository."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from itertools import islice

from reviewstate.config import paths
from reviewstate.model.files import ABSENT, GITLINK, Files, Snapshot, in_git
from reviewstate.secrets.paths import may_hold_secrets
from reviewstate.store.database import Store
from reviewstate.store.executor import new_id
from reviewstate.store.repositories.snapshots import pack
from reviewstate.util import limits
from reviewstate.util.errors import Error, InputError, ToolError
from reviewstate.vcs.directory import GENERATED, Directory, walk
from reviewstate.vcs.git import Git, GitStatus

_NOT_DRAFT = (*GENERATED, "dist", ".turbo", ".venv")

_BOOKKEEPING = (*paths.AGENT_DIRECTORIES, ".jj")
_ROWS_PER_BATCH = 2000
_BYTES_PER_BATCH = 2 * limits.MIB


def take_for_review(root: str, known: Files, filtered: bool = True) -> Snapshot:
    """Snapshot a workspace for the gate. `known` spares reading the files that are untouched.

    `filtered` also reads every file that has a clean filter, whatever git says of it.
    """
    if paths.is_checkout(root):
        return of_checkout(root, Git(root).status(filtered), known, filtered)
    names, _ = list_plain(root)
    return of_paths(root, names, known)


def of_checkout(root: str, status: GitStatus, known: Files, filtered: bool) -> Snapshot:
    """Snapshot a checkout whose status has been asked for."""
    directory = Directory(root)
    untracked = [p for p in status.untracked if not is_bookkeeping(p)]
    present = [path for path in status.sparse if directory.lstat(path)]
    dirty = {*status.changed, *untracked, *present}
    check_count(root, len(dirty))
    ignores_case = os.path.lexists(f"{root}/.GIT")
    files: Files = {}
    for path in sorted(dirty):
        if directory.is_checkout(path):
            if paths.project_of(f"{root}/{path}") == paths.project_of(root):
                continue  # another worktree, which is a workspace of its own
            inner = take_for_review(f"{root}/{path}", subtree(known, path), filtered)
            files[path] = in_git(GITLINK, inner.commit or "")
            files |= {f"{path}/{name}": file for name, file in inner.files.items()}
        elif ignores_case and directory.spelling(path) in dirty - {path}:
            files[path] = ABSENT  # renamed, though the old name still finds it
        else:
            files.setdefault(path, directory.file_or_unread(path, known.get(path, ABSENT)))
    return Snapshot(status.head, files)


def list_plain(root: str) -> tuple[list[str], list[str]]:
    """List the files below a directory that is no checkout, and apart from them the checkouts."""
    walked = walk(root, (*GENERATED, *_BOOKKEEPING), limits.WALKED_FILES + 1, into_git=False)
    names: list[str] = []
    checkouts: list[str] = []
    for path in islice(walked, limits.WALKED_FILES):
        if paths.is_checkout(f"{root}/{path}"):
            checkouts.append(f"{root}/{path}")
        elif not is_bookkeeping(path):
            names.append(path)
    return names, checkouts


def of_paths(root: str, names: Iterable[str], known: Files) -> Snapshot:
    """Snapshot these files of a directory that is no checkout."""
    directory = Directory(root)
    found = {name: directory.file_or_unread(name, known.get(name, ABSENT)) for name in names}
    return Snapshot(None, {path: file for path, file in found.items() if file.exists})


def take_draft(root: str, known: Files) -> Snapshot:
    """Snapshot a module's directory, without its dependencies and build output."""
    if not os.path.lexists(root):
        return Snapshot(None, {})
    directory = Directory(root)
    names = walk(root, _NOT_DRAFT, limits.SNAPSHOT_FILES)
    found = {name: directory.file(name, known.get(name, ABSENT)) for name in names}
    return Snapshot(None, {path: file for path, file in found.items() if file.exists})


def subtree(files: Files, directory: str) -> Files:
    """Select the files below `directory`, by their paths from there."""
    prefix = directory + "/"
    return {path[len(prefix) :]: file for path, file in files.items() if path.startswith(prefix)}


def is_bookkeeping(path: str) -> bool:
    """Tell whether an untracked file is only what agents, Jujutsu or the Finder keep for itself."""
    *directories, name = path.split("/")
    return name == ".DS_Store" or any(part in _BOOKKEEPING for part in directories)


def check_count(root: str, count: int) -> None:
    """Refuse a checkout with too many uncommitted files to snapshot."""
    if count > limits.SNAPSHOT_FILES:
        raise ToolError(
            f"{root} has more than {limits.SNAPSHOT_FILES:,} uncommitted files: ignore some"
        )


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
    byte_budget = limits.BASELINE_CONTENT
    for path, file in files.items():
        if file.size <= min(byte_budget, limits.BASELINE_FILE) and not may_hold_secrets(path):
            byte_budget -= file.size
            with contextlib.suppress(ToolError, OSError):  # changed meanwhile: the hash will do
                yield file.digest, directory.read_exactly(path, file)
