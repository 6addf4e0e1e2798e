"""A change as a verdict reviewer gets it: only what is worth reading, in parts that it can take."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from reviewstate.config.load import Config
from reviewstate.reviewers.policy import is_documentation, matches
from reviewstate.reviewers.renames import Renames
from reviewstate.secrets.paths import may_hold_secrets
from reviewstate.vcs import textdiff
from reviewstate.vcs.diff import split_lines
from reviewstate.vcs.patch import FileChange, edits_in, render

# By name alone: no attribute or comment in a repository can mark code as not worth reading.
_UNSENT = (
    *("package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock"),
    *("deno.lock", "poetry.lock", "uv.lock", "pdm.lock", "pipfile.lock", "pixi.lock", "cargo.lock"),
    *("go.sum", "gemfile.lock", "composer.lock", "packages.lock.json", "podfile.lock", "mix.lock"),
    *("package.resolved", "pubspec.lock", "flake.lock", "gradle.lockfile"),
    *("*.min.js", "*.min.mjs", "*.min.css", "*.js.map", "*.css.map"),
)
_NOT_SHOWN = "Not shown: a lock file or a minified file."
_HUNK = re.compile(rb"@@ -(\d+)\S* \+(\d+)")
# Room for a file's header, and for that of a hunk which has been cut.
_HEADERS = 1024


def is_sent(path: str, config: Config) -> bool:
    """Tell whether a reviewer is shown this file's text."""
    return not matches(path, [*_UNSENT, *config.review.unsent_paths])


def sendable(changes: Sequence[FileChange], config: Config) -> list[FileChange]:
    """Make a rename of each deletion and creation that is one, and only name what is not sent."""
    renames = _renames([each for each in changes if _may_be_renamed(each, config)], config)
    sources = {change.renamed_from for change in renames.values()}
    shown = []
    for change in changes:
        if not is_sent(change.path, config):
            shown.append(change._replace(hunks=b"", left_out=_NOT_SHOWN))
        elif change.path not in sources:
            shown.append(renames.get(change.path, change))
    return shown


def in_parts(changes: Sequence[FileChange], size: int) -> list[list[FileChange]]:
    """Divide a change into parts of about `size` bytes at most. There is always one."""
    parts: list[list[FileChange]] = [[]]
    room = size
    for change in (piece for each in changes for piece in _pieces(each, size)):
        needed = len(render([change]))
        if needed > room and parts[-1]:
            parts.append([])
            room = size
        parts[-1].append(change)
        room -= needed
    return parts


def _may_be_renamed(change: FileChange, config: Config) -> bool:
    if (change.old is None) == (change.new is None) or may_hold_secrets(change.path):
        return False
    return is_sent(change.path, config)


def _renames(changes: list[FileChange], config: Config) -> dict[str, FileChange]:
    def kind(change: FileChange) -> tuple[str, bool]:
        """Text that was not reviewed as code under its old name must be under its new one."""
        return posixpath.splitext(change.path)[1], is_documentation(change, config)

    by_path = {change.path: change for change in changes}
    deleted: dict[object, list[str]] = {}
    for change in changes:
        if change.old:
            deleted.setdefault((change.old.digest, kind(change)), []).append(change.path)
    new_paths = {}
    for change in changes:
        twins = change.new and deleted.get((change.new.digest, kind(change)))
        if twins:
            new_paths[twins.pop(0)] = change.path
    paired = {*new_paths, *new_paths.values()}
    rest = [each for each in changes if each.path not in paired and not each.binary]
    edited = {
        old: new
        for old, new in Renames(rest).new_path.items()
        if kind(by_path[old]) == kind(by_path[new])
    }
    texts = [(_text(by_path[old]), _text(by_path[new])) for old, new in edited.items()]
    hunks = textdiff.hunks((n, *pair) for n, pair in enumerate(texts)) if texts else {}
    found = {}
    for number, (old, new) in enumerate((edited | new_paths).items()):
        sides = by_path[old].old, by_path[new].new
        found[new] = FileChange(new, *sides, hunks.get(number, b""), renamed_from=old)
    return found


def _text(whole_file: FileChange) -> bytes:
    return b"".join(
        line for edit in edits_in(whole_file.hunks) for line in edit.removed + edit.added
    )


def _pieces(change: FileChange, size: int) -> Iterator[FileChange]:
    """Cut a file's hunks between lines. A line that is too long by itself stays whole."""
    room = max(size - _HEADERS, size // 2)
    if len(change.hunks) <= room:
        yield change
        return
    piece = bytearray()
    for hunk in _short_hunks(change.hunks, room):
        if piece and len(piece) + len(hunk) > room:
            yield change._replace(hunks=bytes(piece))
            piece.clear()
        piece += hunk
    yield change._replace(hunks=bytes(piece))


def _short_hunks(hunks: bytes, room: int) -> Iterator[bytes]:
    lines: list[bytes] = []
    old = new = length = 0
    for line in [*split_lines(hunks), b"@@ -0 +0"]:
        header = _HUNK.match(line)
        if lines and (header or (length + len(line) > room and line[:1] != b"\\")):
            removed = sum(each[:1] in b"- " for each in lines)
            added = sum(each[:1] in b"+ " for each in lines)
            yield b"@@ -%d,%d +%d,%d @@\n" % (old, removed, new, added) + b"".join(lines)
            old, new, lines, length = old + removed, new + added, [], 0
        if header:
            old, new = int(header[1]), int(header[2])
        else:
            lines.append(line)
            length += len(line)
