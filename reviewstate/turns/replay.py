"""Making an editing call again on a file's text, or taking it back."""

import re
from collections.abc import Sequence

from reviewstate.model.calls import HIDDEN, FileWrite, Replacement
from reviewstate.turns.layout import LAYOUT


def replay(write: FileWrite, text: str) -> str | None:
    """Return the text that a call leaves, or None if the call does not fit it or is unknown."""
    if write.deletes:
        return ""
    if write.content is not None:
        return write.content
    if not write.replacements:
        return None
    if write.is_patch and text and not text.endswith("\n"):
        text += "\n"
    position = 0
    for given in write.replacements:
        each = _with_endings_of(text, given)
        if each.everywhere and each.old and each.old in text:
            text = text.replace(each.old, each.new)
            continue
        place = _lines_to_patch(each, text, position) if write.is_patch else _find(each.old, text)
        place = place or _find_reformatted(each.old, text)
        if place is None:
            return None
        text = text[: place.start] + each.new + text[place.stop :]
        position = place.start + len(each.new)
    return text


def take_back(write: FileWrite, text: str) -> str | None:
    """Return the text from before a call, if what it wrote stands in `text` exactly once."""
    if not write.replacements:
        return None
    for given in reversed(write.replacements):
        each = _with_endings_of(text, given)
        if not each.new.strip() or text.count(each.new) != 1:
            return None
        text = text.replace(each.new, each.old)
    return text


def reveal(write: FileWrite, start: str, end: str) -> FileWrite:
    """Put back the secrets that were hidden in a stored call, from two versions of its file."""

    def revealed(text: str, *versions: str) -> str:
        if HIDDEN not in text:
            return text
        return "\n".join(_reveal_line(line, versions) for line in text.split("\n"))

    replacements = tuple(
        each._replace(old=revealed(each.old, start, end), new=revealed(each.new, end, start))
        for each in write.replacements
    )
    content = write.content and revealed(write.content, end, start)
    return write._replace(content=content, replacements=replacements)


def _reveal_line(line: str, versions: Sequence[str]) -> str:
    if HIDDEN not in line:
        return line
    pattern = re.escape(line).replace(HIDDEN, r"[^\n]")
    for version in versions:
        if found := re.search(pattern, version):
            return found[0]
    return line


def _with_endings_of(text: str, replacement: Replacement) -> Replacement:
    """Give a call the CRLFs of its file, as editing tools do."""
    if "\r\n" not in text or "\r\n" in replacement.old + replacement.new:
        return replacement
    if "\n" in replacement.old and replacement.old in text:  # the file has both kinds
        return replacement
    old, new = (each.replace("\n", "\r\n") for each in (replacement.old, replacement.new))
    return replacement._replace(old=old, new=new)


def _find(old: str, text: str) -> slice | None:
    start = text.find(old)
    if start < 0 or (text and not old):
        return None
    return slice(start, start + len(old))


def _lines_to_patch(hunk: Replacement, text: str, position: int) -> slice | None:
    """Find a hunk's old lines, after the `position` at which the last one ended."""
    if hunk.line:
        position = sum(len(line) + 1 for line in text.split("\n")[: hunk.line - 1])
    elif not hunk.old:
        position = len(text)
    elif hunk.below:
        position = max(position, text.find(hunk.below, position))
    start = f"\n{text}".find(f"\n{hunk.old}", position)
    if start < 0:
        return None
    return slice(start, start + len(hunk.old))


def _find_reformatted(old: str, text: str) -> slice | None:
    """Find the one place that differs from `old` only in layout, as after a formatter's hook."""
    wanted = "".join(character for character in old if character not in LAYOUT)
    places = [index for index, character in enumerate(text) if character not in LAYOUT]
    rest = "".join(text[index] for index in places)
    if not wanted or rest.count(wanted) != 1:
        return None
    first = rest.index(wanted)
    start, stop = places[first], places[first + len(wanted) - 1] + 1
    # The layout at either end of `old` comes again with its replacement.
    leading, trailing = old[: len(old) - len(old.lstrip(LAYOUT))], old[len(old.rstrip(LAYOUT)) :]
    while leading and text[start - 1 : start] == leading[-1]:
        start, leading = start - 1, leading[:-1]
    while trailing and text[stop : stop + 1] == trailing[0]:
        stop, trailing = stop + 1, trailing[1:]
    return slice(start, stop)
