"""Each session's standing with the gate, and the log of the gate's decisions."""

import json
import os

from reviewstate.core import limits
from reviewstate.core.review.state import Gate, Review
from reviewstate.core.text import jsontext
from reviewstate.store.db import sql
from reviewstate.store.db.executor import sql_limit
from reviewstate.store.repositories.base import Repository, new_id, to_record
from reviewstate.store.repositories.snapshots import Snapshots


class Gates(Repository):
    def get(self, session_id: str) -> Gate | None:
        row = self._db.row(sql.GATE_GET, session=session_id)
        if row is None:
            return None
        stored = dict(row)
        stored["root"] = os.fsdecode(stored["root"])
        for key in ("tips", "open_findings"):
            stored[key] = tuple(stored[key].split())
        return Gate(**stored)

    def save(self, gate: Gate) -> None:
        before = self.get(gate.session)
        lists = {"tips": " ".join(gate.tips), "open_findings": " ".join(gate.open_findings)}
        self._db.change(sql.GATE_PUT, **gate._asdict() | lists | {"root": os.fsencode(gate.root)})
        old = before.baseline if before else None
        if gate.baseline != old:
            Snapshots(self._db).release(old, gate.baseline)

    def neighbours(self, session_id: str, root: str) -> list[str]:
        """The other sessions last seen running in this checkout."""
        rows = self._db.rows(sql.GATE_NEIGHBOURS, session=session_id, root=os.fsencode(root))
        return [row["session"] for row in rows]

    def log(self, review: Review) -> None:
        findings = jsontext.dump(review.findings, "the findings", limits.DIFF)
        self._db.change(sql.REVIEW_ADD, **review._asdict() | {"id": new_id(), "findings": findings})

    def reviews(self, session_id: str, limit: int | None = None) -> list[Review]:
        """Newest first."""
        rows = self._db.rows(sql.REVIEW_LIST, session=session_id, limit=sql_limit(limit))
        return [
            to_record(Review, row, cached=bool(row["cached"]), findings=json.loads(row["findings"]))
            for row in rows
        ]
