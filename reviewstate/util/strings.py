"""Cleaning, shortening and wording text for the database, a terminal or a spreadsheet."""

import json
from collections.abc import Sequence

# The characters that change the direction of text.
_BIDI = (*range(0x202A, 0x202F), *range(0x2066, 0x206A))
_CONTROLS = [code for code in (*range(32), *range(127, 160)) if chr(code) not in "\t\n"]
_VISIBLE = {code: f"\\x{code:02x}" for code in _CONTROLS}
_VISIBLE |= {code: f"\\u{code:04x}" for code in _BIDI}


def clean(text: str) -> str:
    """Replace NULs and lone surrogates, which SQLite and UTF-8 cannot hold, with U+FFFD."""
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\0", "\ufffd")


def decode(data: bytes) -> str:
    """Turn a file's bytes into text, with or without a BOM, in UTF-8, UTF-16 or UTF-32."""
    return data.decode(json.detect_encoding(data), "replace")


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey instead of showing."""
    return clean(text).replace("\r\n", "\n").translate(_VISIBLE)


def one_line(text: str, width: int = 200) -> str:
    """Fit `text` on one printable line of at most `width` characters."""
    line = printable(" ".join(text[: width * 8].split()))
    if len(line) <= width:
        return line
    return line[: width - 1] + "…"


def byte_length(text: str) -> int:
    """Count the bytes of `text` in UTF-8."""
    return len(text.encode(errors="replace"))


def cut(text: str, limit: int, marker: str = "\n[cut]") -> str:
    """Cut `text` to `limit` UTF-8 bytes, ending in `marker` if anything was left out."""
    if len(text) * 4 <= limit:
        return text
    data = clean(text[: limit + 1]).encode()
    if len(data) <= limit:
        return text
    return data[: max(0, limit - byte_length(marker))].decode(errors="ignore") + marker


def spreadsheet_safe(text: str) -> str:
    """Keep a spreadsheet from running `text` as a formula."""
    if text.lstrip().startswith(("=", "+", "-", "@")):
        return "'" + text
    return text


def plural(count: int, noun: str) -> str:
    """Write a count with its noun, as in "1 file" or "1,200 files"."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}s"


def rounded(count: float) -> str:
    """Write a count in at most three digits and a unit, as in "1.25M"."""
    value = float(f"{count:.3g}")
    for unit in ("", "k", "M", "B"):
        if value < 1000:
            return f"{value:g}{unit}"
        value /= 1000
    return f"{value:g}T"


def slug(text: str, width: int) -> str:
    """Make a lower-case, hyphenated name of at most `width` characters."""
    words = "".join(c if c.isalnum() else " " for c in text[:200].lower()).split()
    return "-".join(words)[:width].strip("-")


def list_names(names: Sequence[str], most: int = 5) -> str:
    """Name the first few of some files or sessions on one line."""
    listed = ", ".join(one_line(name, 100) for name in names[:most])
    if len(names) > most:
        return f"{listed} and {len(names) - most:,} more"
    return listed


def folded(path: str) -> str:
    """Return a path in the form that all its spellings share, whatever their case."""
    if path.isascii():
        return path.lower()
    import unicodedata  # here for start-up time: most paths are ASCII

    return unicodedata.normalize("NFD", path).casefold()
