"""Markdown and highlighted code as HTML. The text is hostile: nothing in it runs or loads."""

import functools
import os
import re
from collections.abc import Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape
from pygments import token
from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_by_name, find_lexer_class_for_filename
from pygments.util import ClassNotFound

from reviewstate.secrets.scan import redact
from reviewstate.util.strings import printable

# The kinds of token that have a colour, each with its CSS class. The first that fits counts.
_COLOURS = (
    (token.Comment, "c"),
    (token.String, "s"),
    (token.Number, "n"),
    (token.Keyword.Constant, "n"),
    (token.Keyword, "k"),
    (token.Operator.Word, "k"),
    (token.Name.Function, "f"),
    (token.Name.Class, "f"),
    (token.Name.Decorator, "f"),
    (token.Name.Tag, "f"),
    (token.Generic.Heading, "f"),
    (token.Generic.Subheading, "f"),
    (token.Generic.Inserted, "plus"),
    (token.Generic.Deleted, "minus"),
)
# Some lexers take quadratic time on a long line.
_LONGEST_HIGHLIGHTED_LINE = 600
_LONGEST_HIGHLIGHTED_BLOCK = 8000
_SAFE_LINK = r"(?i)https?://|mailto:"


def harmless(text: str) -> str:
    """Redact a text, and spell out its control characters."""
    return printable(redact(text))


def markdown(text: str) -> Markup:
    """Render Markdown. HTML stays text, an image is only named, and only web links are links."""
    return Markup(_renderer().render(harmless(text)))


def prompt(text: str) -> Markup:
    """Render what a person typed: as it is, unless it plainly is Markdown."""
    if re.search(r"(?m)^(```|#{1,4} )", text):
        return markdown(text)
    return Markup('<p class="text">{}</p>').format(harmless(text))


def highlighted(lines: Sequence[str], path: str) -> list[Markup]:
    """Colour consecutive lines of a file, which must be harmless already."""
    name = os.path.basename(path)
    extension = os.path.splitext(name)[1]
    return _coloured(lines, _lexer_for_file(f"file{extension}" if extension else name))


def _coloured(lines: Sequence[str], lexer: Lexer | None) -> list[Markup]:
    if lexer is None or max(map(len, lines), default=0) > _LONGEST_HIGHLIGHTED_LINE:
        return list(map(escape, lines))
    coloured: list[list[str]] = [[]]
    for _, kind, text in lexer.get_tokens_unprocessed("\n".join(lines) + "\n"):
        colour = _colour_of(kind)
        for position, piece in enumerate(text.split("\n")):
            if position:
                coloured.append([])
            if piece:
                safe = escape(piece)
                coloured[-1].append(f'<i class="{colour}">{safe}</i>' if colour else safe)
    if len(coloured) != len(lines) + 1:  # the lexer has lost or made up a line
        return list(map(escape, lines))
    return [Markup("".join(pieces)) for pieces in coloured[:-1]]


@functools.cache
def _colour_of(kind: Any) -> str:
    return next((colour for parent, colour in _COLOURS if kind in parent), "")


@functools.lru_cache(maxsize=256)
def _lexer_for_file(name: str) -> Lexer | None:
    kind = find_lexer_class_for_filename(name)
    return kind() if kind else None


@functools.lru_cache(maxsize=256)
def _lexer_named(language: str) -> Lexer | None:
    try:
        return find_lexer_class_by_name(language)()
    except ClassNotFound:
        return None


@functools.cache
def _renderer() -> MarkdownIt:
    options = {"html": False, "breaks": True, "highlight": _code_block}
    renderer = MarkdownIt("commonmark", options).enable(["table", "strikethrough"])
    for rule in ("link_open", "link_close"):
        renderer.add_render_rule(rule, _link)
    renderer.add_render_rule("image", _image)
    for rule in ("th_open", "td_open"):
        renderer.add_render_rule(rule, _cell)
    return renderer


def _code_block(code: str, language: str, _attributes: str) -> str:
    lexer = _lexer_named(language) if language and len(code) < _LONGEST_HIGHLIGHTED_BLOCK else None
    return "\n".join(_coloured(code.removesuffix("\n").split("\n"), lexer))


def _link(_: object, tokens: Sequence[Token], index: int, *__: object) -> str:
    """Render a link's tags. One to a local file or to this server only shows where it leads."""
    opening = next(each for each in tokens[index::-1] if each.type == "link_open")
    target = str(opening.attrGet("href"))
    if tokens[index] is not opening:
        return "</a>"
    if re.match(_SAFE_LINK, target):
        return f'<a href="{escape(target)}" rel="noopener noreferrer" target="_blank">'
    return f'<a title="{escape(target)}">'


def _image(_: object, tokens: Sequence[Token], index: int, *__: object) -> str:
    return f'<span class="tag">image: {escape(tokens[index].content)}</span>'


def _cell(_: object, tokens: Sequence[Token], index: int, *__: object) -> str:
    """Align a cell by a class, since the content policy allows no style attribute."""
    cell = tokens[index]
    is_right = "right" in str(cell.attrGet("style"))
    return f'<{cell.tag} class="number">' if is_right else f"<{cell.tag}>"
