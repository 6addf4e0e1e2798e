"""A changed file, and its text as a patch in git's format."""

import base64
import hashlib
import re
import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reviewstate.util.hashing import digest_json
from reviewstate.vcs.hunks import read_hunks

_NO_FILE = "/dev/null"
# The letters for the lengths 1 to 52 of a line in a binary patch.
_LENGTHS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"


class Side(NamedTuple):
    """A file before or after a change. `data` is None if it is too large, or was not kept."""

    mode: int
    digest: str
    data: bytes | None


class FileChange(NamedTuple):
    """One changed file. `old` is None if it is added, and `new` if it is deleted."""

    path: str
    old: Side | None
    new: Side | None
    hunks: bytes = b""
    binary: bool = False
    # These two are set only in what a model is sent: the path that `old` had, if another,
    # and why the text is not shown.
    renamed_from: str | None = None
    left_out: str = ""

    @property
    def is_plain_text(self) -> bool:
        """Tell whether this is text in an ordinary file: no executable, symlink or submodule."""
        if self.binary:
            return False
        return all(side.mode == 0o100644 for side in (self.old, self.new) if side)

    @property
    def changed_lines(self) -> int:
        """Count the added and the removed lines."""
        return self.hunks.count(b"\n+") + self.hunks.count(b"\n-")

    def lines(self) -> Iterator[tuple[bytes, int, bytes]]:
        """Yield each line of the hunks: its sign, its number in the new file, and its text."""
        for hunk in read_hunks(self.hunks):
            for line in hunk:
                yield line.sign, line.new_number, line.text.removesuffix(b"\n")


def identity(changes: Sequence[FileChange]) -> str:
    """Hash a change by its paths, modes and contents alone."""
    return digest_json(sorted([c.path, version_of(c.old), version_of(c.new)] for c in changes))


def version_of(side: Side | None) -> tuple[int, str] | None:
    """Return what must be equal for two sides to be the same."""
    if side is None:
        return None
    return side.mode, side.digest


def data_of(side: Side | None) -> bytes:
    """Return a side's content, which is empty if the file is absent or was not read."""
    if side is None or side.data is None:
        return b""
    return side.data


def render(changes: Sequence[FileChange], with_binary: bool = False) -> bytes:
    """Write a patch. `with_binary` adds the binary contents that `git apply` needs."""
    return b"".join(_render_file(change, with_binary) for change in changes)


def _render_file(change: FileChange, with_binary: bool) -> bytes:
    old, new = change.old, change.new
    a, b = _quote(f"a/{change.renamed_from or change.path}"), _quote(f"b/{change.path}")
    head = [f"diff --git {a} {b}", *_mode_lines(old, new)]
    if change.renamed_from:
        head += [f"rename from {_quote(change.renamed_from)}", f"rename to {_quote(change.path)}"]
    if change.left_out:
        return "\n".join([*head, change.left_out, ""]).encode()
    before = a if old else _NO_FILE
    after = b if new else _NO_FILE
    is_kept = all(side.data is not None for side in (old, new) if side)
    if change.binary and with_binary and is_kept:
        head += [f"index {_object_id(old)}..{_object_id(new)}", "GIT binary patch"]
        head += _literal(data_of(new))
    elif change.binary:
        head.append(f"Binary files {before} and {after} differ")
    elif change.hunks:
        head += [_name_line("---", before), _name_line("+++", after)]
    return "\n".join([*head, ""]).encode() + change.hunks


def _mode_lines(old: Side | None, new: Side | None) -> list[str]:
    if old and new:
        if old.mode == new.mode:
            return []
        return [f"old mode {old.mode:o}", f"new mode {new.mode:o}"]
    if new:
        return [f"new file mode {new.mode:o}"]
    if old:
        return [f"deleted file mode {old.mode:o}"]
    return []


def _name_line(marker: str, name: str) -> str:
    if " " in name:
        return f"{marker} {name}\t"  # the tab shows where the name ends
    return f"{marker} {name}"


def _quote(path: str) -> str:
    if path.isprintable() and not re.search(r'["\\]', path):
        return path
    raw = path.encode(errors="surrogateescape")
    escaped = re.sub(rb'[^ -~]|["\\]', lambda byte: b"\\%03o" % ord(byte[0]), raw)
    return f'"{escaped.decode()}"'


def _object_id(side: Side | None) -> str:
    if side is None:
        return "0" * 40
    data = data_of(side)
    return hashlib.sha1(b"blob %d\0" % len(data) + data, usedforsecurity=False).hexdigest()


def _literal(data: bytes) -> list[str]:
    packed = zlib.compress(data)
    lines = [f"literal {len(data)}"]
    for start in range(0, len(packed), 52):
        chunk = packed[start : start + 52]
        lines.append(_LENGTHS[len(chunk) - 1] + base64.b85encode(chunk, pad=True).decode())
    return [*lines, ""]
