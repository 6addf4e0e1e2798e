"""The state of everything, on one screen."""

import os

from reviewstate.core import times
from reviewstate.core.config.merged import Config
from reviewstate.core.records import as_json
from reviewstate.core.review.state import Reason
from reviewstate.core.text.jsontext import Object
from reviewstate.mail.presence import who
from reviewstate.store.db.database import Store
from reviewstate.store.db.transaction import Transaction
from reviewstate.system import clock, failures, paths

_FINDING = ("session", "name", "fingerprint", "rule", "file", "message")
_RECENT_REVIEWS = 50


def status(store: Store, config: Config) -> Object:
    running = who(store)
    idle = times.parse_duration(config.retention.ledger)
    with store.read() as tx:
        unread = tx.overview.unread()
        run, saved = tx.overview.reviews()
        pruned_at = tx.overview.pruned_at()
        blocked = tx.overview.blocked()
        rows = list[tuple[object, ...]](
            tx.overview.over_budget(0 if idle is None else clock.now() - idle)
        )
        rows += [row for session_id, name in blocked for row in _handed_over(tx, session_id, name)]
    findings = {(row[0], row[2]): dict(zip(_FINDING, row, strict=True)) for row in rows}
    size = sum(os.path.getsize(p) for p in (store.path, store.path + "-wal") if os.path.exists(p))
    return {
        "running": as_json(running),
        "unread": [{"address": to, "name": name, "count": count} for to, name, count in unread],
        "blocked": [{"session": session_id, "name": name} for session_id, name in blocked],
        "findings": list(findings.values()),
        "reviews": {"run": run, "cached": saved, "reviewers": config.review.reviewers},
        "database": {"path": store.path, "size": size},
        "last_prune": pruned_at and times.iso(pruned_at),
        "hook_failures": len(failures.since(store.path, clock.now() - times.DAY)),
    }


def _handed_over(tx: Transaction, session_id: str, name: str | None) -> list[tuple[object, ...]]:
    """These still need the person after their ledger has lapsed."""
    gate = tx.gates.get(session_id)
    reviews = tx.gates.reviews(session_id, _RECENT_REVIEWS)
    last = next((review for review in reviews if review.reason == Reason.HANDED_OVER), None)
    if gate is None or gate.hand_over is None or last is None:
        return []
    project = paths.project_of(gate.root)
    return [
        (session_id, name, *(finding.get(key) for key in _FINDING[2:]))
        for finding in last.findings
        if finding.get("fingerprint") in gate.hand_over.findings
        if not tx.ledger.is_dismissed(project, finding["fingerprint"])
    ]
