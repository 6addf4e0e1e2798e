"""What the hosts' readers of token usage share."""

from reviewstate.core.text.jsontext import Object, as_count
from reviewstate.core.text.strings import clean
from reviewstate.core.usage import Tokens, Usage

# Far above any real count, and low enough that SQLite's sums cannot overflow.
_MOST_TOKENS = 10**12
_SHORTEST_RANDOM_ID = 20
_LONGEST_NAME = 200


def count(counts: Object, name: str) -> int:
    """Return a number of tokens, or 0 if it is missing or damaged."""
    value = as_count(counts.get(name))
    if value is None or value > _MOST_TOKENS:
        return 0
    return value


def unique_id(response_id: str, scope: str) -> str:
    """Add a scope to an id that is too short to be random: some servers count from 1."""
    if len(response_id) >= _SHORTEST_RANDOM_ID:
        return response_id
    return f"{scope}:{response_id}"


def name_of(text: str) -> str:
    """Return an id or a model's name, fit to be stored."""
    return clean(text[:_LONGEST_NAME])


def response(key: str, at: int, model: str, tokens: Tokens, replaces: bool = False) -> Usage | None:
    """Make the record of a response, unless it used nothing."""
    if not tokens.total:
        return None
    return Usage(name_of(key), at, name_of(model) or None, tokens, replaces)
