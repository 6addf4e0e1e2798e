"""The index that blame reads: the runs of lines that each edit added, as hashes.

A hash ignores layout, so a line is still itself after a formatter. Lines that an edit only moved
or reformatted are in no run of that edit, and so keep their first author.
"""

import contextlib
import functools
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from reviewstate.model.calls import HIDDEN
from reviewstate.model.turns import IN_INDEX, FileEdit, LineRun
from reviewstate.secrets.paths import may_hold_secrets
from reviewstate.secrets.scan import find_secrets
from reviewstate.store.database import Store
from reviewstate.turns.layout import without_layout
from reviewstate.turns.versions import Versions, by_root
from reviewstate.util.errors import ToolError
from reviewstate.util.hashing import digest
from reviewstate.vcs.diff import LineEdit, Lines, diff
from reviewstate.vcs.git import Git

# These stand for a line that is all layout, one with a secret, and either end of a file.
BLANK, SECRET, EDGE = 0, -1, -2

_LONGEST_STATEMENT = 30
# A shorter line in another file was more likely written again than moved.
_SHORTEST_MOVED = 8
_IMPORT = rb"\s*(import|from\s+\S+\s+import|use|using|require|package|#include)\b"
_COMMON_WORD = (
    rb"return|yield|break|continue|pass|raise|throw|if|else|elif|end|fi|done|esac|try|except"
    rb"|catch|finally|default|do|then|None|null|nil|undefined|true|false|True|False|self|this"
    rb"|err|error|e|Exception|as|ok|Ok|result|div|span"
)
_NO_WORD = rb"[^\w\x80-\xff]"
_COMMON_LINE = rb"%s|%s*(?:(?:%s)\b%s*)*$" % (_IMPORT, _NO_WORD, _COMMON_WORD, _NO_WORD)


@functools.lru_cache(maxsize=4096)  # each line of an edit is asked for several times
def hash_of(line: bytes) -> int:
    """Hash a line without its layout."""
    text = without_layout(line)
    if not text:
        return BLANK
    return int(digest(text)[:12], 16) + 3  # its negative is then none of the three above


def is_common(line: bytes) -> bool:
    """Tell whether anyone might write this line anywhere, such as `}` or `import os`."""
    return re.match(_COMMON_LINE, line) is not None


def statements_in(lines: Lines) -> Iterator[tuple[int, int, int]]:
    """Yield each stretch that a formatter might join into one line: its index, length and hash."""
    opened = [_brackets_opened(line) for line in lines]
    continues = [line.lstrip().startswith((b".", b"?", b":")) for line in [*lines, b""]]
    for first, line in enumerate(lines):
        starts_chain = continues[first + 1] and not is_common(line)
        if opened[first] <= 0 and not starts_chain:
            continue
        depth = 0
        for last in range(first, min(len(lines), first + _LONGEST_STATEMENT)):
            depth += opened[last]
            if depth <= 0 and not continues[last + 1]:
                if last > first:
                    yield first, last - first + 1, hash_of(b"".join(lines[first : last + 1]))
                break


def runs_added(versions: Versions, edits: Sequence[FileEdit]) -> dict[str, list[LineRun]]:
    """Find the runs that each of the edits of one step added, by the edit's id."""
    changes = {edit.id: _line_edits(versions, edit) for edit in edits}
    removed = removed_by(each for found in changes.values() for each in found)
    return {edit.id: list(_runs(versions, edit, changes[edit.id], removed)) for edit in edits}


def runs_in(new: Lines, changes: list[LineEdit], removed: set[int], certain: bool) -> list[LineRun]:
    """Find the runs that changes add to a text, but for lines that were `removed` anywhere."""
    proven = set(range(len(new))) if certain else set()
    return list(_runs_of(new, changes, removed | removed_by(changes), proven))


def removed_by(changes: Iterable[LineEdit]) -> set[int]:
    """Hash the lines and the statements that some changes remove."""
    removed: set[int] = set()
    for change in changes:
        removed.update(map(hash_of, change.removed))
        removed.update(each for _, _, each in statements_in(change.removed))
    return removed


def index_backlog(store: Store, project: str, fallback_root: str = "") -> None:
    """Index a project's edits that came from an earlier release, or from an export.

    `fallback_root` is another checkout of its repository, for when its own is gone.
    """
    with store.read() as tx:
        backlog = tx.turns.unindexed(project)
        turns = {(edit.session, edit.turn) for edit, _ in backlog}
        undos = {key for key in turns if (turn := tx.turns.get(*key)) and turn.undoes}
    runs = {edit.id: known for edit, known in backlog if known is not None}
    runs |= {edit.id: [] for edit, _ in backlog if (edit.session, edit.turn) in undos}
    for root, own in by_root(edit for edit, _ in backlog if edit.id not in runs).items():
        root = root if os.path.isdir(root) else fallback_root
        if not root:  # it may come back, with the versions that git holds
            continue
        for _, step in groupby(own, key=lambda edit: (edit.session, edit.at)):
            with contextlib.suppress(ToolError, OSError):
                runs |= runs_added(Versions(store, Git(root)), list(step))
    pending = list(runs.items())
    while pending:
        with store.transaction() as tx:
            for edit_id, found in pending[-100:]:
                tx.turns.index(edit_id, found)
        del pending[-100:]


def _line_edits(versions: Versions, edit: FileEdit) -> list[LineEdit]:
    if edit.place == IN_INDEX or may_hold_secrets(edit.path):
        return []
    old, new = versions.lines(edit.path, edit.old), versions.lines(edit.path, edit.new)
    if old is None or new is None:  # against a version that was not kept, all would look new
        return []
    return diff(old, new)


def _runs(
    versions: Versions, edit: FileEdit, changes: list[LineEdit], removed: set[int]
) -> Iterator[LineRun]:
    if not changes:
        return
    new = versions.lines(edit.path, edit.new) or []
    if edit.uncertain.digest == edit.old.digest:
        proven_changes = changes
    else:
        without_proven = versions.lines(edit.path, edit.uncertain)
        proven_changes = [] if without_proven is None else diff(without_proven, new)
    proven = {number - 1 for change in proven_changes for number in change.written}
    yield from _runs_of(new, changes, removed, proven)


def _runs_of(
    new: Lines, changes: list[LineEdit], removed: set[int], proven: set[int]
) -> Iterator[LineRun]:
    for change in changes:
        is_moved = _moved_lines(change, removed)
        indexes = range(change.new_start - 1, change.written.stop - 1)
        kinds = zip(indexes, is_moved, strict=True)
        for (moved, certain), group in groupby(kinds, lambda each: (each[1], each[0] in proven)):
            if not moved:
                own = [index for index, _ in group]
                yield _run(new, own[0], own[-1] + 1, certain)


def _moved_lines(change: LineEdit, removed: set[int]) -> list[bool]:
    """Say of each added line whether the same step removed it, here or elsewhere."""
    hashes = list(map(hash_of, change.added))
    moved: list[bool | None] = [None] * len(hashes)
    for first, length, statement in statements_in(change.added):
        if statement in removed:
            moved[first : first + length] = [True] * length
    for index, line in enumerate(change.added):
        if moved[index] is None and not is_common(line):
            moved[index] = hashes[index] in removed
    # A common line goes with the lines before it, unless it only replaces itself.
    replaced = set(map(hash_of, change.removed)) - {BLANK}
    previous = next((each for each in moved if each is not None), False)
    result = []
    for index, known in enumerate(moved):
        if known is None:
            was_removed = hashes[index] == BLANK or hashes[index] in removed
            is_reindented = hashes[index] in replaced and len(change.added) == len(change.removed)
            result.append((previous and was_removed) or is_reindented)
        else:
            previous = known
            result.append(known)
    return result


def _run(file: Lines, start: int, stop: int, certain: bool) -> LineRun:
    lines = file[start:stop]
    hashes = [_stored_hash(line) for line in lines]
    for index in _lines_with_secrets(lines):
        hashes[index] = SECRET
    statements = [
        [first, length, statement]
        for first, length, statement in statements_in(lines)
        if SECRET not in hashes[first : first + length]
    ]
    before = _nearest(file, range(start - 1, -1, -1))
    return LineRun(certain, hashes, before, _nearest(file, range(stop, len(file))), statements)


def _stored_hash(line: bytes) -> int:
    is_findable = not is_common(line) and len(without_layout(line)) >= _SHORTEST_MOVED
    return hash_of(line) if is_findable else -hash_of(line)


def _nearest(file: Lines, indexes: range) -> int:
    """Hash the first of these lines that is not blank."""
    for index in indexes:
        if hash_of(file[index]) != BLANK:
            return SECRET if _lines_with_secrets([file[index]]) else hash_of(file[index])
    return EDGE


def _lines_with_secrets(lines: Lines) -> set[int]:
    """A password could be guessed from the hash of its line."""
    text = b"".join(lines).decode(errors="replace")
    found = {index for index, line in enumerate(lines) if HIDDEN.encode() in line}
    for secret in find_secrets(text):
        first = text.count("\n", 0, secret.start)
        found.update(range(first, first + text.count("\n", secret.start, secret.end - 1) + 1))
    return found


def _brackets_opened(line: bytes) -> int:
    return sum(map(line.count, b"([{")) - sum(map(line.count, b")]}"))
