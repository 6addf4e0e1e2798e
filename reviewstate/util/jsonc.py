"""JSON with comments, as some hosts allow in their settings."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

_STRING = r'"(?:\\.|[^"\\])*"'
_COMMENT = r"//[^\r\n]*|/\*.*?\*/"
_TOKEN = (
    rf"(?s)(?P<before>(?:\s|{_COMMENT})*+)"
    rf"(?P<text>{_STRING}|[\w.+-]+|.|\Z)"
    r"(?P<after>[ \t]*//[^\r\n]*)?"
)


class _Token(NamedTuple):
    # White space and comments.
    before: str
    text: str
    # A comment that ends its line.
    after: str
    depth: int


def without_comments(text: str) -> str:
    """Blank the comments out, so that a parser's errors still name the right place."""

    def blank(found: re.Match[str]) -> str:
        return found[1] or re.sub(r"[^\n]", " ", found[0])

    return re.sub(rf"(?s)({_STRING})|{_COMMENT}", blank, text)


def without_trailing_commas(text: str) -> str:
    """Blank out each comma that ends an object or a list, in text that has no comments."""
    return re.sub(rf"({_STRING})|,(?=\s*[]}}])", lambda found: found[1] or " ", text)


def with_comments_of(old: str, new: str) -> str:
    """Return the JSON in `new`, with every comment of `old`, and its layout where they agree."""
    text = ""
    line_end = ""
    for token in _merged(_tokens(old), _tokens(new)):
        # What is added to a line goes before the comment that ends it.
        if "\n" in token.before or not token.text:
            text += line_end
            line_end = ""
        text += token.before + token.text
        line_end += token.after
    return text


def _tokens(text: str) -> list[_Token]:
    """Split up a document. The last token has no text, and holds what follows the JSON."""
    tokens = []
    depth = 0
    for found in re.finditer(_TOKEN, text):
        if found["text"] in ("}", "]"):
            depth -= 1
        tokens.append(_Token(found["before"], found["text"], found["after"] or "", depth))
        if found["text"] in ("{", "["):
            depth += 1
        if not found["text"]:
            break
    return tokens


def _merged(old: list[_Token], new: list[_Token]) -> list[_Token]:
    """Return the new tokens, using the old ones, with their comments, wherever they agree."""
    old_keys = [(token.text, token.depth) for token in old]
    new_keys = [(token.text, token.depth) for token in new]
    matcher = SequenceMatcher(None, old_keys, new_keys, autojunk=False)
    merged: list[_Token] = []
    # The comments of removed tokens, which go before the next token that stays.
    orphans = ""
    for change, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if change != "equal":
            gone = old[old_start:old_end]
            # A comment after a removed comma is about its line, and stays on that line.
            if merged and gone and gone[0].text == ",":
                merged[-1] = merged[-1]._replace(after=merged[-1].after + gone[0].after)
                gone[0] = gone[0]._replace(after="")
            orphans += "".join(map(_comments, gone))
            merged += new[new_start:new_end]
            continue
        first, *rest = old[old_start:old_end]
        before = orphans + first.before
        if orphans and not first.before.startswith(("\n", "\r\n")):
            before = f"{orphans}\n{first.before}"
        merged += [first._replace(before=before), *rest]
        orphans = ""
    return merged


def _comments(token: _Token) -> str:
    """Return the comments of a removed token, each on a line of its own."""
    comments = re.findall(f"(?s){_COMMENT}", f"{token.before}\n{token.after}")
    return "".join(f"\n{'  ' * token.depth}{comment}" for comment in comments)
