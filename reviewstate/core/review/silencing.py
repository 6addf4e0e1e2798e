"""Telling a finding that was silenced from one that was fixed."""

import posixpath
import re
from collections.abc import Sequence

from reviewstate.core.files.patch import FileChange
from reviewstate.core.review.findings import Finding
from reviewstate.core.text.strings import one_line

# What may be the settings of some tool.
ANY_SETTINGS = (
    *("*.toml", "*.cfg", "*.ini", "*.y*ml", "*.json", "*.jsonc", "*.config.*", ".*rc", ".*rc.*"),
    *(".*ignore", ".flake8", ".bandit", ".editorconfig", "conftest.py"),
)
_SUPPRESSION = re.compile(
    r"\bnoqa\b|\b(type|pyright|mypy|ruff|ty): *(ignore|disable)|\bnosec\b|\bnosemgrep\b"
    r"|\b(pylint|mypy): *(disable|allow)|# *pyright: *\w+ *= *(false|none)|@(\w+\.)?no_type_check"
    r"|\b(eslint|oxlint)-disable|/\* *eslint +\S+ *:|@ts-(ignore|expect-error|nocheck)"
    r"|\bbiome-ignore|// *nolint|//go:build +ignore|#!?\[(allow|expect)\(|\bshellcheck +disable",
    re.IGNORECASE,
)
_SKIPPED_TEST = re.compile(
    r"\bmark\.(skip|xfail)|\b(pytest|unittest|it|test|describe|t)\.skip|\bx(it|describe)\("
    r"|#\[ignore",
    re.IGNORECASE,
)
_LOOSENING = re.compile(
    r"ignore|exclu|inclu|disable|select|strict|allow|skip|\b(off|false|none|files)\b", re.IGNORECASE
)
# How far above a flagged line a comment, an attribute or a decorator reaches.
_REACH = 2
_WHOLE_FILE = re.compile(r"^\s*(#|//|/\*)")


def how_silenced(
    finding: Finding, changes: Sequence[FileChange], settings: Sequence[FileChange], content: str
) -> str | None:
    """Say what in a change hides a finding that is gone, or None if it seems to be fixed.

    `settings` are the changes to reviewers' settings, and `content` is the finding's file now.
    """
    if not finding.file:  # a check that failed as a whole
        for change in changes:
            for number, line in _added(change):
                if _SKIPPED_TEST.search(line) or _SUPPRESSION.search(line):
                    return _at(change, number, line)
        return _by_settings(finding, settings)
    flagged = finding.code.strip().partition("\n")[0]
    places = [n for n, line in enumerate(content.split("\n"), 1) if flagged in line]
    if not content or not places:
        return None
    suppressions = [
        (min(abs(place - number) for place in places), change, number, line)
        for change in changes
        if change.path == finding.file
        for number, line in _added(change)
        if _SUPPRESSION.search(line)
    ]
    span = finding.code.count("\n") + _REACH
    for distance, change, number, line in sorted(suppressions, key=lambda each: each[0]):
        if distance <= span or _WHOLE_FILE.match(line):
            return _at(change, number, line)
    return _by_settings(finding, settings)


def _by_settings(finding: Finding, settings: Sequence[FileChange]) -> str | None:
    named = [finding.rule, posixpath.basename(finding.file)]
    for change in settings:
        edited = b"\n".join(text for sign, _, text in change.lines() if sign != b" ")
        text = edited.decode(errors="replace")
        if _LOOSENING.search(f"{change.path} {text}") or any(n in text for n in named if n):
            return f"a change to the settings in {change.path}"
    return None


def _added(change: FileChange) -> list[tuple[int, str]]:
    return [(n, text.decode(errors="replace")) for sign, n, text in change.lines() if sign == b"+"]


def _at(change: FileChange, number: int, line: str) -> str:
    return f"a suppression at {change.path}:{number}, `{one_line(line, 120)}`"
