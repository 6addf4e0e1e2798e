"""The gate's records."""

from typing import Any, NamedTuple

PASSED = ("passed", "self-reviewed")
OWING_NOTHING = (*PASSED, "unchanged", "not-needed", "skipped")


class Gate(NamedTuple):
    """Where one session stands with the gate."""

    session: str
    root: str
    baseline: str | None = None
    # The commits that branches pointed at when the baseline was taken: not the agent's work.
    tips: tuple[str, ...] = ()
    # The newest transcript row of any session at that time.
    chat_mark: int = 0
    # The length of HEAD's reflog at that time, after which it lists the agent's commits.
    reflog_mark: int | None = None
    # This session's last entry before the present turn.
    turn_sequence: int = 0
    clean_at: int | None = None
    blocks: int = 0
    errors: int = 0
    skip: bool = False
    # The identity of a change that went to the person, and the findings that were open on it.
    handed_over: str | None = None
    open_findings: tuple[str, ...] = ()
    # The verdict that the agent was asked for, and the change it is to cover.
    self_job: str | None = None
    self_change: str | None = None


class Review(NamedTuple):
    session: str | None
    at: int
    action: str
    reason: str
    reviewer: str | None
    cached: bool
    duration_ms: int
    detail: str
    findings: list[dict[str, Any]]
