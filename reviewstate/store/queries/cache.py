"""Review passes and failures."""

from reviewstate.store.db.tables import cache, failed_reviews
from reviewstate.store.queries.shapes import get, p, put, remove

_fresh = cache.c.expires_at.is_(None) | (cache.c.expires_at > p("now"))

CACHE_GET = get(cache, "key").where(_fresh)
CACHE_LIST = get(cache).where(_fresh).order_by(cache.c.created_at.desc()).limit(p("limit"))
CACHE_PUT = put(cache)
CACHE_DROP = remove(cache, "key")

FAILURE_GET = get(failed_reviews, "key", columns=["findings"]).where(
    failed_reviews.c.created_at > p("since")
)
FAILURE_PUT = put(failed_reviews)
FAILURE_DROP = remove(failed_reviews, "key")
