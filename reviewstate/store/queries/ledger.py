"""Findings, their turns and their dismissals."""

from sqlalchemy import func, select, true, union

from reviewstate.store.queries.shapes import change, get, p, put, remove
from reviewstate.store.tables import finding_turns as turns
from reviewstate.store.tables import findings, ledgers, reviews

_DESCRIPTION = ("rule", "file", "code", "message")
_DISMISSAL = ("fingerprint", "project", "rule", "file", "message", "reason", "dismissed_at")
_counted = (
    select(turns.c.session, turns.c.fingerprint, *(findings.c[name] for name in _DESCRIPTION))
    .add_columns(turns.c.line, turns.c.turns, turns.c.over_budget, turns.c.history)
    .select_from(turns.join(findings))
    .where(findings.c.dismissed_at.is_(None))
    .order_by(turns.c.turns.desc(), findings.c.file, findings.c.rule)
)

LEDGER_GET = get(ledgers, "session", columns=["turn", "updated_at", "expires_at"])
LEDGER_PUT = put(ledgers, ["session", "turn", "updated_at", "expires_at"])
LEDGER_REMOVE = remove(ledgers, "session")

TURNS_GET = get(turns, "session", "fingerprint", columns=["turns", "history"])
TURNS_PUT = put(
    turns, ["session", "fingerprint", "project", "line", "turns", "over_budget", "history"]
)
TURNS_LIST = _counted.where(turns.c.session == p("session"))
TURNS_REMOVE = remove(turns, "session")

FINDING_PUT = put(
    findings, ["fingerprint", "project", *_DESCRIPTION, "seen_at", "severity", "by_verdict"]
)
# Those that still stand come first, so that a repeat is not taken for a dismissed one beside it.
FINDING_IN_FILE = get(
    findings,
    "project",
    "file",
    columns=["fingerprint", *_DESCRIPTION, "severity", "by_verdict", "dismissed_at"],
).order_by(findings.c.dismissed_at.is_not(None), findings.c.seen_at.desc())
FINDING_DISMISSED = get(findings, "fingerprint", "project", columns=["dismissed_at"])
FINDING_PREFIXED = get(findings, columns=_DISMISSAL).where(
    findings.c.fingerprint.between(p("low"), p("high"))
)
FINDING_DISMISS = change(findings, ["fingerprint", "project"], "dismissed_at", "reason")
FINDING_DISMISSALS = (
    get(findings, columns=_DISMISSAL)
    .where(findings.c.dismissed_at.is_not(None))
    .order_by(findings.c.dismissed_at.desc())
)

# A dismissal outlives its session, though not its quotation of a purged one's code.
FINDING_REMOVE = remove(findings, "fingerprint", "project").where(findings.c.dismissed_at.is_(None))
FINDING_BLANK = change(findings, ["fingerprint", "project"]).values(code="", message="")
_logged = func.json_each(reviews.c.findings).table_valued("value")
_met = union(
    select(turns.c.session, turns.c.fingerprint, turns.c.project),
    select(
        reviews.c.session, func.json_extract(_logged.c.value, "$.fingerprint"), reviews.c.project
    )
    .select_from(reviews.join(_logged, true()))
    .where(reviews.c.session.is_not(None), reviews.c.findings != "[]"),
).subquery()
SESSION_LIST_OWN_FINDINGS = (
    select(_met.c.fingerprint, _met.c.project)
    .group_by(_met.c.fingerprint, _met.c.project)
    .having(func.min(_met.c.session == p("session")) == 1)
)
