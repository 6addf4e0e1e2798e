"""A change as a verdict reviewer gets it: only what is worth reading, in parts that it can take."""

import posixpath
from collections.abc import Iterator, Sequence

from reviewstate.config.load import Config
from reviewstate.reviewers.policy import is_documentation, matches
from reviewstate.reviewers.renames import Renames
from reviewstate.secrets.paths import may_hold_secrets
from reviewstate.vcs.hunks import Hunk, hunks_between, read_hunks, write_hunk
from reviewstate.vcs.patch import FileChange, data_of, render

# By name alone: no attribute or comment in a repository can mark code as not worth reading.
_UNSENT = (
    "package-lock.json",
    "npm-shrinkwrap.json",
    "yarn.lock",
    "pnpm-lock.yaml",
    "bun.lock",
    "deno.lock",
    "poetry.lock",
    "uv.lock",
    "pdm.lock",
    "pipfile.lock",
    "pixi.lock",
    "cargo.lock",
    "go.sum",
    "gemfile.lock",
    "composer.lock",
    "packages.lock.json",
    "podfile.lock",
    "mix.lock",
    "package.resolved",
    "pubspec.lock",
    "flake.lock",
    "gradle.lockfile",
    "*.min.js",
    "*.min.mjs",
    "*.min.css",
    "*.js.map",
    "*.css.map",
)
_NOT_SHOWN = "Not shown: a lock file or a minified file."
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
    byte_budget = size
    for change in (piece for each in changes for piece in _pieces(each, size)):
        needed = len(render([change]))
        if needed > byte_budget and parts[-1]:
            parts.append([])
            byte_budget = size
        parts[-1].append(change)
        byte_budget -= needed
    return parts


def _may_be_renamed(change: FileChange, config: Config) -> bool:
    if (change.old is None) == (change.new is None) or may_hold_secrets(change.path):
        return False
    return is_sent(change.path, config)


def _renames(changes: list[FileChange], config: Config) -> dict[str, FileChange]:
    """Join deletions with the creations that they became, by the new path."""

    def kind(change: FileChange) -> tuple[str, bool]:
        """Text that was not reviewed as code under its old name must be under its new one."""
        return posixpath.splitext(change.path)[1], is_documentation(change, config)

    by_path = {change.path: change for change in changes}
    deleted: dict[object, list[FileChange]] = {}
    for change in changes:
        if change.old:
            deleted.setdefault((change.old.digest, kind(change)), []).append(change)

    found = {}
    for change in changes:
        if change.new and (identical := deleted.get((change.new.digest, kind(change)))):
            source = identical.pop(0)
            found[change.path] = FileChange(
                change.path, source.old, change.new, renamed_from=source.path
            )

    paired = {*found, *(change.renamed_from for change in found.values())}
    rest = [each for each in changes if each.path not in paired and not each.binary]
    for old_path, new_path in Renames(rest).new_path.items():
        source, target = by_path[old_path], by_path[new_path]
        if kind(source) == kind(target):
            hunks = hunks_between(data_of(source.old), data_of(target.new))
            found[new_path] = FileChange(
                new_path, source.old, target.new, hunks, renamed_from=old_path
            )
    return found


def _pieces(change: FileChange, size: int) -> Iterator[FileChange]:
    """Cut a file's hunks between lines. A line that is too long by itself stays whole."""
    byte_budget = max(size - _HEADERS, size // 2)
    if len(change.hunks) <= byte_budget:
        yield change
        return
    piece = bytearray()
    for hunk in _short_hunks(change.hunks, byte_budget):
        if piece and len(piece) + len(hunk) > byte_budget:
            yield change._replace(hunks=bytes(piece))
            piece.clear()
        piece += hunk
    yield change._replace(hunks=bytes(piece))


def _short_hunks(hunks: bytes, byte_budget: int) -> Iterator[bytes]:
    for hunk in read_hunks(hunks):
        piece: Hunk = []
        length = 0
        for line in hunk:
            line_length = len(line.sign + line.text)
            if piece and length + line_length > byte_budget:
                yield write_hunk(piece)
                piece, length = [], 0
            piece.append(line)
            length += line_length
        yield write_hunk(piece)
