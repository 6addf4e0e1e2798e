"""What a review came to, and how it is put to the agent and to the person."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from reviewstate.core.review.findings import Finding
from reviewstate.core.review.state import OWING_NOTHING, PASSED, Gate, Review
from reviewstate.core.text.jsontext import Object
from reviewstate.core.text.strings import MARK, byte_length, one_line, plural
from reviewstate.system import clock

_ROOM = 6000
_LOGGED_FINDINGS = 200


class Outcome(NamedTuple):
    """`reason` is one of those that `docs/sql.md` lists for `v_reviews`."""

    reason: str
    reviewer: str | None = None
    findings: tuple[Finding, ...] = ()
    cached: bool = False
    detail: str = ""
    warning: str = ""
    # The project's own config caused this error, so no lenient policy may turn it into a way out.
    binding: bool = False
    # Where the reviewed change is, if not on disk.
    where: str = ""

    @property
    def owes_nothing(self) -> bool:
        return self.reason in OWING_NOTHING

    @property
    def passed(self) -> bool:
        return self.reason in PASSED

    @property
    def failed(self) -> bool:
        return self.reason in ("reviewer-error", "internal-error")

    @property
    def blocking(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.blocks]

    def warning_of(self, more: str) -> "Outcome":
        return self._replace(warning=f"{self.warning} {more}".strip())

    def as_review(self, session: str | None, action: str, started: int) -> Review:
        findings = [finding_json(finding) for finding in self.findings[:_LOGGED_FINDINGS]]
        now = clock.now()
        facts = (self.reason, self.reviewer, self.cached, max(0, now - started))
        return Review(session, now, action, *facts, self.detail or self.warning, findings)


class Judgement(NamedTuple):
    gate: Gate
    outcome: Outcome
    started: int
    # False only when the turn is known to have changed nothing.
    changed: bool = True
    identity: str | None = None
    # The stored snapshot that becomes the baseline if the change is let through for good.
    snapshot: str | None = None
    # The tree still equals the one that was judged.
    steady: bool = True
    # The gate as it was read, to tell whether the person has waived the change meanwhile.
    baseline: str | None = None


def finding_json(finding: Finding) -> Object:
    keys = ("fingerprint", "rule", "file", "line", "severity", "message", "code")
    return {key: getattr(finding, key) for key in keys}


def secrets_note(secrets: Sequence[Finding]) -> str:
    places = "; ".join(one_line(f"{found.message} at {found.place}") for found in secrets[:5])
    more = f"; and {len(secrets) - 5} more" if len(secrets) > 5 else ""
    return f"Possible secrets: {places}{more}."


def list_findings(findings: Sequence[Finding], fingerprints: bool = False) -> str:
    lines, room = [], _ROOM
    for finding in sorted(findings, key=lambda each: not each.blocks):
        label = f"{finding.fingerprint[:12]} " if fingerprints else ""
        weight = "" if finding.blocks else f" ({finding.severity}, optional)"
        what = one_line(f"{finding.place} {finding.rule}{weight}: {finding.message}", 700)
        code = f"\n    {one_line(finding.code, 160)}" if finding.code else ""
        if (room := room - byte_length(f"- {label}{what}{code}\n")) < 0:
            break
        lines.append(f"- {label}{what}{code}")
    if len(lines) < len(findings):
        lines.append(f"... and {len(findings) - len(lines):,} more.")
    return "\n".join(lines)


def to_agent(outcome: Outcome) -> str:
    return f"{_problem(outcome)}\n{outcome.where}".strip()


def _problem(outcome: Outcome) -> str:
    if outcome.failed:
        return (
            f"{MARK} Your change could not be reviewed: {outcome.detail}\n"
            "If your change is the cause, fix that. Otherwise tell the user, and finish again."
        )
    if outcome.reason == "self-review":
        return f"{MARK} {outcome.detail}"
    count = plural(len(outcome.blocking), "blocking finding")
    return (
        f"{MARK} The review of your change ({outcome.reviewer or 'secret scan'}) has {count}:\n"
        f"{list_findings(outcome.findings)}\n"
        "Fix them, then finish again. If one is wrong, say why: it will go to the user."
    )


def to_person(outcome: Outcome, session: str, why: str, waived: bool) -> str:
    standing = "It is waived by policy" if waived else "The change is still unreviewed"
    lines = [f"{MARK} The review gate let the agent stop, because {why}. {standing}."]
    lines += filter(None, (outcome.where, outcome.detail if outcome.failed else ""))
    if outcome.blocking:
        lines.append(list_findings(outcome.blocking, fingerprints=True))
        lines.append("To dismiss a finding: reviewstate ledger dismiss FINGERPRINT --reason TEXT")
    if not waived:
        lines.append(f"To accept the change as it is: {waive_command(session)}")
    return "\n".join(lines)


def waive_command(session: str) -> str:
    return f"reviewstate gate waive --session {shlex.quote(one_line(session))}"
