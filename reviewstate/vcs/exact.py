"""A checkout's files to the byte and the permission bit, as a checkpoint needs them."""

import os
import stat
from collections.abc import Iterator
from typing import NamedTuple

from reviewstate.model.files import ABSENT, GITLINK, File, Files, Snapshot, overlay
from reviewstate.util import files, limits
from reviewstate.util.errors import ToolError
from reviewstate.util.hashing import digest, digest_file
from reviewstate.vcs import contents
from reviewstate.vcs.directory import Directory
from reviewstate.vcs.git import Git
from reviewstate.vcs.snapshots import check_count

# Even on a main branch, people amend the last commits and push them again.
_REWRITABLE_COMMITS = 10


class Checkout(NamedTuple):
    """An exact snapshot of a checkout."""

    snapshot: Snapshot
    # What a sparse checkout leaves out. The snapshot has these as they are committed.
    sparse: frozenset[str]


def take_exactly(root: str, also: Files) -> Checkout:
    """Snapshot a checkout without its submodules.

    `also` are the files of another snapshot. They are covered even if git ignores them, and so
    that the two can be compared.
    """
    git = Git(root)
    directory = Directory(root)
    umask = _umask()
    status = git.status()
    committed = {p: file for p, file in git.tree(status.head).items() if file.mode != GITLINK}
    sparse = frozenset(path for path in status.sparse if not directory.lstat(path))
    base, unpublished = _lasting_base(git, status.head, committed)
    compared = {path for path in also if path not in committed or not also[path].object_id}
    dirty = {*status.changed, *status.untracked, *status.sparse, *compared} - sparse
    check_count(root, len(dirty))
    dirty |= unpublished - sparse
    found = {path: directory.file(path) for path in dirty}
    found |= {
        path: on_disk(committed[path], umask) for path in unpublished & sparse if path in committed
    }
    for path in dirty & committed.keys():
        if _is_large(found[path].size) and _is_as_committed(git, path, committed[path]):
            found[path] = committed[path]._replace(mode=found[path].mode, size=found[path].size)
    not_clean = dirty | sparse
    clean = {path: file for path, file in committed.items() if path not in not_clean}
    found |= _unlike_their_blobs(git, directory, clean, umask)

    if os.path.lexists(f"{root}/.GIT"):  # the disk ignores letter case
        in_head = {path: on_disk(file, umask) for path, file in committed.items()}
        found |= _case_renames(directory, overlay(in_head, found))
    return Checkout(Snapshot(base, found, umask), sparse)


def _lasting_base(git: Git, head: str | None, committed: Files) -> tuple[str | None, set[str]]:
    """Choose the commit for a snapshot to stand on, and list where HEAD differs from it.

    Git discards a commit some time after it is amended, rebased or squashed. So the base is an
    old one of a remote's main branch, or none at all. Where that would mean copying too much,
    it is the oldest that does not.
    """
    if head is None:
        return None, set()
    for base in _possible_bases(git, head):
        differing = git.changed_between(base, head)
        if len(differing) > limits.UNPUBLISHED_FILES:
            continue
        sizes = git.sizes(committed[path] for path in differing if path in committed).values()
        if sum(size for size in sizes if not _is_large(size)) <= limits.UNPUBLISHED_CONTENT:
            return base, set(differing)
    return head, set()


def _possible_bases(git: Git, head: str) -> Iterator[str | None]:
    """Yield commits below HEAD, from the one least likely to be rewritten."""
    main_branches = [f"refs/remotes/*/{name}" for name in ("HEAD", "main", "master")]
    published = git.words("for-each-ref", "--format=%(objectname)", *main_branches)
    newest = git.merge_base(head, *published) if published else None
    yield newest and git.commit(f"{newest}~{_REWRITABLE_COMMITS}")
    if newest:
        yield newest
    for steps in (100, 10, 1):
        ancestor = git.commit(f"{head}~{steps}")
        if ancestor:
            yield ancestor


def on_disk(committed: File, umask: int) -> File:
    """Give a committed file the permissions that a checkout gives it."""
    if not stat.S_ISREG(committed.mode):
        return committed
    wanted = 0o666
    if committed.mode & stat.S_IXUSR:
        wanted = 0o777
    return committed._replace(mode=stat.S_IFREG | wanted & ~umask)


def is_left_to_git(file: File) -> bool:
    """Tell whether a file was too large to keep, so that git must check it out again."""
    return file.object_id is not None and _is_large(file.size)


def checked_out(git: Git, path: str, file: File) -> bytes:
    """Rebuild the content that a file which was left to git had on disk."""
    data = git.converted(path, file)
    pointer = contents.pointer_in(data)
    if pointer:
        data = contents.lfs_content(git.root, pointer, f"{git.root}/{path}") or b""
    if len(data) != file.size:
        raise ToolError(f"git cannot give back {path} as it was: try `git lfs fetch --all`")
    return data


def _unlike_their_blobs(git: Git, directory: Directory, clean: Files, umask: int) -> Files:
    """The files that git calls unchanged, but whose permissions or bytes it does not hold."""
    sizes = git.sizes(clean.values())
    unlike = {}
    for path, file in clean.items():
        found = directory.lstat(path)
        if found is None:
            continue
        if found.st_size != sizes[file.digest]:  # converted line endings, or LFS
            if _is_large(found.st_size):
                unlike[path] = file._replace(mode=found.st_mode, size=found.st_size)
            else:
                unlike[path] = directory.file(path)
        elif stat.S_ISREG(found.st_mode) and found.st_mode != on_disk(file, umask).mode:
            unlike[path] = file._replace(mode=found.st_mode)
    return unlike


def _is_large(size: int) -> bool:
    return size > limits.SNAPSHOT_FILE


def _is_as_committed(git: Git, path: str, committed: File) -> bool:
    try:
        data = git.converted(path, committed)
    except ToolError:  # too large to compare
        return False
    pointer = contents.pointer_in(data)
    expected = pointer.digest if pointer else digest(data)
    with files.open_regular(f"{git.root}/{path}", follow=False) as file:
        return digest_file(file) == expected


def _case_renames(directory: Directory, present: Files) -> Files:
    """A file that was renamed only in its letter case is still found under its old name."""
    changes = {}
    for path, file in present.items():
        spelling = directory.spelling(path)
        if spelling != path:
            changes[path] = ABSENT
            changes[spelling] = present.get(spelling, file)
    return changes


def _umask() -> int:
    current = os.umask(0o077)
    os.umask(current)
    return current
