"""Totals of the tokens that models have used, with an estimate of their cost."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from reviewstate.core.errors import InputError
from reviewstate.core.usage import Tokens, sum_tokens
from reviewstate.history import prices
from reviewstate.store.db.transaction import Transaction
from reviewstate.store.repositories.usage import Response

UNKNOWN = "unknown"


class Total(NamedTuple):
    """What the responses of one day, session, project or model used."""

    key: str
    tokens: Tokens
    # Of the responses that have a price; None if none has.
    cost_usd: float | None
    # The models that the cost leaves out.
    unpriced: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        """Return the row that `usage --json` prints."""
        return {"key": self.key, **self.tokens._asdict(), "cost_usd": self.cost_usd}


def _local_day(response: Response) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(response.at // 1000))


GROUPINGS: dict[str, Callable[[Response], str | None]] = {
    "day": _local_day,
    "session": lambda response: response.session,
    "project": lambda response: response.project,
    "model": lambda response: response.model,
}


def totals(tx: Transaction, by: str = "day", since: int = 0) -> list[Total]:
    """Total the responses from `since` on: days in their order, anything else the largest first.

    A subagent counts in the session that started it. A day without a response has no row.
    """
    if by not in GROUPINGS:
        raise InputError(f"cannot total by {by!r}: choose from {', '.join(GROUPINGS)}")
    found = grouped(tx.usage.since(since), GROUPINGS[by])
    if by != "day":
        found.sort(key=lambda total: total.tokens.total, reverse=True)
    return found


def grouped(responses: Iterable[Response], key_of: Callable[[Response], str | None]) -> list[Total]:
    """Total responses by any key, in the order of the keys."""
    groups = defaultdict(list)
    for response in responses:
        groups[key_of(response) or UNKNOWN].append(response)
    return [_total(key, groups[key]) for key in sorted(groups)]


def combined(parts: Iterable[Total], key: str = "total") -> Total:
    """Add totals up."""
    tokens = []
    costs = []
    unpriced: set[str] = set()
    for part in parts:
        tokens.append(part.tokens)
        unpriced.update(part.unpriced)
        if part.cost_usd is not None:
            costs.append(part.cost_usd)
    cost = round(sum(costs), 6) if costs else None
    return Total(key, sum_tokens(tokens), cost, tuple(sorted(unpriced)))


def _total(key: str, responses: list[Response]) -> Total:
    return combined(map(_priced, responses), key)


def _priced(response: Response) -> Total:
    cost = prices.estimate(response.model, response.at, response.tokens)
    if cost is None:
        return Total("", response.tokens, None, unpriced=(response.model or UNKNOWN,))
    return Total("", response.tokens, cost)
