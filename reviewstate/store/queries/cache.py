"""Review passes and failures."""

from sqlalchemy import func

from reviewstate.store.queries.shapes import get, p, put, remove
from reviewstate.store.tables import cache, failed_reviews

_ENTRY = ("key", "data", "created_at", "expires_at")
_fresh = cache.c.expires_at.is_(None) | (cache.c.expires_at > p("now"))

CACHE_GET = get(cache, "key", columns=_ENTRY).where(_fresh)
CACHE_LIST = (
    get(cache, columns=_ENTRY).where(_fresh).order_by(cache.c.created_at.desc()).limit(p("limit"))
)
CACHE_PUT = put(cache, _ENTRY)
CACHE_DROP = remove(cache, "key")

FAILURE_GET = get(failed_reviews, "key", columns=["findings"]).where(
    failed_reviews.c.created_at > p("since")
)
FAILURE_PUT = put(failed_reviews, ["key", "findings", "created_at"])
FAILURE_DROP = remove(failed_reviews, "key")
SCAN_REMOVE_FAILURES = remove(failed_reviews).where(
    func.instr(failed_reviews.c.findings, p("fingerprint")) > 0
)
