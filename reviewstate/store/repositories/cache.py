"""The review-pass cache, shared by all sessions."""

import builtins
from collections.abc import Mapping
from typing import Any, NamedTuple

from reviewstate.model.cache_key import cache_key
from reviewstate.model.records import optional_iso
from reviewstate.store import sql
from reviewstate.store.executor import Repository, Row, sql_limit, to_record
from reviewstate.util import clock, jsontext, limits
from reviewstate.util.strings import clean
from reviewstate.util.times import Duration, iso, parse_duration


class CacheEntry(NamedTuple):
    """A review that passed."""

    key: str
    data: Any
    created_at: int
    expires_at: int | None

    def to_json(self) -> jsontext.Object:
        """Return the entry as commands print it."""
        return {
            "key": self.key,
            "data": self.data,
            "created_at": iso(self.created_at),
            "expires_at": optional_iso(self.expires_at),
        }


class Cache(Repository):
    """The results of reviews, by key."""

    def key(self, parts: Mapping[str, Any]) -> str:
        """Return the key for the nine parts, named in camelCase or snake_case."""
        return cache_key(parts)

    def put(self, key: str, *, ttl: Duration = "14d", data: Any = None) -> CacheEntry:
        """Record a pass, replacing any earlier one."""
        limits.check_identifier("a cache key", key)
        now = clock.now()
        length = parse_duration(ttl)
        expires_at = None if length is None else now + length
        entry = CacheEntry(key=clean(key), data=data, created_at=now, expires_at=expires_at)
        row = entry._asdict() | {"data": jsontext.dump_optional(data, "the data")}
        self._db.change(sql.CACHE_PUT, **row)
        return entry

    def get(self, key: str) -> CacheEntry | None:
        """Return the entry, unless it is missing or has expired."""
        row = self._db.row(sql.CACHE_GET, key=key, now=clock.now())
        return _entry(row) if row else None

    def list(self, *, limit: int | None = None) -> builtins.list[CacheEntry]:
        """List the entries that have not expired, newest first."""
        rows = self._db.rows(sql.CACHE_LIST, now=clock.now(), limit=sql_limit(limit))
        return [_entry(row) for row in rows]

    def drop(self, key: str) -> bool:
        """Forget a review, and say whether there was one."""
        passes = self._db.change(sql.CACHE_DROP, key=key)
        failures = self._db.change(sql.FAILURE_DROP, key=key)
        return passes + failures > 0

    # The methods below are internal: they are not part of the documented Python API.

    def details(self, key: str, ttl: Duration) -> Any:
        """Return what a review found, if that was within `ttl`, or None."""
        length = parse_duration(ttl)
        since = 0 if length is None else clock.now() - length
        return jsontext.load_optional(self._db.value(sql.FAILURE_GET, key=key, since=since))

    def put_details(self, key: str, findings: Any) -> None:
        """Record what a review found, whether or not it passed."""
        text = jsontext.dump(findings, "the findings", limits.DIFF)
        self._db.change(sql.FAILURE_PUT, key=key, findings=text, created_at=clock.now())


def _entry(row: Row) -> CacheEntry:
    return to_record(CacheEntry, row, data=jsontext.load_optional(row["data"]))
