"""Taking the secrets out of an export, which people attach to bug reports.

Text is redacted. A file with a secret in it is left out whole, since a changed copy could be
restored as if it were the file.
"""

import base64
import contextlib
import functools
import os

from reviewstate.model.records import Entry
from reviewstate.secrets.paths import may_hold_secrets
from reviewstate.secrets.scan import find_secrets, redact_named, redact_values
from reviewstate.secrets.tool_calls import SecretFileMask
from reviewstate.store.repositories.transfer import FileVersion, unpack
from reviewstate.store.transaction import Transaction
from reviewstate.util.errors import ToolError
from reviewstate.util.jsontext import Object
from reviewstate.util.strings import decode
from reviewstate.vcs.encrypted import encrypted_files, encrypted_paths

# These only make sense on the machine that the store is moved to.
_ONLY_IN_EXACT = ("gates", "purged")
# These columns are never redacted, because records refer to each other by them.
_IDENTIFIERS = ("id", "session", "parent", "sender", "recipient", "source", "fingerprint")


class Redaction:
    """Filters the records of one export, in their order."""

    def __init__(self, tx: Transaction, session_id: str | None) -> None:
        self._encrypted_files = functools.cache(_encrypted_files)
        self._masks: dict[str, SecretFileMask] = {}
        versions = tx.transfer.file_versions(session_id)
        self._names = {version.digest: version.path for version in versions}
        self._private = {version.digest for version in _private_by_name(versions)}
        self._withheld = set(self._private)

    def of_record(self, record: Object) -> Object | None:
        """Return a record without its secrets, or None if it must be left out."""
        kind = record["type"]
        if kind in _ONLY_IN_EXACT:
            return None
        if kind == "sessions":
            encrypted = self._encrypted_files(record["project"])
            self._masks[record["id"]] = SecretFileMask(also_secret=encrypted)
        if kind == "blobs":
            return self._of_content(record)
        if kind == "attachments" and record["digest"] in self._withheld:
            return None
        if kind == "edits":
            record = record | {"owed": None}
            if record["new_digest"] in self._private:  # a short line can be guessed from its hash
                record["runs"] = []
        if kind == "chat":
            record = record | {"text": self._masked_text(record)}
        if kind == "session_values":
            record = record | {"value": redact_named(record["key"], record["value"])}
        return {
            name: value if name in _IDENTIFIERS else redact_values(value)
            for name, value in record.items()
        }

    def _of_content(self, record: Object) -> Object | None:
        """Return a file's content record, or None if the file is private or holds a secret."""
        digest = record["digest"]
        if digest not in self._withheld:
            content = unpack(base64.b64decode(record["data"]))
            if not has_secret(content, self._names.get(digest)):
                return record
        self._withheld.add(digest)
        return None

    def _masked_text(self, record: Object) -> str:
        mask = self._masks[record["session"]]
        return mask.masked(Entry(record["kind"], record["text"], event=record["event"])).text


def has_secret(content: bytes, path: str | None) -> bool:
    """Tell whether the scanner finds a secret in a file."""
    return bool(find_secrets(decode(content), path))


def private_paths(root: str | None, paths: list[str]) -> set[str]:
    """Pick the files that are secret by their name, or encrypted in the repository at `root`."""
    private = set(filter(may_hold_secrets, paths))
    if root is None:
        return private
    if os.path.isdir(root):
        with contextlib.suppress(ToolError):
            return private | encrypted_paths(root, paths)
    # A repository that is gone or damaged cannot say which of its files are encrypted.
    return set(paths)


def _private_by_name(versions: list[FileVersion]) -> list[FileVersion]:
    """Pick the stored file versions that `private_paths` keeps out of an export."""
    by_root: dict[str | None, list[FileVersion]] = {}
    for version in versions:
        by_root.setdefault(version.root, []).append(version)
    found = []
    for root, own in by_root.items():
        private = private_paths(root, sorted({version.path for version in own}))
        found += [version for version in own if version.path in private]
    return found


def _encrypted_files(project: str | None) -> set[str]:
    if project is None:
        return set()
    try:
        return encrypted_files(project)
    except ToolError:
        return set()
