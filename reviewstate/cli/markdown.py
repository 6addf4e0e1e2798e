"""Stored text in Markdown. It stays Markdown, but HTML and images, which load things, stay text."""

import re

from markdown_it import MarkdownIt

_ACTIVE = ("<", "![")
_CODE_SPAN = r"(?<!`)(`{1,9}+)(?!`).{1,2000}?(?<!`)\1(?!`)"


def quoted(text: str) -> str:
    """In a quotation, a stray code fence or heading ends with its own entry."""
    lines = [f"> {line}".rstrip() for line in text.split("\n")]
    body = "\n".join(lines)
    if not _count_active(body):
        return body
    # Viewers differ on tables, whose bars can part a code span.
    plain, with_tables = MarkdownIt("commonmark"), MarkdownIt("commonmark").enable("table")
    blocks = (t.map for t in plain.parse(body) if t.map and t.type in ("fence", "code_block"))
    code = {number for block in blocks for number in range(*block)}
    for escape in (_escape_prose, _escape):
        spared = "\n".join(line if n in code else escape(line) for n, line in enumerate(lines))
        if all(_count_in_code(p, spared) == _count_active(spared) for p in (plain, with_tables)):
            return spared
    return _escape(body)


def _escape_prose(line: str) -> str:
    return re.sub(rf"{_CODE_SPAN}|<|!\[", lambda m: m[0] if m[1] else _escape(m[0]), line)


def _escape(text: str) -> str:
    return text.replace("<", "&lt;").replace("![", "!\\[")


def _count_active(text: str) -> int:
    return sum(map(text.count, _ACTIVE))


def _count_in_code(parser: MarkdownIt, text: str) -> int:
    tokens = [inner for token in parser.parse(text) for inner in token.children or [token]]
    code = ("fence", "code_block", "code_inline")
    return sum(_count_active(token.content) for token in tokens if token.type in code)
