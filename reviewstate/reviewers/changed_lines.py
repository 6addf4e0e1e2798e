"""Which of a linter's findings are on lines that the change wrote."""

import os
from collections import Counter
from collections.abc import Sequence

from reviewstate.core.files.patch import FileChange
from reviewstate.core.review.findings import Finding
from reviewstate.core.text.strings import clean

# A deleted bracket, or a byte that makes the file unreadable, is reported on some other line.
_OF_THE_WHOLE_FILE = ("invalid-syntax", "E902")
_COMPARED_PAIRS = 10_000


def on_changed_lines(findings: list[Finding], changes: Sequence[FileChange]) -> list[Finding]:
    removed = [change for change in changes if not change.new]
    created = sum(not change.old for change in changes)
    similar = len(removed) * created <= _COMPARED_PAIRS
    # A linter cannot print a name that is not UTF-8, so both sides are cleaned.
    flagged = {clean(finding.file) for finding in findings}
    written = {
        name: _written(change, removed, similar)
        for change in changes
        if (name := clean(change.path)) in flagged
    }
    return [f for f in findings if clean(f.file) in written and _counts(f, written[clean(f.file)])]


def _written(change: FileChange, removed: list[FileChange], similar: bool) -> set[int] | None:
    """None where a linter's line numbers cannot be matched with ours, so that all count."""
    added = {number: text for sign, number, text in change.lines() if sign == b"+"}
    if change.new and not change.old:
        # Under another extension, a file's lines may never have been linted.
        extension = os.path.splitext(change.path)[1]
        sources = [gone for gone in removed if os.path.splitext(gone.path)[1] == extension]
        if any(gone.old and gone.old.digest == change.new.digest for gone in sources):
            return set()
        for gone in sources if similar else ():
            rest = _not_from(gone, added)
            # Most of both files, or the parts of a file that was split would all go unlinted.
            if 3 * (len(added) - len(rest)) > 2 * max(len(added), gone.changed_lines):
                added = rest
                break
    return None if any(b"\r" in text[:-1] for text in added.values()) else set(added)


def _not_from(source: FileChange, added: dict[int, bytes]) -> dict[int, bytes]:
    left, rest = Counter(text for _, _, text in source.lines()), {}
    for number, text in added.items():
        left[text] -= 1
        if left[text] < 0:
            rest[number] = text
    return rest


def _counts(finding: Finding, lines: set[int] | None) -> bool:
    if lines is None or not finding.line or finding.rule in _OF_THE_WHOLE_FILE:
        return True
    first, last = finding.line, finding.last_line or finding.line
    if last - first < len(lines):
        return not lines.isdisjoint(range(first, last + 1))
    return any(first <= line <= last for line in lines)
