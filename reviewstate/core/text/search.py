"""What a person types into search is text, never syntax. This works out how to look for it."""

import re
import unicodedata
from itertools import groupby
from typing import NamedTuple

from reviewstate.core.errors import InputError
from reviewstate.core.text.strings import clean
from reviewstate.core.text.words import is_unspaced, unaccented, uncoloured

_LONGEST = 2000
_SHORTEST_PREFIX = 4
_BEFORE, _AFTER = 60, 110
_SENTENCE_MARKS = "\"'`“”‘’?!,.;:()"  # noqa: RUF001


class _Folding(dict[int, str]):
    """Lower case without accents, one character for one, so that offsets carry over."""

    def __missing__(self, code: int) -> str:
        base = unicodedata.normalize("NFD", chr(code))[0]
        plain = unaccented(base if ord(base) < 0x250 else chr(code))
        self[code] = plain.lower()[0].replace("ς", "\u03c3")
        return self[code]


_FOLDING = _Folding({0x2019: "'"})


def _fold(text: str) -> str:
    return text.lower() if text.isascii() else text.translate(_FOLDING)


def _is_indexed(character: str) -> bool:
    return unicodedata.category(character)[0] in "LN" and not is_unspaced(character)


class Snippet(NamedTuple):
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
        return Query(
            " ".join(term.removeprefix("./").strip(_SENTENCE_MARKS) or term for term in self.terms)
        )

    def match(self, prefixes: bool) -> str:
        """For FTS5; empty if no term has anything that the index holds."""
        text = unaccented(" ".join(self.terms))
        phrases = "".join(" " if is_unspaced(c) else c for c in text).split()
        return " ".join(
            '"' + phrase.replace('"', '""') + '"' + ("*" if prefixes and _may_go_on(phrase) else "")
            for phrase in phrases
            if any(map(_is_indexed, phrase))
        )

    @property
    def unindexed(self) -> str:
        """The longest stretch that the index cannot see, and that case and accents do not vary."""
        runs = (
            "".join(run)
            for term in self.terms
            for indexed, run in groupby(term, _is_indexed)
            if not indexed
        )
        return max((run for run in runs if "'" not in _fold(run)), key=len, default="")

    @property
    def longest(self) -> str:
        return max(self.terms, key=len)

    def snippet(self, text: str) -> Snippet | None:
        """None unless every term is in `text`."""
        text = unicodedata.normalize("NFC", text)
        text = text if any("\x1b" in term for term in self.terms) else uncoloured(text)
        folded = _fold(text)
        if not all(pattern.search(folded) for pattern in self._patterns):
            return None
        patterns = [_as_word(pattern, folded) for pattern in self._patterns]
        starts = [next(pattern.finditer(folded)).start() for pattern in patterns]
        start, end = max(0, min(starts) - _BEFORE), min(starts) + _AFTER + len(self.longest)
        shown = ("…" if start else "") + " ".join(text[start:end].split())
        shown += "…" if end < len(text) else ""
        spans = sorted(m.span() for p in patterns for m in p.finditer(_fold(shown)))
        highlights: list[list[int]] = []
        for first, last in spans:
            if highlights and first <= highlights[-1][1]:
                highlights[-1][1] = max(highlights[-1][1], last)
            else:
                highlights.append([first, last])
        return Snippet(shown, highlights)


def _pattern(term: str, whole_numbers: bool) -> re.Pattern[str]:
    pattern = "[\u0300-\u036f]*+".join(map(re.escape, _fold(term)))
    if whole_numbers and not _may_go_on(term):
        pattern = r"(?<!\d)" * term[0].isdecimal() + pattern + r"(?!\d)" * term[-1].isdecimal()
    return re.compile(pattern)


def _as_word(pattern: re.Pattern[str], text: str) -> re.Pattern[str]:
    """Where the term is also a word of its own, that is the place to show."""
    word = re.compile(rf"(?<![^\W_]){pattern.pattern}(?![^\W_])")
    return word if word.search(text) else pattern


def _may_go_on(term: str) -> bool:
    """`invoice` may be `invoices`, but ticket 12 is not ticket 123."""
    ending = term[-_SHORTEST_PREFIX:]
    is_short_hash = not term.isdigit() and re.fullmatch("[0-9a-f]{7,}", term) is not None
    return is_short_hash or (len(ending) == _SHORTEST_PREFIX and ending.isalpha())
