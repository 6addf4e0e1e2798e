"""One result of `doctor`."""

from collections.abc import Callable
from typing import NamedTuple


class Diagnosis(NamedTuple):
    check: str
    # ok, warning, fault or fixed.
    status: str
    detail: str
    remedy: str | None = None
    fix: Callable[[], object] | None = None


def ok(check: str, detail: str) -> Diagnosis:
    return Diagnosis(check, "ok", detail)


def fixable(check: str, detail: str, fix: Callable[[], object], status: str = "fault") -> Diagnosis:
    return Diagnosis(check, status, detail, "Run `reviewstate doctor --fix`.", fix)
