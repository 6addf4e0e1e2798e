"""Each session's standing with the gate, and the log of decisions."""

from reviewstate.core.review.state import LoggedReview
from reviewstate.store.db.tables import gates, notices, presence, reviews
from reviewstate.store.queries.shapes import add, add_new, get, p, put

_STATE = (
    *("session", "root", "baseline", "tips", "chat_mark", "reflog_mark", "turn_sequence"),
    *("clean_at", "blocks", "errors", "skip", "handed_over", "open_findings"),
    *("self_job", "self_change"),
)

GATE_GET = get(gates, "session", columns=_STATE)
GATE_PUT = put(gates, _STATE)
GATE_NEIGHBOURS = (
    get(gates, "root", columns=["session"])
    .join(presence, presence.c.session == gates.c.session)
    .where(gates.c.session != p("session"))
)

NOTICE_ADD = add_new(notices, ["session", "topic"])

REVIEW_ADD = add(reviews, ["id", *LoggedReview._fields])
REVIEW_LIST = (
    get(reviews, "session", columns=LoggedReview._fields)
    .order_by(reviews.c.position.desc())
    .limit(p("limit"))
)
