"""A changed file, and its text as a patch in git's format."""

import base64
import hashlib
import re
import stat
import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reviewstate.core.hashing import digest_json

_HUNK = re.compile(rb"@@ -\d+(?:,\d+)? \+(\d+)")
_CONTROLS = bytes([*range(8), *range(14, 27), *range(28, 32)])


class Side(NamedTuple):
    """A file before or after. `data` is None when only its digest is known."""

    mode: int
    digest: str
    data: bytes | None


class FileChange(NamedTuple):
    path: str
    old: Side | None
    new: Side | None
    hunks: bytes = b""
    binary: bool = False

    @property
    def is_plain_text(self) -> bool:
        return not self.binary and all(
            side.mode == 0o100644 for side in (self.old, self.new) if side
        )

    @property
    def changed_lines(self) -> int:
        return self.hunks.count(b"\n+") + self.hunks.count(b"\n-")

    def lines(self) -> Iterator[tuple[bytes, int, bytes]]:
        """Each line of the hunks: its sign, its number in the new file, and its text."""
        number = 0
        for line in self.hunks.split(b"\n"):
            if start := _HUNK.match(line):
                number = int(start[1])
            elif line[:1] in (b"+", b"-", b" "):
                yield line[:1], number, line[1:]
                number += line[:1] != b"-"


def git_mode(mode: int) -> int:
    if stat.S_ISREG(mode):
        return 0o100755 if mode & stat.S_IXUSR else 0o100644
    return stat.S_IFMT(mode)


def identity(changes: Sequence[FileChange]) -> str:
    """Depends on paths, modes and contents alone."""
    return digest_json(sorted([c.path, c.old and c.old[:2], c.new and c.new[:2]] for c in changes))


def is_binary(data: bytes) -> bool:
    """Judged by share, not by one NUL as git does, which would let a comment hide a source file."""
    return b"\0" in data and len(data.translate(None, _CONTROLS)) < 0.95 * len(data)


def whole_file_hunk(data: bytes, sign: bytes) -> bytes:
    if not data:
        return b""
    lines = data.removesuffix(b"\n").split(b"\n")
    ranges = b"-0,0 +1,%d" if sign == b"+" else b"-1,%d +0,0"
    ending = b"\n" if data.endswith(b"\n") else b"\n\\ No newline at end of file\n"
    return b"@@ " + ranges % len(lines) + b" @@\n" + sign + (b"\n" + sign).join(lines) + ending


def render(changes: Sequence[FileChange], with_binary: bool = False) -> bytes:
    """`with_binary` includes binary contents, which `git apply` needs and a reviewer does not."""
    return b"".join(_render_file(change, with_binary) for change in changes)


def _render_file(change: FileChange, with_binary: bool) -> bytes:
    old, new = change.old, change.new
    a, b = _quote(f"a/{change.path}"), _quote(f"b/{change.path}")
    head = [f"diff --git {a} {b}"]
    if old and new and old.mode != new.mode:
        head += [f"old mode {old.mode:o}", f"new mode {new.mode:o}"]
    elif new and not old:
        head.append(f"new file mode {new.mode:o}")
    elif old and not new:
        head.append(f"deleted file mode {old.mode:o}")
    before, after = a if old else "/dev/null", b if new else "/dev/null"
    if change.binary and with_binary:
        head += [f"index {_object_id(old)}..{_object_id(new)}", "GIT binary patch"]
        head += _literal((new and new.data) or b"")
    elif change.binary:
        head.append(f"Binary files {before} and {after} differ")
    elif change.hunks:
        tab = "\t" if " " in change.path else ""
        head += [f"--- {before}{tab if old else ''}", f"+++ {after}{tab if new else ''}"]
    return "\n".join([*head, ""]).encode() + change.hunks


def _quote(path: str) -> str:
    if path.isprintable() and '"' not in path and "\\" not in path:
        return path
    raw = path.encode(errors="surrogateescape")
    plain = (chr(c) if 32 <= c < 127 and c not in b'"\\' else f"\\{c:03o}" for c in raw)
    return f'"{"".join(plain)}"'


def _object_id(side: Side | None) -> str:
    if side is None:
        return "0" * 40
    data = side.data or b""
    return hashlib.sha1(b"blob %d\0" % len(data) + data, usedforsecurity=False).hexdigest()


def _literal(data: bytes) -> list[str]:
    packed = zlib.compress(data)
    lines = [f"literal {len(data)}"]
    for start in range(0, len(packed), 52):
        chunk = packed[start : start + 52]
        length = chr(64 + len(chunk) if len(chunk) <= 26 else 70 + len(chunk))
        lines.append(length + base64.b85encode(chunk, pad=True).decode())
    return [*lines, ""]
