"""Each session's standing with the gate, the log of decisions, and notices."""

from reviewstate.model.gate import LoggedReview
from reviewstate.store.queries.shapes import add, add_new, change, get, p, put
from reviewstate.store.tables import gates, notices, review_memories, reviews

_STATE = (
    "session",
    "blocks",
    "errors",
    "skip",
    "handed_over",
    "open_findings",
    "self_job",
    "self_change",
    "blocking",
    "objections",
)

GATE_GET = get(gates, "session", columns=_STATE)
GATE_PUT = put(gates, _STATE)

MEMORY_GET = get(review_memories, "session", "root", "reviewer", columns=["memory"])
MEMORY_PUT = put(review_memories, ["session", "root", "reviewer", "memory"])

NOTICE_ADD = add_new(notices, ["session", "topic", "text"])
NOTICE_GET = get(notices, "session", "topic", columns=["topic"])
NOTICE_WAITING = get(notices, "session", columns=["topic", "text"]).where(
    notices.c.text.is_not(None)
)
NOTICE_TOLD = change(notices, ["session", "topic"]).values(text=None)

REVIEW_ADD = add(reviews, ["id", *LoggedReview._fields])
REVIEW_LIST = (
    get(reviews, "session", columns=LoggedReview._fields)
    .order_by(reviews.c.position.desc())
    .limit(p("limit"))
)
REVIEW_LAST_WITH_FINDINGS = REVIEW_LIST.where(reviews.c.findings != "[]")
OVERVIEW_WITH_FINDINGS = (
    get(reviews, columns=LoggedReview._fields)
    .where(reviews.c.at >= p("since"), reviews.c.session.is_not(None), reviews.c.findings != "[]")
    .order_by(reviews.c.position)
)
REVIEW_SILENCED = (
    get(reviews, columns=LoggedReview._fields)
    .where(reviews.c.silenced == 1, reviews.c.at >= p("since"), reviews.c.session.is_not(None))
    .order_by(reviews.c.at)
)
