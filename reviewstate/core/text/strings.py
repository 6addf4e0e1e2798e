"""Keeping text as text: on the way in, in a terminal and in a spreadsheet."""

import codecs

# Starts everything we say to a model, so that its echo is never taken for the person's words.
MARK = "[reviewstate]"

_BIDI = (*range(0x202A, 0x202F), *range(0x2066, 0x206A))
_VISIBLE = {
    **{code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160)) if code not in (9, 10)},
    **{code: f"\\u{code:04x}" for code in _BIDI},
}


def clean(text: str) -> str:
    """Replace NULs and lone surrogates, which SQLite and UTF-8 cannot hold, with U+FFFD."""
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\0", "\ufffd")


def encoding_of(head: bytes) -> tuple[str, int]:
    """The encoding that a file's first bytes announce, and the length of the announcement."""
    if head.startswith(codecs.BOM_UTF8):
        return "utf-8", 3
    if head.startswith(codecs.BOM_UTF16_LE):
        return "utf-16-le", 2
    if head.startswith(codecs.BOM_UTF16_BE):
        return "utf-16-be", 2
    if len(head) >= 4 and head[0] and head[2] and not head[1] and not head[3]:
        return "utf-16-le", 0
    return "utf-8", 0


def decode(data: bytes) -> str:
    """Read a file as editors and PowerShell save it."""
    encoding, skip = encoding_of(data[:4])
    if encoding != "utf-8" and not skip and 4 * data.count(0) < len(data):
        encoding = "utf-8"  # too few NULs for UTF-16 without a mark
    return data[skip:].decode(encoding, "replace")


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey instead of showing."""
    return clean(text).replace("\r\n", "\n").translate(_VISIBLE)


def one_line(text: str, width: int = 200) -> str:
    line = printable(" ".join(text[: width * 8].split()))
    return line if len(line) <= width else line[: width - 1] + "…"


def byte_length(text: str) -> int:
    return len(text.encode(errors="replace"))


def cut(text: str, limit: int, marker: str = "\n[cut]") -> str:
    """At most `limit` UTF-8 bytes of `text`, ending in `marker` if anything was left out."""
    if len(text) * 4 <= limit:
        return text
    data = clean(text[: limit + 1]).encode()
    if len(data) <= limit:
        return text
    return data[: max(0, limit - byte_length(marker))].decode(errors="ignore") + marker


def spreadsheet_safe(text: str) -> str:
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def slug(text: str, width: int) -> str:
    words = "".join(c if c.isalnum() else " " for c in text[:200].lower()).split()
    return "-".join(words)[:width].strip("-")
