"""Which findings a change added: those after it, less those before, counted with repeats."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from reviewstate.findings.finding import Finding
from reviewstate.reviewers.local.surroundings import (
    Surroundings,
    is_displaced,
    lines_of,
    surroundings_of,
)
from reviewstate.reviewers.renames import Renames
from reviewstate.util.strings import clean
from reviewstate.vcs.diff import LineEdit, follow
from reviewstate.vcs.patch import FileChange

_WORD = re.compile(r"\w+")
# Line numbers, lengths and counts, which change when code is moved or indented.
_NUMBER = re.compile(r"\b\d+\b")
_QUOTED = re.compile(r"""(["'`]).*?\1""")
_WHOLE_FILE = re.compile(r"(?i)^(file|import block)\b|\b(in|per) (this )?(module|file)\b")
# A name that cannot be found, in the place of another such, is a new mistake and no renaming.
_NOT_FOUND = re.compile(
    r"(?i)undefined name|not defined|cannot find|has no |does not exist|unknown|unresolved"
)


class _Sighting(NamedTuple):
    """A finding of either side, placed in the files as they are after the change."""

    finding: Finding
    file: str
    lines: range
    # Whether the change removed or wrote its first line.
    touched: bool
    message: str
    # The words of the flagged code, which a formatter leaves as they are.
    words: tuple[str, ...]
    # Known only in the changed files.
    around: Surroundings = Surroundings()


class _Round(NamedTuple):
    """Two findings of one rule are the same if their keys are equal, and they pass the test."""

    key: Callable[[_Sighting], Hashable]
    test: Callable[[_Sighting, _Sighting], bool] = lambda old, new: True


def new_findings(
    before: Sequence[Finding], after: Sequence[Finding], changes: Sequence[FileChange]
) -> list[Finding]:
    """Return the findings of `after` that are no old one, however its code was moved or edited."""
    renames = Renames(changes)
    # A tool cannot print a name that is not UTF-8, so all are cleaned.
    edits = {clean(path): found for path, found in renames.edits.items()}
    new_path = {clean(old): clean(new) for old, new in renames.new_path.items()}
    old_lines = {clean(each.path): lines_of(each.old) for each in changes if each.old}
    new_lines = {clean(each.path): lines_of(each.new) for each in changes if each.new}
    removed = {path: _removed_lines(own) for path, own in edits.items()}
    written = {path: _written_lines(own) for path, own in edits.items()}
    old = [_placed(_carried(each, new_path, edits), old_lines, removed) for each in before]
    new = [_placed(_as_found(each, edits), new_lines, written) for each in after]
    twins = [s for s in new if is_displaced(s.lines.start, s.words, edits.get(s.file, []))]
    new = [sighting for sighting in new if sighting not in twins]

    old, new = _cancel(old, new, _UNCHANGED)
    if old and new:
        old = [_in_old_words(sighting, renames) for sighting in old]
        new = [_in_old_words(sighting, renames) for sighting in new]
        for each in _ROUNDS:
            old, new = _cancel(old, new, each)
    return [sighting.finding for sighting in (*twins, *new)]


def on_written_lines(findings: Sequence[Finding], changes: Sequence[FileChange]) -> list[Finding]:
    """Return the findings that start on a line which the change wrote."""
    edits = {clean(path): found for path, found in Renames(changes).edits.items()}
    return [finding for finding in findings if _as_found(finding, edits).touched]


def _overlap(old: _Sighting, new: _Sighting) -> bool:
    return max(old.lines.start, new.lines.start) < min(old.lines.stop, new.lines.stop)


def _edited_in_place(old: _Sighting, new: _Sighting) -> bool:
    """Other code that was written in the place of the old has findings of its own."""
    if not _overlap(old, new):
        return False
    if old.lines.start == new.lines.start and not (old.touched or new.touched):
        return True
    one, other = set(old.words), set(new.words)
    return _rewrapped(old, new) or 2 * len(one & other) >= len(one | other)


def _moved(old: _Sighting, new: _Sighting) -> bool:
    """A fault that left one unchanged line and came to another is a new one.

    Within a file, the diff may show either of two blocks that changed places as unchanged.
    """
    if old.file == new.file:
        is_in_place = old.around.scope == new.around.scope
        return (old.touched or new.touched) and (is_in_place or _kept_company(old, new))
    if not (old.touched and new.touched and new.words):
        return False
    is_same_definition = bool(new.around.scope) and old.around.scope == new.around.scope
    return is_same_definition or _kept_company(old, new)


def _kept_company(old: _Sighting, new: _Sighting) -> bool:
    """Code that goes to another function or file takes its neighbours along."""
    one, other = old.around.company, new.around.company
    return bool(one & other) and 2 * len(one & other) >= min(len(one), len(other))


def _rewrapped(old: _Sighting, new: _Sighting) -> bool:
    """A formatter splits and joins lines, so that one's words are among the other's."""
    one, other = set(old.words), set(new.words)
    return one <= other or other <= one


def _moved_and_rewrapped(old: _Sighting, new: _Sighting) -> bool:
    return _moved(old, new) and bool(old.words and new.words) and _rewrapped(old, new)


def _about_the_file(old: _Sighting, new: _Sighting) -> bool:
    """Such as a missing header, too many lines or unsorted imports, which no one line causes."""
    return old.finding.line == new.finding.line == 1 or bool(_WHOLE_FILE.search(new.message))


def _type_has_changed(old: _Sighting, new: _Sighting) -> bool:
    """A message that spells a type out changes when the type gains or loses a part."""
    one, other = set(_WORD.findall(old.message)), set(_WORD.findall(new.message))
    return not new.touched and (one <= other or other <= one)


_UNCHANGED = _Round(lambda s: (s.file, s.lines.start, s.message, s.words, s.around.scope))
# From the surest likeness to the weakest, so that of two copies the new one is left over.
_ROUNDS = (
    # A diff may pair like lines of two functions, so each function's own come first.
    _Round(lambda s: (s.file, s.message, s.words, s.around.scope), _overlap),
    _Round(lambda s: (s.file, s.message, s.words, s.around.scope), _moved),
    _Round(lambda s: (s.file, s.message, s.words), _overlap),
    _Round(lambda s: (s.file, s.message, s.words), _moved),
    _Round(lambda s: (s.message, s.words), _moved),
    _Round(lambda s: (s.file, s.message), _edited_in_place),
    _Round(lambda s: (s.file, s.message), _moved_and_rewrapped),
    _Round(lambda s: s.message, _moved_and_rewrapped),
    _Round(lambda s: (s.file, s.message), _about_the_file),
    _Round(lambda s: (s.file, s.lines.start, _QUOTED.sub("", s.message)), _type_has_changed),
)


def _cancel(
    old: list[_Sighting], new: list[_Sighting], likeness: _Round
) -> tuple[list[_Sighting], list[_Sighting]]:
    """Strike out pairs of the same finding, and return what is left of each side."""
    unmatched = defaultdict(list)
    for sighting in old:
        unmatched[sighting.finding.rule, likeness.key(sighting)].append(sighting)
    left = []
    for sighting in new:
        candidates = unmatched[sighting.finding.rule, likeness.key(sighting)]
        as_grave = (each for each in candidates if each.finding.blocks >= sighting.finding.blocks)
        twin = next((each for each in as_grave if likeness.test(each, sighting)), None)
        if twin is None:
            left.append(sighting)
        else:
            candidates.remove(twin)
    return [sighting for group in unmatched.values() for sighting in group], left


def _as_found(finding: Finding, edits: dict[str, list[LineEdit]]) -> _Sighting:
    file = clean(finding.file)
    message = _NUMBER.sub("#", finding.message.replace(finding.file, ""))
    if _is_placeless(finding):
        return _Sighting(finding, file, range(1), touched=False, message=message, words=())
    first = finding.line or 0
    return _Sighting(
        finding=finding,
        file=file,
        lines=range(first, (finding.last_line or first) + 1),
        touched=any(first in edit.written for edit in edits.get(file, [])),
        message=message,
        words=tuple(_WORD.findall(finding.code)),
    )


def _carried(
    finding: Finding, new_path: dict[str, str], edits: dict[str, list[LineEdit]]
) -> _Sighting:
    """Place an old finding where the change has taken its lines."""
    found = _as_found(finding, {})
    file = new_path.get(found.file, found.file)
    own = [] if _is_placeless(finding) else edits.get(file, [])
    first, last = found.lines[0], found.lines[-1]
    return found._replace(
        file=file,
        lines=range(follow(first, own).start, follow(last, own).stop),
        touched=any(0 <= first - edit.old_start < len(edit.removed) for edit in own),
    )


def _is_placeless(finding: Finding) -> bool:
    """A notebook's lines count within a cell, and so say nothing of the place in its file."""
    return finding.file.endswith(".ipynb")


def _removed_lines(edits: list[LineEdit]) -> set[int]:
    return {line for edit in edits for line in range(edit.old_start, edit.old_stop)}


def _written_lines(edits: list[LineEdit]) -> set[int]:
    return {line for edit in edits for line in edit.written}


def _placed(
    sighting: _Sighting, lines: dict[str, list[str]], changed: dict[str, set[int]]
) -> _Sighting:
    """Add a finding's surroundings, from the files of its own side."""
    finding = sighting.finding
    text = lines.get(clean(finding.file), [])
    around = surroundings_of(text, finding.line or 0, changed.get(sighting.file, set()))
    return sighting._replace(around=around)


def _in_old_words(sighting: _Sighting, renames: Renames) -> _Sighting:
    names = renames.old_names
    if _NOT_FOUND.search(sighting.message):
        names = renames.declared_names
    return sighting._replace(
        message=_WORD.sub(lambda word: names.get(word[0], word[0]), sighting.message),
        words=tuple(names.get(word, word) for word in sighting.words),
        around=Surroundings(
            names.get(sighting.around.scope, sighting.around.scope),
            frozenset(names.get(word, word) for word in sighting.around.company),
        ),
    )
