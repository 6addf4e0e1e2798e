"""The tokens that models have used."""

from collections.abc import Iterable
from typing import NamedTuple


class Tokens(NamedTuple):
    """Counts that do not overlap: input is what was not cached, and output includes reasoning."""

    input_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0

    @property
    def total(self) -> int:
        """All four together."""
        return sum(self)


class Usage(NamedTuple):
    """What one response of a model used."""

    # The same in every transcript that repeats the response.
    id: str
    at: int
    model: str | None
    tokens: Tokens
    # Whether these counts correct earlier ones. If not, the highest of each is right.
    replaces: bool = False


def sum_tokens(parts: Iterable[Tokens]) -> Tokens:
    """Add up each kind of token."""
    return Tokens(*map(sum, zip(*parts, strict=True)))
