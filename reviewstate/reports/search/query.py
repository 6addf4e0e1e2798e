"""Turning the text of a search into an index query, and finding its matches in a record.

What a person types is always text, and never query syntax.
"""

import functools
import re
import unicodedata
from itertools import groupby, islice
from typing import NamedTuple

from reviewstate.store.words import is_unspaced, unaccented, uncoloured
from reviewstate.util.errors import InputError
from reviewstate.util.strings import clean

_LONGEST_QUERY = 2000
_SHORTEST_PREFIX = 4
# The characters that a snippet shows around the first match.
_CONTEXT_BEFORE = 60
_CONTEXT_AFTER = 110
_MATCHES_WEIGHED = 10
_MARK = "[\u0300-\u036f]"
_PUNCTUATION = "\"'`“”‘’?!,.;:()"  # noqa: RUF001


class Snippet(NamedTuple):
    """A piece of a record, with the start and the end of each match in it."""

    text: str
    highlights: list[list[int]]


class Query:
    """The terms of a search. A record matches if it has each, with its punctuation."""

    def __init__(self, text: str, whole_numbers: bool = True) -> None:
        if not text.strip() or len(text) > _LONGEST_QUERY:
            raise InputError(f"search for 1 to {_LONGEST_QUERY:,} characters of text")
        words = unicodedata.normalize("NFC", clean(text)).split()
        self.terms = list(dict.fromkeys(words))
        self._whole_numbers = whole_numbers

    def without_punctuation(self) -> "Query":
        """Make the query without the quotes and punctuation around its terms."""
        terms = [term.removeprefix("./").strip(_PUNCTUATION) or term for term in self.terms]
        return Query(" ".join(terms))

    def match(self, prefixes: bool) -> str:
        """Write the FTS5 expression, which is empty if the index holds nothing of any term."""
        text = unaccented(" ".join(self.terms))
        # The index has no words for scripts that are written without spaces.
        indexable = "".join(" " if is_unspaced(character) else character for character in text)
        phrases = []
        for phrase in indexable.split():
            if not any(map(_is_indexed, phrase)):
                continue
            quoted = '"' + phrase.replace('"', '""') + '"'
            if prefixes and _may_be_prefix(phrase):
                quoted += "*"
            phrases.append(quoted)
        return " ".join(phrases)

    @property
    def unindexed(self) -> str:
        """Find the longest stretch that the index cannot see, and that has one spelling."""
        runs = []
        for term in self.terms:
            for is_indexed, characters in groupby(term, _is_indexed):
                run = "".join(characters)
                # An apostrophe has two spellings, straight and curly.
                if not is_indexed and "'" not in _fold(run):
                    runs.append(run)
        return max(runs, key=len, default="")

    @property
    def longest(self) -> str:
        """Return the longest term."""
        return max(self.terms, key=len)

    def snippet(self, text: str, densest: bool = False) -> Snippet | None:
        """Cut out the first match with its surroundings, if every term is in `text`.

        With `densest`, it is the match that has the most other terms after it.
        """
        text = unicodedata.normalize("NFC", text)
        if not any("\x1b" in term for term in self.terms):
            text = uncoloured(text)
        folded = _fold(text)
        has_marks = not folded.isascii() and re.search(_MARK, folded) is not None
        patterns = [_pattern(term, self._whole_numbers, has_marks) for term in self.terms]
        if not all(pattern.search(folded) for pattern in patterns):
            return None
        patterns = [_as_word(pattern, folded) for pattern in patterns]
        first = min(next(pattern.finditer(folded)).start() for pattern in patterns)
        if densest:
            first = _densest(patterns, folded)
        start = max(0, first - _CONTEXT_BEFORE)
        end = first + _CONTEXT_AFTER + len(self.longest)
        if densest and start:  # at the start of a word, if there is one before the match
            start = max(start, text.find(" ", start, first))
        shown = " ".join(text[start:end].split())
        if start:
            shown = "…" + shown
        if end < len(text):
            shown += "…"
        return Snippet(shown, _highlights(patterns, _fold(shown)))


class _Folding(dict[int, str]):
    """A table for `str.translate` that lowers the case and drops accents, filled on demand.

    It maps one character to one, so an offset in the result is also one in the original.
    """

    def __missing__(self, code: int) -> str:
        base = unicodedata.normalize("NFD", chr(code))[0]
        if ord(base) >= 0x250:  # beyond Latin, an accent can make a different letter
            base = chr(code)
        self[code] = unaccented(base).lower()[0].replace("ς", "\u03c3")
        return self[code]


# A curly apostrophe matches a straight one.
_FOLDING = _Folding({0x2019: "'"})


def _fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    return text.translate(_FOLDING)


def _is_indexed(character: str) -> bool:
    return unicodedata.category(character)[0] in "LN" and not is_unspaced(character)


def _densest(patterns: list[re.Pattern[str]], text: str) -> int:
    """Find the start of the match after which a snippet would show the most different terms."""
    places = sorted(
        (match.start(), number)
        for number, pattern in enumerate(patterns)
        for match in islice(pattern.finditer(text), _MATCHES_WEIGHED)
    )

    def terms_shown(start: int) -> int:
        return len({number for place, number in places if 0 <= place - start <= _CONTEXT_AFTER})

    return max((place for place, _ in places), key=terms_shown)


def is_identifier(term: str) -> bool:
    """Tell whether a term is a name, a path or a number, which only its own spelling may match.

    So is text in a script without spaces, whose words the index cannot tell apart.
    """
    if not re.fullmatch(r"[^\W\d_]+(['\u2019-][^\W\d_]+)*", term):
        return True
    return any(map(is_unspaced, term)) or term[1:] != term[1:].lower()


def _highlights(patterns: list[re.Pattern[str]], text: str) -> list[list[int]]:
    """List the spans of all matches, joining those that touch."""
    spans = sorted(match.span() for pattern in patterns for match in pattern.finditer(text))
    joined: list[list[int]] = []
    for start, end in spans:
        if joined and start <= joined[-1][1]:
            joined[-1][1] = max(joined[-1][1], end)
        else:
            joined.append([start, end])
    return joined


@functools.lru_cache(maxsize=256)
def _pattern(term: str, whole_numbers: bool, past_marks: bool) -> re.Pattern[str]:
    """Compile the pattern that finds a term in folded text, which may have combining accents."""
    between = f"{_MARK}*+" if past_marks else ""
    pattern = between.join(map(re.escape, _fold(term)))
    if whole_numbers and not _may_be_prefix(term):
        if term[0].isdecimal():
            pattern = r"(?<!\d)" + pattern
        if term[-1].isdecimal():
            pattern += r"(?!\d)"
    return re.compile(pattern)


def _as_word(pattern: re.Pattern[str], text: str) -> re.Pattern[str]:
    """Narrow a pattern to whole words, if the text has the term as a word of its own."""
    word = re.compile(rf"(?<![^\W_]){pattern.pattern}(?![^\W_])")
    if word.search(text):
        return word
    return pattern


def _may_be_prefix(term: str) -> bool:
    """Tell whether a term should also match the words that start with it.

    `invoice` should find `invoices`, but ticket 12 is not ticket 123.
    """
    if term.isdigit():
        return False
    if re.fullmatch("[0-9a-f]{7,}", term):  # a short hash
        return True
    return len(term) >= _SHORTEST_PREFIX and term[-_SHORTEST_PREFIX:].isalpha()
