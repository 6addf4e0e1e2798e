"""What a response would cost at its provider's list prices."""

import functools
from datetime import UTC, datetime
from decimal import Decimal
from typing import TYPE_CHECKING

from reviewstate.core.usage import Tokens

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice, TieredPrices

# Prices change on a date, and a few for part of each day; never within half an hour.
_PERIOD_SECONDS = 1800
_MILLION = 1_000_000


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
