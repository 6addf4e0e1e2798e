"""`usage`: totals of the tokens that models have used, with an estimate of their cost."""

import contextlib
import functools
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Any, NamedTuple

from reviewstate.context import Context
from reviewstate.model.transcripts import Tokens, sum_tokens
from reviewstate.reports.filters import projects_named
from reviewstate.store.repositories.usage import ModelResponse
from reviewstate.store.transaction import Transaction
from reviewstate.util import clock, limits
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
    "host": lambda response: response.host,
    "branch": lambda response: response.branch,
}


def total_usage(
    context: Context,
    by: str = "day",
    since: str | None = None,
    until: str | None = None,
    project: str | None = None,
) -> UsageTable:
    """Total the tokens by day in order of time, or by any other grouping, the largest first.

    A subagent counts in the session that started it. A day without a response has no row.
    """
    if by not in GROUPINGS:
        raise InputError(f"cannot total by {by!r}: choose from {', '.join(GROUPINGS)}")
    start = 0 if since is None else parse_moment(since, clock.now())
    end = limits.INTEGER if until is None else parse_moment(until, clock.now(), day_end=True)
    with context.open_store() as store:
        projects = projects_named(store, project)
        with store.read() as tx:
            responses = tx.usage.since(start, end)
            if projects:
                responses = (each for each in responses if each.project in projects)
            totals = grouped(responses, GROUPINGS[by])
            names = _session_names(tx, totals) if by == "session" else {}
    if by != "day":
        totals.sort(key=lambda total: total.tokens.total, reverse=True)
    return UsageTable(by, totals, names)


def grouped(
    responses: Iterable[ModelResponse], key_of: Callable[[ModelResponse], str | None]
) -> list[Total]:
    """Total responses by any key, in the order of the keys."""
    groups = defaultdict(list)
    for response in responses:
        groups[key_of(response) or UNKNOWN].append(response)
    return [combined(map(_priced, groups[key]), key) for key in sorted(groups)]


def by_each_grouping(responses: Iterable[ModelResponse]) -> dict[str, list[Total]]:
    """Total responses in every way at once, which prices each of them only once."""
    alike = defaultdict(list)
    for response in responses:
        keys = tuple(key_of(response) or UNKNOWN for key_of in GROUPINGS.values())
        alike[keys].append(_priced(response))
    subtotals = {keys: combined(parts) for keys, parts in alike.items()}
    totals = {}
    for position, by in enumerate(GROUPINGS):
        groups = defaultdict(list)
        for keys, subtotal in subtotals.items():
            groups[keys[position]].append(subtotal)
        totals[by] = [combined(groups[key], key) for key in sorted(groups)]
    return totals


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


def estimate(model: str | None, at: int, tokens: Tokens, kept_an_hour: int = 0) -> float | None:
    """Return the cost of one response in US dollars, or None if its model has no known price.

    `kept_an_hour` is the part of its cache writes that has the one-hour price.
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
    write_rate = _rate(prices.cache_write_mtok, prompt, default=input_rate)
    cost += (tokens.cache_write_tokens - kept_an_hour) * write_rate
    # Only Anthropic reports these, and it charges twice the input rate, also through a gateway.
    hour_price = getattr(prices, "cache_write_1h_mtok", None)
    cost += kept_an_hour * _rate(hour_price, prompt, default=2 * input_rate)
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
    cost = estimate(response.model, response.at, response.tokens, response.cache_write_1h_tokens)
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
    # A gateway puts the maker before the model, as in `anthropic/claude-sonnet-4.5`.
    spellings = [(name, provider), (name.rpartition("/")[2], provider)]
    if "/" in name:
        spellings.append((name.removeprefix("openrouter/"), "openrouter"))
    for model, provider_id in spellings:
        with contextlib.suppress(LookupError):
            usage = genai_prices.Usage()
            return genai_prices.calc_price(usage, model, provider_id=provider_id).model
    return None
