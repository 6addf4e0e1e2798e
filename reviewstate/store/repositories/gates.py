"""Each session's standing with the gate, and the log of the gate's decisions."""

import json
import os
from typing import Any

from reviewstate.model.gate import (
    Action,
    GateState,
    HandOver,
    LoggedReview,
    Reason,
    SelfReview,
    SuiteReport,
    Weakening,
)
from reviewstate.store import sql
from reviewstate.store.executor import Repository, new_id, sql_limit
from reviewstate.util import jsontext, limits


class Gates(Repository):
    """The gate's own tables."""

    def get(self, session_id: str) -> GateState | None:
        """Return a session's state, if it has met the gate."""
        row = self._db.row(sql.GATE_GET, session=session_id)
        if row is None:
            return None
        return _state(row)

    def save(self, state: GateState) -> None:
        """Store a session's state."""
        self._db.change(sql.GATE_PUT, **_row(state))

    def memory(self, session_id: str, root: str, reviewer: str) -> Any:
        """Return what a reviewer remembers of a session's change in a workspace, or None."""
        owner = {"session": session_id, "root": os.fsencode(root), "reviewer": reviewer}
        return jsontext.load_optional(self._db.value(sql.MEMORY_GET, **owner))

    def save_memory(self, session_id: str, root: str, reviewer: str, memory: Any) -> None:
        """Store what a reviewer remembers."""
        owner = {"session": session_id, "root": os.fsencode(root), "reviewer": reviewer}
        self._db.change(sql.MEMORY_PUT, **owner, memory=json.dumps(memory))

    def last_with_findings(self, session_id: str) -> LoggedReview | None:
        """Return a session's latest decision that had findings."""
        row = self._db.row(sql.REVIEW_LAST_WITH_FINDINGS, session=session_id, limit=1)
        return _review(row) if row else None

    def with_findings_since(self, at: int) -> list[LoggedReview]:
        """List every session's decisions that had findings, from a time on, oldest first."""
        return [_review(row) for row in self._db.rows(sql.OVERVIEW_WITH_FINDINGS, since=at)]

    def silenced_since(self, at: int) -> list[LoggedReview]:
        """List every session's decisions about a weakened check, from a time on, oldest first."""
        return [_review(row) for row in self._db.rows(sql.REVIEW_SILENCED, since=at)]

    def log(self, review: LoggedReview) -> None:
        """Add a decision to the log."""
        row = review._asdict() | {
            "id": new_id(),
            "findings": jsontext.dump(review.findings, "the findings", limits.DIFF),
            "unchecked_by": json.dumps(review.unchecked_by),
            "tests": json.dumps([each._asdict() for each in review.tests]),
            "weakened": json.dumps([each._asdict() for each in review.weakened]),
        }
        self._db.change(sql.REVIEW_ADD, **row)

    def reviews(self, session_id: str, limit: int | None = None) -> list[LoggedReview]:
        """List a session's decisions, newest first."""
        rows = self._db.rows(sql.REVIEW_LIST, session=session_id, limit=sql_limit(limit))
        return [_review(row) for row in rows]


def _state(row: Any) -> GateState:
    hand_over = self_review = None
    if row["handed_over"]:
        hand_over = HandOver(row["handed_over"], tuple(row["open_findings"].split()))
    if row["self_job"]:
        self_review = SelfReview(row["self_job"], row["self_change"])
    return GateState(
        session=row["session"],
        blocks=row["blocks"],
        errors=row["errors"],
        skip=bool(row["skip"]),
        hand_over=hand_over,
        self_review=self_review,
        blocking=row["blocking"],
        objections=tuple(json.loads(row["objections"] or "{}").items()),
    )


def _row(state: GateState) -> dict[str, Any]:
    handed_over, open_findings = state.hand_over or (None, ())
    self_job, self_change = state.self_review or (None, None)
    return {
        "session": state.session,
        "blocks": state.blocks,
        "errors": state.errors,
        "skip": state.skip,
        "handed_over": handed_over,
        "open_findings": " ".join(open_findings),
        "self_job": self_job,
        "self_change": self_change,
        "blocking": state.blocking,
        "objections": json.dumps(dict(state.objections)),
    }


def _review(row: Any) -> LoggedReview:
    return LoggedReview(
        session=row["session"],
        at=row["at"],
        action=Action(row["action"]),
        reason=Reason(row["reason"]),
        reviewer=row["reviewer"],
        cached=bool(row["cached"]),
        duration_ms=row["duration_ms"],
        detail=row["detail"],
        findings=tuple(json.loads(row["findings"])),
        project=row["project"],
        sent_bytes=row["sent_bytes"],
        saved_bytes=row["saved_bytes"],
        unchecked_by=tuple(json.loads(row["unchecked_by"] or "[]")),
        unchecked_files=row["unchecked_files"],
        silenced=bool(row["silenced"]),
        tests=tuple(SuiteReport(**each) for each in json.loads(row["tests"] or "[]")),
        weakened=tuple(Weakening(**each) for each in json.loads(row["weakened"] or "[]")),
    )
