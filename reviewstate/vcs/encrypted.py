"""Which files a repository keeps encrypted, through git-crypt or a filter like it."""

import functools
import os
from collections.abc import Iterable

from reviewstate.config import paths as places
from reviewstate.util.run import scratch_directory
from reviewstate.vcs.git import Git, split

# A clone that has not been unlocked has no settings for its filter, so the name must tell.
_CIPHER_WORDS = ("crypt", "sops", "strongbox", "vault", "gpg")
_MOST_COMMITS = 50


def encrypted_paths(root: str, paths: Iterable[str]) -> set[str]:
    """Pick the files below `root` that are plain text only on this machine."""
    by_checkout: dict[str, dict[str, str]] = {}
    # A submodule has its own attributes and filters.
    checkout_of = functools.cache(places.workspace_root)
    for path in paths:
        file = os.path.join(root, path)
        checkout = checkout_of(os.path.dirname(file))
        if not file.startswith(f"{checkout}/"):  # a folder on its way has become a symlink
            checkout = root
        by_checkout.setdefault(checkout, {})[os.path.relpath(file, checkout)] = path
    found: set[str] = set()
    for checkout, given in by_checkout.items():
        if places.is_checkout(checkout):
            found.update(given[name] for name in _encrypted_in(Git(checkout), list(given)))
    return found


def encrypted_files(directory: str) -> set[str]:
    """List the encrypted files of the checkout that holds `directory`, by their paths in it."""
    root = places.workspace_root(directory)
    if not places.is_checkout(root):
        return set()
    git = Git(root)
    if not _is_unlocked(git):
        return set()
    return _encrypted_in(git, split(git.run("ls-files", "-z")))


def _encrypted_in(git: Git, names: list[str]) -> set[str]:
    found = _by_attributes(git, names) | _by_attributes(git, names, "--cached")
    if not _is_unlocked(git):
        return found
    # The change may be what moves a file or removes its attribute, and another branch may have it.
    options = ("--all", f"--max-count={_MOST_COMMITS}", "--format=%H", "-Gfilter=")
    commits = git.words("log", *options, "--", "*.gitattributes")
    with scratch_directory() as scratch:
        earlier = Git(git.root, index=f"{scratch}/index")
        for commit in commits:
            earlier.run("read-tree", commit)
            found |= _by_attributes(earlier, names, "--cached")
    return found


def _is_unlocked(git: Git) -> bool:
    """Tell whether this clone has the settings with which to decrypt anything."""
    return any(_encrypts(git, driver) for driver in git.filters)


def _by_attributes(git: Git, names: list[str], *options: str) -> set[str]:
    listed = b"".join(os.fsencode(name) + b"\0" for name in names)
    fields = split(git.run("check-attr", "-z", "--stdin", *options, "filter", stdin=listed))
    drivers = zip(fields[::3], fields[2::3], strict=True)
    return {name for name, driver in drivers if _encrypts(git, driver)}


def _encrypts(git: Git, driver: str) -> bool:
    """Tell a filter that must be undone at checkout from one that only tidies, and from LFS."""
    if driver in ("unspecified", "unset"):
        return False
    if any(word in driver.lower() for word in _CIPHER_WORDS):
        return True
    decoder = git.decoder_of(driver)
    return decoder not in ("", "cat") and not decoder.startswith("git-lfs ")
