"""Ranking what people and agents said by how well it fits a question. Any word may match."""

import itertools
from collections.abc import Iterator

from reviewstate.reports.search.hit import Hit, hit_in, without_secrets
from reviewstate.reports.search.query import Query, is_identifier
from reviewstate.store.repositories.search import Scope, Scored
from reviewstate.store.transaction import Transaction

# How many entries are scored. If the words are in more, an entry needs one of the rarer words.
_MOST_SCORED = 2000
_MOST_WORDS = 24
# What a session's best entry, its second best and so on count towards its rank.
_WEIGHTS = (1, 0.3, 0.15, 0.1)
_STOP_WORDS = """
a about after all also an and any are as at be been but by can could did didn't do does doesn't
don't for from get got had has have how i if in into is isn't it it's its me my no not of on or our
should so some than that the their them then there these they this to up us was wasn't we were what
when where which while who why will with would you your
"""


class Question:
    """A search's terms: the identifiers, which an entry must have, and the words, which it may."""

    def __init__(self, query: Query) -> None:
        terms = query.without_punctuation().terms
        self.identifiers = list(filter(is_identifier, terms))
        words = [term for term in terms if term not in self.identifiers]
        stop_words = _STOP_WORDS.split()
        telling = [word for word in words if word.lower() not in stop_words]
        self.words = (telling if telling or self.identifiers else words)[:_MOST_WORDS]

    @property
    def essentials(self) -> Query:
        """The query of the terms that carry meaning."""
        return Query(" ".join([*self.identifiers, *self.words]))

    @property
    def required(self) -> Query | None:
        """The query of the identifiers, if there are any."""
        return Query(" ".join(self.identifiers)) if self.identifiers else None


def best_said(
    tx: Transaction, question: Question, scope: Scope, per_session: int, redacted: bool
) -> Iterator[Hit]:
    """Yield the prompts and answers that fit, session by session, the best session first."""
    match = _match(tx, question)
    if not match:
        return
    by_session: dict[str, list[Scored]] = {}
    for entry in tx.search.said(match, scope, _MOST_SCORED):
        by_session.setdefault(entry.session, []).append(entry)
    for entries in sorted(by_session.values(), key=_rank, reverse=True):
        hits = (_hit(tx, question, match, entry, redacted) for entry in entries)
        yield from itertools.islice(filter(None, hits), per_session)


def _rank(entries: list[Scored]) -> float:
    return sum(weight * entry.score for weight, entry in zip(_WEIGHTS, entries, strict=False))


def _match(tx: Transaction, question: Question) -> str:
    """Write the FTS5 expression, which is empty if the index cannot tell."""
    phrases = list(filter(None, (Query(word).match(prefixes=False) for word in question.words)))
    any_word = " OR ".join(phrases)
    if question.required:
        needed = question.required.match(prefixes=True)
        if not needed or not any_word:
            return needed
        # Naming the identifiers again makes the words optional, and still scores them.
        return f"({needed}) AND (({needed}) OR {any_word})"
    if len(phrases) < 2:
        return any_word
    counts = {phrase: tx.search.count_said(phrase, _MOST_SCORED + 1) for phrase in phrases}
    rare = sorted(phrases, key=counts.__getitem__)
    while sum(map(counts.__getitem__, rare)) > _MOST_SCORED:
        rare.pop()
    common = [phrase for phrase in phrases if phrase not in rare]
    if not common:
        return any_word
    narrowed = " OR ".join([*rare, f"({' '.join(common)})"] if len(common) > 1 else rare)
    if not narrowed or not tx.search.count_said(narrowed, 1):
        return any_word
    return f"({narrowed}) AND ({any_word})"


def _hit(
    tx: Transaction, question: Question, match: str, entry: Scored, redacted: bool
) -> Hit | None:
    """Make an entry's hit, unless it lacks an identifier as that was typed."""
    row, words = tx.search.with_matched_words(match, entry.id)
    if redacted:
        row = without_secrets(row)
    for text in (row.text, f"{row.text} {row.words or ''}"):
        if question.required and not question.required.snippet(text):
            continue
        shown = list(dict.fromkeys(word.lower() for word in words if word in text))[:_MOST_WORDS]
        terms = " ".join([*question.identifiers, *shown])
        if terms.strip() and (snippet := Query(terms[:2000]).snippet(text, densest=True)):
            return hit_in(tx, row, snippet)
    return None
