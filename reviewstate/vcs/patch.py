"""A changed file, and its text as a patch in git's format."""

import base64
import hashlib
import re
import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reviewstate.util.hashing import digest_json
from reviewstate.vcs.diff import LineEdit, split_lines

_HUNK = re.compile(rb"@@ -\d+(?:,\d+)? \+(\d+)")
_NO_FILE = "/dev/null"
# The letters for the lengths 1 to 52 of a line in a binary patch.
_LENGTHS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

_HEADER = re.compile(rb"@@ -(\d+)(,0\b)?\S* \+(\d+)(,0\b)?")


class Side(NamedTuple):
    """A file before or after. `data` is None when only its digest is known."""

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
    # For a reader alone: `old` had this other path.
    renamed_from: str | None = None
    # For a reader alone: why the text is not shown.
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
        number = 0
        for line in self.hunks.split(b"\n"):
            header = _HUNK.match(line)
            sign = line[:1]
            if header:
                number = int(header[1])
            elif sign == b"-":
                yield sign, number, line[1:]
            elif sign in (b"+", b" "):
                yield sign, number, line[1:]
                number += 1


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


def whole_file_hunk(data: bytes, sign: bytes) -> bytes:
    """Make the hunk that adds (`+`) or removes (`-`) every line of `data`."""
    if not data:
        return b""
    lines = data.removesuffix(b"\n").split(b"\n")
    if sign == b"+":
        header = b"@@ -0,0 +1,%d @@\n" % len(lines)
    else:
        header = b"@@ -1,%d +0,0 @@\n" % len(lines)
    hunk = header + sign + (b"\n" + sign).join(lines) + b"\n"
    if not data.endswith(b"\n"):
        hunk += b"\\ No newline at end of file\n"
    return hunk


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


def edits_in(hunks: bytes) -> list[LineEdit]:
    """Read unified hunks."""
    edits: list[LineEdit] = []
    old = new = 1
    for line in split_lines(hunks.replace(b"\n\\ No newline at end of file\n", b"\0\\\n")):
        header = _HEADER.match(line)
        if header:
            # An empty range is named by the line before it.
            old = int(header[1]) + bool(header[2])
            new = int(header[3]) + bool(header[4])
            continue
        sign, text = line[:1], line[1:].removesuffix(b"\0\\\n")
        if sign != b" " and not (edits and edits[-1].written.stop == new):
            edits.append(LineEdit(old, [], new, []))
        if sign == b"-":
            edits[-1].removed.append(text)
        if sign == b"+":
            edits[-1].added.append(text)
        old += sign != b"+"
        new += sign != b"-"
    return edits


def take_back(data: bytes, edits: list[LineEdit]) -> bytes:
    """Return a file as it was before the edits."""
    lines = split_lines(data)
    for edit in reversed(edits):
        lines[edit.written.start - 1 : edit.written.stop - 1] = edit.removed
    return b"".join(lines)
