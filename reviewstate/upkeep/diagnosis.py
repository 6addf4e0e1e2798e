"""One result of `doctor`."""

from collections.abc import Callable
from typing import Literal, NamedTuple

Status = Literal["ok", "warning", "fault", "fixed"]


class Diagnosis(NamedTuple):
    """What one check found, and how to put it right."""

    check: str
    status: Status
    detail: str
    remedy: str | None = None
    fix: Callable[[], object] | None = None


def ok(check: str, detail: str) -> Diagnosis:
    """Report that a check passed."""
    return Diagnosis(check, "ok", detail)


def fixable(
    check: str, detail: str, fix: Callable[[], object], status: Status = "fault"
) -> Diagnosis:
    """Report a problem that `doctor --fix` repairs."""
    return Diagnosis(check, status, detail, "Run `reviewstate doctor --fix`.", fix)
