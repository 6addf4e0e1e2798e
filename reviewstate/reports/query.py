"""What a person types into search is text, never syntax. This works out how to look for it."""

import re
import unicodedata
from itertools import groupby
from typing import NamedTuple

from reviewstate.store.words import is_unspaced, unaccented, uncoloured
from reviewstate.util.errors import InputError
from reviewstate.util.strings import clean

_LONGEST = 2000
_SHORTEST_PREFIX = 4
_BEFORE, _AFTER = 60, 110
_SENTENCE_MARKS = "\"'`“”‘’?!,.;:()"  # noqa: RUF001


class _Folding(dict[int, str]):
    """Lower case without accents, one character for one, so that offsets carry over."""

    def __missing__(self, code: int) -> str:
        base = unicodedata.normalize("NFD", chr(code))[0]
        if ord(base) >= 0x250:  # beyond Latin, a mark can make another letter
            base = chr(code)
        self[code] = unaccented(base).lower()[0].replace("ς", "\u03c3")
        return self[code]


_FOLDING = _Folding({0x2019: "'"})


def _fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    return text.translate(_FOLDING)


def _is_indexed(character: str) -> bool:
    return unicodedata.category(character)[0] in "LN" and not is_unspaced(character)


class Snippet(NamedTuple):
    """A piece of a record, with the start and the end of each match in it."""

    text: str
    highlights: list[list[int]]


class Query:
    """Every term must be there, with its punctuation, in any order."""

    def __init__(self, text: str, whole_numbers: bool = True) -> None:
        if not text.strip() or len(text) > _LONGEST:
            raise InputError(f"search for 1 to {_LONGEST:,} characters of text")
        self.terms = list(dict.fromkeys(unicodedata.normalize("NFC", clean(text)).split()))
        self._patterns = [_pattern(term, whole_numbers) for term in self.terms]

    def without_sentence_marks(self) -> "Query":
        """Make the query without the quotes and punctuation around its terms."""
        terms = [term.removeprefix("./").strip(_SENTENCE_MARKS) or term for term in self.terms]
        return Query(" ".join(terms))

    def match(self, prefixes: bool) -> str:
        """Write the FTS5 expression, which is empty if the index holds nothing of any term."""
        text = unaccented(" ".join(self.terms))
        phrases = []
        for phrase in "".join(" " if is_unspaced(c) else c for c in text).split():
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
        runs = (
            "".join(run)
            for term in self.terms
            for indexed, run in groupby(term, _is_indexed)
            if not indexed
        )
        return max((run for run in runs if "'" not in _fold(run)), key=len, default="")

    @property
    def longest(self) -> str:
        """Return the longest term."""
        return max(self.terms, key=len)

    def snippet(self, text: str) -> Snippet | None:
        """Cut out the first match with its surroundings, if every term is in `text`."""
        text = unicodedata.normalize("NFC", text)
        if not any("\x1b" in term for term in self.terms):
            text = uncoloured(text)
        folded = _fold(text)
        if not all(pattern.search(folded) for pattern in self._patterns):
            return None
        patterns = [_as_word(pattern, folded) for pattern in self._patterns]
        first = min(next(pattern.finditer(folded)).start() for pattern in patterns)
        start = max(0, first - _BEFORE)
        end = first + _AFTER + len(self.longest)
        shown = " ".join(text[start:end].split())
        if start:
            shown = "…" + shown
        if end < len(text):
            shown += "…"
        return Snippet(shown, _highlights(patterns, _fold(shown)))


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


def _pattern(term: str, whole_numbers: bool) -> re.Pattern[str]:
    pattern = "[\u0300-\u036f]*+".join(map(re.escape, _fold(term)))
    if whole_numbers and not _may_be_prefix(term):
        if term[0].isdecimal():
            pattern = r"(?<!\d)" + pattern
        if term[-1].isdecimal():
            pattern += r"(?!\d)"
    return re.compile(pattern)


def _as_word(pattern: re.Pattern[str], text: str) -> re.Pattern[str]:
    """Where the term is also a word of its own, that is the place to show."""
    word = re.compile(rf"(?<![^\W_]){pattern.pattern}(?![^\W_])")
    if word.search(text):
        return word
    return pattern


def _may_be_prefix(term: str) -> bool:
    """`invoice` may be `invoices`, but ticket 12 is not ticket 123."""
    if term.isdigit():
        return False
    if re.fullmatch("[0-9a-f]{7,}", term):  # a short hash
        return True
    return len(term) >= _SHORTEST_PREFIX and term[-_SHORTEST_PREFIX:].isalpha()
