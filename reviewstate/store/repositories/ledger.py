"""How many turns each finding has come back, and which findings the person dismissed."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from reviewstate.core import limits
from reviewstate.core.errors import InputError
from reviewstate.core.records import SHORTEST_PREFIX, optional_iso
from reviewstate.core.review.findings import Finding, read_findings
from reviewstate.core.text.strings import clean
from reviewstate.core.times import Duration, parse_duration
from reviewstate.store.db import sql
from reviewstate.store.db.executor import prefix_range
from reviewstate.store.db.transaction import Repository
from reviewstate.system import clock, paths
from reviewstate.system.fingerprints import locate

_KEPT_HISTORY = 100


class CountedFinding(NamedTuple):
    session: str
    fingerprint: str
    rule: str
    file: str
    code: str
    message: str
    line: int | None
    turns: int
    over_budget: bool
    history: list[int]

    def to_json(self) -> dict[str, Any]:
        """Return the finding as commands print it."""
        return {
            "session": self.session,
            "fingerprint": self.fingerprint,
            "rule": self.rule,
            "file": self.file,
            "code": self.code,
            "message": self.message,
            "line": self.line,
            "turns": self.turns,
            "over_budget": self.over_budget,
            "history": self.history,
        }


class Dismissal(NamedTuple):
    fingerprint: str
    project: str
    rule: str
    file: str
    message: str
    reason: str | None
    dismissed_at: int | None

    def to_json(self) -> dict[str, Any]:
        """Return the dismissal as commands print it."""
        return {
            "fingerprint": self.fingerprint,
            "project": self.project,
            "rule": self.rule,
            "file": self.file,
            "message": self.message,
            "reason": self.reason,
            "dismissed_at": optional_iso(self.dismissed_at),
        }


class Ledger(Repository):
    def record(
        self,
        session: str,
        findings: Any,
        *,
        escalate_after: int = 3,
        idle: Duration = "30m",
        root: str | None = None,
    ) -> list[CountedFinding]:
        """Count one turn, and return its findings. An unknown session is created.

        `findings` is a list of dicts, or parsed SARIF or DiffGate JSON. `root` is the workspace.
        """
        root, start = self.workspace(session) if root is None else (str(root), None)
        located = locate(read_findings(findings), root, start)
        return self.count_turn(session, paths.project_of(root), located, escalate_after, idle)

    def show(self, session: str, *, idle: Duration = "30m") -> list[CountedFinding]:
        """The session's findings, most turns first."""
        session = self._tx.sessions.show(session).id
        if not self._turn(session, idle):
            return []
        rows = self._db.rows(sql.TURNS_LIST, session=session)
        return [
            CountedFinding._make([*row[:-2], bool(row[-2]), json.loads(row[-1])]) for row in rows
        ]

    def clear(self, session: str) -> int:
        """Restart the session's ledger, and return how many findings it held."""
        session = self._tx.sessions.show(session).id
        self._db.change(sql.LEDGER_REMOVE, session=session)
        return self._db.change(sql.TURNS_REMOVE, session=session)

    def dismiss(
        self, fingerprint: str, reason: str = "", *, undo: bool = False, project: str | None = None
    ) -> Dismissal:
        """Take a finding out of every count and verdict in its project, or put it back.

        `project` is a directory of the project to prefer, if several have this finding.
        """
        limits.check_text("the reason", reason, limits.VALUE)
        if not undo and not reason.strip():
            raise InputError("a dismissal needs a reason: add --reason TEXT")
        found = self._find(fingerprint.lower(), paths.project_of(project or paths.cwd() or "/"))
        found = found._replace(reason=None, dismissed_at=None)
        if not undo:
            found = found._replace(reason=reason, dismissed_at=clock.now())
        self._db.change(sql.FINDING_DISMISS, **found._asdict())
        return found

    def dismissals(self) -> list[Dismissal]:
        """Every project's dismissed findings, newest first."""
        return [Dismissal(*row) for row in self._db.rows(sql.FINDING_DISMISSALS)]

    # The rest serves reviewstate itself.

    def workspace(self, session: str) -> tuple[str, str]:
        """The workspace that a session's findings belong to, and where relative paths start."""
        here = paths.require_cwd()
        known = self._tx.sessions.match(session, creating=True)
        root = paths.workspace_root(here)
        if known and known.cwd and not paths.is_checkout(root):
            root = paths.workspace_root(known.cwd)
        return root, here if paths.is_inside(here, root) else root

    def count_turn(
        self, session: str, project: str, findings: Sequence[Finding], budget: int, idle: Duration
    ) -> list[CountedFinding]:
        if budget < 1:
            raise InputError("escalate_after must be 1 or more")
        parse_duration(idle)
        session = self._tx.sessions.for_writing(session)
        turn = self._turn(session, idle) + 1
        if turn == 1:
            self.clear(session)
        self._db.change(sql.LEDGER_PUT, session=session, turn=turn, updated_at=clock.now())
        distinct = {finding.fingerprint: finding for finding in reversed(findings)}
        ordered = [distinct[key] for key in dict.fromkeys(f.fingerprint for f in findings)]
        self.remember(project, ordered)
        return [self._count(session, project, f, turn, budget) for f in self.open(project, ordered)]

    def remember(self, project: str, findings: Iterable[Finding]) -> None:
        """Make findings known to the project, so that they can be dismissed."""
        for finding in findings:
            self._db.change(
                sql.FINDING_PUT, **finding._asdict(), project=project, seen_at=clock.now()
            )

    def open(self, project: str, findings: Iterable[Finding]) -> list[Finding]:
        return [f for f in findings if not self.is_dismissed(project, f.fingerprint)]

    def is_dismissed(self, project: str, fingerprint: str) -> bool:
        at = self._db.value(sql.FINDING_DISMISSED, fingerprint=fingerprint, project=project)
        return at is not None

    def _turn(self, session_id: str, idle: Duration) -> int:
        """The number of the last turn, or 0 if the ledger has lapsed."""
        turn, updated_at = self._db.row(sql.LEDGER_GET, session=session_id) or (0, 0)
        length = parse_duration(idle)
        return 0 if length is not None and clock.now() - updated_at >= length else int(turn)

    def _count(
        self, session: str, project: str, finding: Finding, turn: int, budget: int
    ) -> CountedFinding:
        row = self._db.row(sql.TURNS_GET, session=session, fingerprint=finding.fingerprint)
        turns, history = (row[0] + 1, json.loads(row[1])) if row else (1, [])
        texts = map(clean, (finding.rule, finding.file, finding.code, finding.message))
        history = [*history, turn][-_KEPT_HISTORY:]
        tally = CountedFinding._make(
            [session, finding.fingerprint, *texts, finding.line, turns, turns >= budget, history]
        )
        stored = tally._asdict() | {"project": project, "history": json.dumps(history)}
        self._db.change(sql.TURNS_PUT, **stored)
        return tally

    def _find(self, prefix: str, project: str) -> Dismissal:
        if len(prefix) < SHORTEST_PREFIX:
            raise InputError(f"give at least {SHORTEST_PREFIX} characters of the fingerprint")
        known = [
            Dismissal(*row) for row in self._db.rows(sql.FINDING_PREFIXED, **prefix_range(prefix))
        ]
        matches = [found for found in known if found.project == clean(project)] or known
        if not matches:
            raise InputError(
                f"no finding has the fingerprint {prefix}: see `reviewstate ledger show`"
            )
        if len(matches) > 1:
            places = ", ".join(f"{m.fingerprint[:16]} in {m.project}" for m in matches[:5])
            raise InputError(
                f"{prefix} could be {places}: run this inside the project, or give more of it"
            )
        return matches[0]
