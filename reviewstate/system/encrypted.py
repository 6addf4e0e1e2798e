"""Which files a repository keeps encrypted, through git-crypt or a filter like it."""

import functools
import os
from collections.abc import Iterable

from reviewstate.system import paths as places
from reviewstate.system.git import Git, split

# A clone that has not been unlocked has no settings for its filter, so the name must tell.
_CIPHER_WORDS = ("crypt", "sops", "strongbox", "vault", "gpg")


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


def _encrypted_in(git: Git, names: list[str]) -> set[str]:
    listed = b"".join(os.fsencode(name) + b"\0" for name in names)
    found = set()
    # The index is asked too, since the change may be what removes the attribute.
    for source in ([], ["--cached"]):
        fields = split(git.run("check-attr", "-z", "--stdin", *source, "filter", stdin=listed))
        for name, driver in zip(fields[::3], fields[2::3], strict=True):
            if _encrypts(git, driver):
                found.add(name)
    return found


def _encrypts(git: Git, driver: str) -> bool:
    """Tell a filter that must be undone at checkout from one that only tidies, and from LFS."""
    if driver in ("unspecified", "unset"):
        return False
    if any(word in driver.lower() for word in _CIPHER_WORDS):
        return True
    decoder = git.decoder_of(driver)
    return decoder not in ("", "cat") and not decoder.startswith("git-lfs ")
