"""How many turns each finding has come back, and which findings the person dismissed."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from reviewstate.config import paths
from reviewstate.findings.finding import Finding, locate
from reviewstate.model.records import SHORTEST_PREFIX, optional_iso
from reviewstate.store import sql
from reviewstate.store.executor import Repository, Row, prefix_range, to_record
from reviewstate.store.repositories.sessions import Sessions
from reviewstate.util import clock, limits
from reviewstate.util.errors import InputError
from reviewstate.util.strings import clean
from reviewstate.util.times import SECOND, Duration, parse_duration, parse_seconds

_KEPT_HISTORY = 100


class CountedFinding(NamedTuple):
    """A finding, and the turns of one session that it was present in."""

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
    """A finding of a project, and why the person dismissed it if they did."""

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
    """Findings, counted by session and dismissed by project."""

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
        from reviewstate.findings.readers import read_findings  # here for start-up time

        if root is None:
            root, start = self.workspace(session)
        else:
            root = str(root)
            start = None
        located = locate(read_findings(findings), root, start)
        return self.count_turn(session, paths.project_of(root), located, escalate_after, idle)

    def show(self, session: str, *, idle: Duration = "30m") -> list[CountedFinding]:
        """List the session's findings, most turns first."""
        session = Sessions(self._db).show(session).id
        if not self._turn(session, idle):
            return []
        rows = self._db.rows(sql.TURNS_LIST, session=session)
        return [_counted(row) for row in rows]

    def clear(self, session: str) -> int:
        """Restart the session's ledger, and return how many findings it held."""
        session = Sessions(self._db).show(session).id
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
        if undo:
            found = found._replace(reason=None, dismissed_at=None)
        else:
            found = found._replace(reason=reason, dismissed_at=clock.now())
        self._db.change(sql.FINDING_DISMISS, **found._asdict())
        return found

    def dismissals(self) -> list[Dismissal]:
        """List every project's dismissed findings, newest first."""
        return [to_record(Dismissal, row) for row in self._db.rows(sql.FINDING_DISMISSALS)]

    # The methods below are internal: they are not part of the documented Python API.

    def has_time_left(self, session_id: str) -> bool:
        """Tell whether the idle time that the ledger was last recorded with is still running."""
        row = self._db.row(sql.LEDGER_GET, session=session_id)
        return row is not None and (row["expires_at"] or 0) > clock.now()

    def workspace(self, session: str) -> tuple[str, str]:
        """Return the workspace of a session's findings, and where relative paths start."""
        here = paths.require_cwd()
        known = Sessions(self._db).match(session)
        root = paths.workspace_root(here)
        if known and known.cwd and not paths.is_checkout(root):
            root = paths.workspace_root(known.cwd)
        if paths.is_inside(here, root):
            return root, here
        return root, root

    def count_turn(
        self, session: str, project: str, findings: Sequence[Finding], budget: int, idle: Duration
    ) -> list[CountedFinding]:
        """Count one turn of located findings, and return those that are not dismissed."""
        if budget < 1:
            raise InputError("escalate_after must be 1 or more")
        session = Sessions(self._db).for_writing(session)
        turn = self._turn(session, idle) + 1
        if turn == 1:
            self.clear(session)
        now = clock.now()
        expires_at = now + round(parse_seconds(idle) * SECOND)
        self._db.change(
            sql.LEDGER_PUT, session=session, turn=turn, updated_at=now, expires_at=expires_at
        )
        distinct: dict[str, Finding] = {}
        for finding in findings:
            distinct.setdefault(finding.fingerprint, finding)
        self.remember(project, distinct.values())
        return [
            self._count(finding, session=session, project=project, turn=turn, budget=budget)
            for finding in self.open(project, distinct.values())
        ]

    def remember(self, project: str, findings: Iterable[Finding]) -> None:
        """Make findings known to the project, so that they can be dismissed."""
        for finding in findings:
            self._db.change(
                sql.FINDING_PUT, **finding._asdict(), project=project, seen_at=clock.now()
            )

    def from_verdicts(self, project: str, files: Iterable[str]) -> list[Finding]:
        """List what verdicts have found in these files, the dismissed findings of each last."""
        return [_finding(row) for row in self._in_files(project, files) if row["by_verdict"]]

    def dismissed_in(self, project: str, files: Iterable[str]) -> list[Finding]:
        """List the dismissed findings in these files."""
        rows = self._in_files(project, files)
        return [_finding(row) for row in rows if row["dismissed_at"] and row["rule"] != "secret"]

    def _in_files(self, project: str, files: Iterable[str]) -> list[Row]:
        rows = []
        for file in files:
            rows += self._db.rows(sql.FINDING_IN_FILE, project=project, file=file)
        return rows

    def open(self, project: str, findings: Iterable[Finding]) -> list[Finding]:
        """Return the findings that the project has not dismissed."""
        return [f for f in findings if not self.is_dismissed(project, f.fingerprint)]

    def is_dismissed(self, project: str, fingerprint: str) -> bool:
        """Say whether the person dismissed this finding in this project."""
        at = self._db.value(sql.FINDING_DISMISSED, fingerprint=fingerprint, project=project)
        return at is not None

    def _turn(self, session_id: str, idle: Duration) -> int:
        """The number of the last turn, or 0 if the ledger has lapsed."""
        length = parse_duration(idle)
        row = self._db.row(sql.LEDGER_GET, session=session_id)
        if row is None:
            return 0
        if length is not None and clock.now() - row["updated_at"] >= length:
            return 0
        return int(row["turn"])

    def _count(
        self, finding: Finding, *, session: str, project: str, turn: int, budget: int
    ) -> CountedFinding:
        turns = 1
        history = [turn]
        earlier = self._db.row(sql.TURNS_GET, session=session, fingerprint=finding.fingerprint)
        if earlier:
            turns += earlier["turns"]
            history = [*json.loads(earlier["history"]), turn][-_KEPT_HISTORY:]
        counted = CountedFinding(
            session=session,
            fingerprint=finding.fingerprint,
            rule=clean(finding.rule),
            file=clean(finding.file),
            code=clean(finding.code),
            message=clean(finding.message),
            line=finding.line,
            turns=turns,
            over_budget=turns >= budget,
            history=history,
        )
        row = counted._asdict() | {"project": project, "history": json.dumps(history)}
        self._db.change(sql.TURNS_PUT, **row)
        return counted

    def _find(self, prefix: str, project: str) -> Dismissal:
        """Find the one finding whose fingerprint starts with `prefix`, preferably in `project`."""
        if len(prefix) < SHORTEST_PREFIX:
            raise InputError(f"give at least {SHORTEST_PREFIX} characters of the fingerprint")
        known = [
            to_record(Dismissal, row)
            for row in self._db.rows(sql.FINDING_PREFIXED, **prefix_range(prefix))
        ]
        in_project = [found for found in known if found.project == clean(project)]
        matches = in_project or known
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


def _counted(row: Row) -> CountedFinding:
    return to_record(
        CountedFinding,
        row,
        over_budget=bool(row["over_budget"]),
        history=json.loads(row["history"]),
    )


def _finding(row: Row) -> Finding:
    return Finding(
        rule=row["rule"],
        file=row["file"],
        code=row["code"],
        message=row["message"],
        severity=row["severity"] or "important",
        fingerprint=row["fingerprint"],
    )
