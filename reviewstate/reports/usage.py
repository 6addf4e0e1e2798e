"""`usage`: totals of the tokens that models have used, with an estimate of their cost."""

import functools
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Any, NamedTuple

from reviewstate.context import Context
from reviewstate.model.transcripts import Tokens, sum_tokens
from reviewstate.store.repositories.usage import ModelResponse
from reviewstate.store.transaction import Transaction
from reviewstate.util import clock
from reviewstate.util.errors import InputError
from reviewstate.util.times import parse_moment

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice, TieredPrices

UNKNOWN = "unknown"

# Prices change on a date, and a few for part of each day; never within half an hour.
_PERIOD_SECONDS = 1800
_MILLION = 1_000_000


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


class UsageTable(NamedTuple):
    """Totals, and what a person calls the sessions among their keys."""

    by: str
    totals: list[Total]
    names: dict[str, str]


def _local_day(response: ModelResponse) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(response.at // 1000))


# For each choice of `--by`, the key that a response is totalled under.
GROUPINGS: dict[str, Callable[[ModelResponse], str | None]] = {
    "day": _local_day,
    "session": lambda response: response.session,
    "project": lambda response: response.project,
    "model": lambda response: response.model,
}


def total_usage(context: Context, by: str = "day", since: str | None = None) -> UsageTable:
    """Total the tokens by day in order of time, or by session, project or model, largest first.

    A subagent counts in the session that started it. A day without a response has no row.
    """
    start = 0 if since is None else parse_moment(since, clock.now())
    with context.open_store() as store, store.read() as tx:
        if by not in GROUPINGS:
            raise InputError(f"cannot total by {by!r}: choose from {', '.join(GROUPINGS)}")
        totals = grouped(tx.usage.since(start), GROUPINGS[by])
        if by != "day":
            totals.sort(key=lambda total: total.tokens.total, reverse=True)
        names = _session_names(tx, totals) if by == "session" else {}
    return UsageTable(by, totals, names)


def grouped(
    responses: Iterable[ModelResponse], key_of: Callable[[ModelResponse], str | None]
) -> list[Total]:
    """Total responses by any key, in the order of the keys."""
    groups = defaultdict(list)
    for response in responses:
        groups[key_of(response) or UNKNOWN].append(response)
    return [combined(map(_priced, groups[key]), key) for key in sorted(groups)]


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


def estimate(model: str | None, at: int, tokens: Tokens) -> float | None:
    """Return the cost of one response in US dollars, or None if its model has no known price.

    A long prompt raises the rates of its whole response, so a sum of responses cannot be priced.
    """
    if not model:
        return None
    prices = _prices(model, at // 1000 // _PERIOD_SECONDS)
    if prices is None:
        return None
    # The library's `calc_price` gives the same, but takes seconds over a long history.
    prompt = tokens.input_tokens + tokens.cache_read_tokens + tokens.cache_write_tokens
    input_rate = _rate(prices.input_mtok, prompt, default=0)
    cost = tokens.input_tokens * input_rate
    cost += tokens.cache_read_tokens * _rate(prices.cache_read_mtok, prompt, default=input_rate)
    cost += tokens.cache_write_tokens * _rate(prices.cache_write_mtok, prompt, default=input_rate)
    cost += tokens.output_tokens * _rate(prices.output_mtok, prompt, default=0)
    return cost / _MILLION


def _session_names(tx: Transaction, totals: list[Total]) -> dict[str, str]:
    names = {}
    for total in totals:
        session = tx.sessions.find(total.key)
        if session is not None:
            names[total.key] = session.title or session.name or ""
    return names


def _priced(response: ModelResponse) -> Total:
    cost = estimate(response.model, response.at, response.tokens)
    if cost is None:
        return Total("", response.tokens, None, unpriced=(response.model or UNKNOWN,))
    return Total("", response.tokens, cost)


def _rate(price: "Decimal | TieredPrices | None", prompt: int, default: float) -> float:
    """Return the dollars for a million tokens, in the tier that the prompt's size reaches."""
    if price is None:
        return default
    if isinstance(price, Decimal):
        return float(price)
    for tier in reversed(price.tiers):
        if prompt > tier.start:
            return float(tier.price)
    return float(price.base)


@functools.lru_cache(maxsize=1024)
def _prices(model: str, period: int) -> "ModelPrice | None":
    known = _find_model(model)
    if known is None:
        return None
    return known.get_prices(datetime.fromtimestamp(period * _PERIOD_SECONDS, UTC))


@functools.cache
def _find_model(name: str) -> "ModelInfo | None":
    # It takes longer to import than most commands take to run.
    import genai_prices

    # The library tells the provider by a model's name, but not by its name on Bedrock.
    provider = "aws" if "anthropic." in name else None
    try:
        return genai_prices.calc_price(genai_prices.Usage(), name, provider_id=provider).model
    except LookupError:
        return None
