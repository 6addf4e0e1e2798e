"""Telling by its name whether a file holds secrets, such as `.env` or `id_rsa`."""

from fnmatch import fnmatchcase
from typing import NamedTuple


class _Names(NamedTuple):
    """A row of the table: lower-case globs for the end of a path, whose one wildcard is `*`."""

    globs: tuple[str, ...]
    # If given, the globs are stems, which count alone or with one of these extensions.
    extensions: tuple[str, ...] = ()
    # Such files are mostly plain settings, so their content decides whether they are reviewed.
    often_harmless: bool = False


_DATA = ("json", "yml", "yaml", "toml", "xml", "ini", "csv")
# The first row that matches decides.
_TABLE = (
    _Names((".envrc", ".envrc.*", ".npmrc", ".yarnrc", ".yarnrc.yml"), often_harmless=True),
    _Names(("*.tfvars", "*.tfstate", "*.tfstate.backup", ".terraformrc"), often_harmless=True),
    _Names((".dockercfg", ".docker/config.json"), often_harmless=True),
    _Names((".env*", "*.env")),
    _Names(("*.pem", "*.pfx", "*.p12", "*.key", "*.keystore", "*.jks", "*.ppk")),
    _Names((".netrc", ".pypirc", ".pgpass", ".htpasswd", ".git-credentials", ".kube/config")),
    _Names(("*.secrets",)),
    _Names(("id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*"), ("bak", "old")),
    _Names(("ssh_host_*_key", "ssh_host_*"), ("bak", "old")),
    _Names(("credentials*", ".credentials*", "*-credentials", "*_credentials"), _DATA),
    _Names(("secrets*", "*.secrets", "service-account*", "client_secret*"), _DATA),
)
# Keys in this directory have any name.
_SSH_DIRECTORY = ".ssh/"
_SSH_SETTINGS = ("config", "known_hosts", "authorized")
_TEMPLATES = ("example", "sample", "template", ".dist", ".pub")


def is_template(path: str | None) -> bool:
    """Tell whether the name marks a file as a model to copy, or as a public key."""
    return (path or "").lower().endswith(_TEMPLATES)


def is_secret_path(path: str) -> bool:
    """Tell whether the name alone is reason to keep a file's changes from reviewers."""
    if is_template(path):
        return False
    if _is_ssh_key(path):
        return True
    row = _row_for(path)
    return row is not None and not row.often_harmless


def may_hold_secrets(path: str) -> bool:
    """Tell whether files of this name hold secrets often enough that we make no copy of them."""
    if is_template(path):
        return False
    return _is_ssh_key(path) or _row_for(path) is not None


def name_fragments() -> set[str]:
    """Return lower-case pieces of text, one of which is in every secret-bearing name."""
    pieces = {_SSH_DIRECTORY}
    for row in _TABLE:
        for glob in row.globs:
            longest_literal = max(glob.split("*"), key=len)
            pieces.add(longest_literal)
    # A piece that contains another would find nothing more.
    needed = set()
    for piece in pieces:
        if not any(other in piece for other in pieces - {piece}):
            needed.add(piece)
    return needed


def _is_ssh_key(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    return _SSH_DIRECTORY in path and not name.startswith(_SSH_SETTINGS)


def _row_for(path: str) -> _Names | None:
    parts = path.lower().split("/")
    for row in _TABLE:
        if _matches(row, parts):
            return row
    return None


def _matches(row: _Names, parts: list[str]) -> bool:
    name = parts[-1]
    if row.extensions and "." in name[1:]:
        name, _, extension = name.rpartition(".")
        if extension not in row.extensions:
            return False
    for glob in row.globs:
        ending = name
        if "/" in glob:
            ending = "/".join(parts[-2:])
        # The substring test comes first, because `fnmatchcase` is slow to compile a glob.
        if all(piece in ending for piece in glob.split("*")) and fnmatchcase(ending, glob):
            return True
    return False
