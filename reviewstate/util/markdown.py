"""Putting stored text into a Markdown document.

Its own Markdown keeps working, but HTML and images are escaped, because they load things.
"""

import re

from markdown_it import MarkdownIt

_ACTIVE = ("<", "![")
_CODE_SPAN = r"(?<!`)(`{1,9}+)(?!`).{1,2000}?(?<!`)\1(?!`)"
_INLINE = (
    r"(?P<code>(?<!`)`[^`]+`(?!`))"
    # A forge would make a link of these, or notify someone.
    r"|(?P<reference>(?<!`)(?:@[\w/-]+|#\d+|(?:https?://|www\.)[^\s`]+))"
    r"|[\\`*_\[\]<>|~&$#@]"
)


def fenced(text: str) -> str:
    """Return a code block whose fence is longer than any in the text."""
    longest = max((len(run) for run in re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{fence}text\n{text}\n{fence}"


def inline(text: str) -> str:
    """Return one line of text that shows as it is: it formats, links and notifies nothing."""

    def neutralise(found: re.Match[str]) -> str:
        if found["code"]:
            return found[0]
        if found["reference"]:
            return f"`{found[0]}`"
        return f"\\{found[0]}"

    return re.sub(_INLINE, neutralise, " ".join(text.split()))


def code(text: str) -> str:
    """Return one line of text as a code span."""
    return "`" + " ".join(text.replace("`", "'").split()) + "`"


def quoted(text: str) -> str:
    """Return a quotation, in which a stray code fence or heading ends with its own entry.

    As little is escaped as is safe: all but code, else all but code blocks, else everything.
    """
    lines = [f"> {line}".rstrip() for line in text.split("\n")]
    body = "\n".join(lines)
    if not _count_active(body):
        return body
    plain = MarkdownIt("commonmark")
    # Viewers differ on tables, whose bars can part a code span.
    parsers = (plain, MarkdownIt("commonmark").enable("table"))
    code_lines = _lines_in_code_blocks(plain, body)
    for escape in (_escape_prose, _escape):
        attempt = "\n".join(
            line if number in code_lines else escape(line) for number, line in enumerate(lines)
        )
        active = _count_active(attempt)
        if all(_count_in_code(parser, attempt) == active for parser in parsers):
            return attempt
    return _escape(body)


def _lines_in_code_blocks(parser: MarkdownIt, text: str) -> set[int]:
    numbers: set[int] = set()
    for token in parser.parse(text):
        if token.map and token.type in ("fence", "code_block"):
            numbers.update(range(*token.map))
    return numbers


def _escape_prose(line: str) -> str:
    def escape_unless_code(found: re.Match[str]) -> str:
        if found[1]:
            return found[0]
        return _escape(found[0])

    return re.sub(rf"{_CODE_SPAN}|<|!\[", escape_unless_code, line)


def _escape(text: str) -> str:
    return text.replace("<", "&lt;").replace("![", "!\\[")


def _count_active(text: str) -> int:
    """Count the places where HTML or an image could start."""
    return sum(map(text.count, _ACTIVE))


def _count_in_code(parser: MarkdownIt, text: str) -> int:
    tokens = []
    for token in parser.parse(text):
        tokens += token.children or [token]
    kinds = ("fence", "code_block", "code_inline")
    return sum(_count_active(token.content) for token in tokens if token.type in kinds)
