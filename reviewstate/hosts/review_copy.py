"""The copy of the repository in which a model reviews. It has only what the model may read."""

import contextlib
import os
import stat
from collections.abc import Callable, Sequence, Set
from pathlib import Path

from reviewstate.config import paths
from reviewstate.hosts.review_exclusions import Exclusion, excluded_names
from reviewstate.hosts.reviewer import Assignment, store_paths
from reviewstate.secrets.paths import may_hold_secrets
from reviewstate.util import files, limits
from reviewstate.vcs.directory import GENERATED, Directory
from reviewstate.vcs.encrypted import encrypted_paths
from reviewstate.vcs.review_files import unignored_files

_LARGEST_COPIED = 2 * limits.MIB
_TOTAL_BYTES = 256 * limits.MIB
_MOST_WALKED = 200_000


def copy_for_review(
    assignment: Assignment,
    instructions: Set[str],
    exclusions: Sequence[Exclusion] = (),
    is_denied: Callable[[str], bool] = lambda name: False,
) -> str:
    """Copy the files that a reviewer may read into the scratch directory, and return that path.

    Besides secrets and the store, two kinds of file are left out:

    - those that the host would obey, such as AGENTS.md. `instructions` has their lower-case names.
    - those that the host's settings deny. `exclusions` has the rules that git can match, and
      `is_denied` applies any others.
    """
    copy = os.path.join(os.path.realpath(assignment.scratch), "files")
    files.make_private_directory(copy)
    root = os.path.realpath(assignment.root)
    source = Directory(root)
    store = _store_prefixes(assignment)
    byte_budget = _TOTAL_BYTES
    for name in _readable_names(assignment, exclusions):
        path = os.path.join(root, name)
        if is_denied(name) or _is_withheld(name, path, store, instructions):
            continue
        # The review goes on without a file that is unreadable or has just gone.
        with contextlib.suppress(OSError):
            found = source.lstat(name)
            if found is None or not stat.S_ISREG(found.st_mode):
                continue
            if found.st_size <= min(byte_budget, _LARGEST_COPIED):
                byte_budget -= found.st_size
                _copy_file(path, Path(copy, name))
    return copy


def _readable_names(assignment: Assignment, exclusions: Sequence[Exclusion]) -> list[str]:
    """List the project's files, without those that are excluded or that git keeps encrypted."""
    root = assignment.places[0]
    names = _list_files(root)
    left_out = excluded_names(assignment, names, exclusions)
    # A copy of the index is no checkout, so its files' attributes are asked of the original.
    original = next(filter(paths.is_checkout, assignment.places), root)
    left_out |= encrypted_paths(original, names)
    return [name for name in names if name not in left_out]


def _store_prefixes(assignment: Assignment) -> tuple[str, ...]:
    """Return the prefixes of the paths that belong to the store.

    The database's own path is a prefix too, because other files are named after it.
    """
    return tuple(f"{path}/" if os.path.isdir(path) else path for path in store_paths(assignment))


def _is_withheld(name: str, path: str, store: tuple[str, ...], instructions: Set[str]) -> bool:
    if may_hold_secrets(name):
        return True
    if not instructions.isdisjoint(name.lower().split("/")):
        return True
    return files.is_database_file(path) or path.startswith(store)


def _copy_file(path: str, target: Path) -> None:
    with files.open_regular(path, follow=False) as file:
        content = file.read(_LARGEST_COPIED)
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(content)


def _list_files(root: str) -> list[str]:
    """List the files that are not ignored, in `root` and in the repositories inside it."""
    names = unignored_files(root) if paths.is_checkout(root) else _list_plain_folder(root)
    found = []
    source = Directory(root)
    for name in dict.fromkeys(names):
        path = os.path.join(root, name)
        if paths.is_checkout(path) and source.is_directory(name):
            found += [f"{name}/{inner}" for inner in _list_files(path)]
        else:
            found.append(name)
    return found


def _list_plain_folder(root: str) -> list[str]:
    """List a plain folder's files, with each repository in it as one name, as git would."""
    names = []
    for directory, subdirectories, file_names in os.walk(root):
        if paths.is_checkout(directory):
            names.append(os.path.relpath(directory, root))
            subdirectories.clear()
        elif "pyvenv.cfg" in file_names and directory != root:
            subdirectories.clear()
        else:
            names += [os.path.relpath(os.path.join(directory, name), root) for name in file_names]
            subdirectories[:] = [name for name in subdirectories if name not in GENERATED]
        if len(names) > _MOST_WALKED:
            break
    return names
