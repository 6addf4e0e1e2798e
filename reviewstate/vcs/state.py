"""Reading the state of a workspace: its files, and what git holds beside them."""

import os
from typing import NamedTuple

from reviewstate.config import paths
from reviewstate.config.load import Config
from reviewstate.model.files import File, Files, Snapshot
from reviewstate.model.turns import Refs
from reviewstate.util import clock, limits
from reviewstate.vcs.git import STASH, Git, split_words
from reviewstate.vcs.snapshots import list_plain, of_checkout, of_paths

# File times come from a coarser clock than ours.
TICK_MS = 20
_KEPT_TIPS = 200


class WorkspaceState(NamedTuple):
    """A workspace at one moment."""

    at: int
    snapshot: Snapshot
    # The commit of each branch and tag, by its full name, newest first.
    names: dict[str, str]
    refs: Refs
    staged: Files
    unmerged: dict[str, list[File]]
    # The checkouts below a plain directory, which are workspaces of their own.
    checkouts: tuple[str, ...] = ()
    # A plain directory has too many files, so that the snapshot has only the newly changed ones.
    is_partial: bool = False


def read_state(git: Git, config: Config, known: Files, since: int) -> WorkspaceState:
    """Read a workspace's state. `known` and `since` are its baseline's files and time, if any."""
    if paths.is_checkout(git.root):
        workspace = _at_checkout(git, config, known)
    else:
        workspace = _at_directory(git.root, known, since)
    excluded = excluded_below(config, git.root)
    files = {
        path: f for path, f in workspace.snapshot.files.items() if not path.startswith(excluded)
    }
    return workspace._replace(snapshot=workspace.snapshot._replace(files=files))


def excluded_below(config: Config, root: str) -> tuple[str, ...]:
    """List how the paths start that are in an excluded directory inside this workspace."""
    directories = (os.path.realpath(os.path.expanduser(each)) for each in config.hooks.exclude)
    inner = (each for each in directories if paths.is_inside(each, root))
    return tuple(f"{each[len(root) + 1 :]}/" for each in inner)


def changed_since(root: str, path: str, since: int) -> bool:
    """Tell by its times whether a file was written or, going by its directory, removed."""
    place = os.path.join(root, path)
    while not os.path.lexists(place):
        place = os.path.dirname(place)
    return os.lstat(place).st_ctime_ns // 10**6 >= since - TICK_MS


def _at_checkout(git: Git, config: Config, known: Files) -> WorkspaceState:
    at = clock.now()
    options = ("--format=%(refname) %(objectname)", "--sort=-creatordate", f"--count={_KEPT_TIPS}")
    kinds = ("refs/heads", "refs/remotes", "refs/tags", STASH)
    with git.start("for-each-ref", *options, *kinds) as listing:
        # A review must see through filters, and undo needs the bytes that git does not hold.
        # Either takes a further pass over the index.
        filtered = config.gate_is_on or any(name != "lfs" for name in git.filters)
        status = git.status(filtered)
        words = split_words(git.finish(listing))
    names = dict(zip(words[::2], words[1::2], strict=True))
    stashes = []
    if names.pop(STASH, None):
        stashes = git.stashes()
    staged = tuple(file.object_id or "" for file in status.staged.values())
    refs = Refs(status.branch, tuple(dict.fromkeys(names.values())), tuple(stashes), staged)
    snapshot = of_checkout(git.root, status, known, filtered)
    return WorkspaceState(at, snapshot, names, refs, staged=status.staged, unmerged=status.unmerged)


def _at_directory(root: str, known: Files, since: int) -> WorkspaceState:
    at = clock.now()
    names, checkouts = list_plain(root)
    is_partial = len(names) > limits.PLAIN_DIRECTORY_FILES
    if is_partial:
        names = [path for path in names if changed_since(root, path, since)]
    snapshot = of_paths(root, names[: limits.PLAIN_DIRECTORY_FILES], known)
    return WorkspaceState(
        at,
        snapshot,
        names={},
        refs=Refs(),
        staged={},
        unmerged={},
        checkouts=tuple(checkouts),
        is_partial=is_partial,
    )
