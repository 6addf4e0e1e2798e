"""The start of a list that may go on."""

from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")


class Page(NamedTuple, Generic[T]):
    """At most as many items as were asked for."""

    items: list[T]
    # The limit, if there was more than it allows.
    cut_at: int | None = None


def one_more(limit: int | None) -> int | None:
    """Return how many items to fetch, to learn whether there are more than `limit`."""
    return None if limit is None else limit + 1


def first(items: Sequence[T], limit: int | None) -> Page[T]:
    """Cut `items` at `limit`, if there is one."""
    if limit is None or len(items) <= limit:
        return Page(list(items))
    return Page(list(items[:limit]), cut_at=limit)
