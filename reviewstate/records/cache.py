"""The `cache` commands: recording that a review passed, and looking that up."""

from typing import Any

from reviewstate.context import Context
from reviewstate.store.repositories.cache import CacheEntry
from reviewstate.util.paging import Page, first, one_more


def put(context: Context, key: str, *, ttl: str | None = None, data: Any = None) -> CacheEntry:
    """Record a pass, by default for as long as `retention.cache` says."""
    if ttl is None:
        config = context.config()
        config.require("retention.cache")
        ttl = config.retention.cache
    with context.open_store() as store, store.transaction() as tx:
        return tx.cache.put(key, ttl=ttl, data=data)


def get(context: Context, key: str) -> CacheEntry | None:
    """Return a pass, unless it is missing or has expired."""
    with context.open_store() as store, store.read() as tx:
        return tx.cache.get(key)


def list_entries(context: Context, limit: int | None) -> Page[CacheEntry]:
    """List the passes that have not expired, newest first."""
    with context.open_store() as store, store.read() as tx:
        return first(tx.cache.list(limit=one_more(limit)), limit)


def drop(context: Context, key: str) -> bool:
    """Forget a review, and return whether it was cached."""
    with context.open_store() as store, store.transaction() as tx:
        return tx.cache.drop(key)
