"""Telling what a formatter changes in a line from what the line says."""

from collections.abc import Iterator

from reviewstate.vcs.diff import LineEdit, Lines, diff

# The characters that formatters add, remove or exchange.
LAYOUT = " \t\r\n\\,;()'\"`"
_LAYOUT_BYTES = LAYOUT.encode()
_NEUTRAL = b" \t\r\n'\""


def without_layout(line: bytes) -> bytes:
    """Reduce a line to what no formatter changes."""
    return line.translate(None, _LAYOUT_BYTES)


def split_by_layout(edit: LineEdit) -> Iterator[tuple[LineEdit, bool]]:
    """Divide an edit into parts, and say of each whether it only reformats."""
    old, new = list(map(_line_key, edit.removed)), list(map(_line_key, edit.added))

    def part(old_start: int, old_stop: int, new_start: int, new_stop: int) -> LineEdit:
        removed, added = edit.removed[old_start:old_stop], edit.added[new_start:new_stop]
        return LineEdit(edit.old_start + old_start, removed, edit.new_start + new_start, added)

    old_at = new_at = 0
    for inner in diff(old, new):
        old_start, new_start = inner.old_start - 1, inner.new_start - 1
        for shift in range(old_start - old_at):
            yield part(old_at + shift, old_at + shift + 1, new_at + shift, new_at + shift + 1), True
        old_at, new_at = old_start + len(inner.removed), new_start + len(inner.added)
        rest = part(old_start, old_at, new_start, new_at)
        yield rest, _is_rewrapped(rest.removed, rest.added)
    for shift in range(len(old) - old_at):
        yield part(old_at + shift, old_at + shift + 1, new_at + shift, new_at + shift + 1), True


def _line_key(line: bytes) -> bytes:
    """Within one line, a bracket or an inner comma is meaning, and not layout."""
    return line.translate(None, _NEUTRAL).rstrip(b",;")


def _is_rewrapped(old: Lines, new: Lines) -> bool:
    """Tell whether lines were only split or joined, or are blank."""
    if not b"".join(old + new).strip():
        return True
    if not old or not new or len(old) == len(new):
        return False
    return without_layout(b"".join(old)) == without_layout(b"".join(new))
