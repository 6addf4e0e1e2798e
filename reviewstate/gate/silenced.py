"""Telling the person of findings that went away without being fixed."""

import posixpath
import re
from collections.abc import Sequence
from itertools import takewhile

from reviewstate.findings.finding import Finding, from_log
from reviewstate.model.gate import CLOSING
from reviewstate.reviewers.job import Job
from reviewstate.store.database import Store
from reviewstate.util.strings import one_line
from reviewstate.vcs.patch import FileChange

_RECENT_REVIEWS = 50
_LISTED = 5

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
_TEST = re.compile(
    r"""\b(?:def|func|fn) +(test\w*)|\b(?:it|test)\( *["'`](.+?)["'`]""", re.IGNORECASE
)
# The files that say what a checker reports or which tests run.
_CHECKER_SETTINGS = re.compile(
    r"pyproject\.toml|setup\.cfg|.*\.ini|conftest\.py|package\.json|Cargo\.toml|.*\.config\..*"
    r"|\.?(ruff|bandit|flake8|biome|golangci|clippy|[tj]sconfig|pyrightconfig).*"
    r"|\.?\w+rc(\..*)?|\.\w+ignore"
)
_LOOSENING = re.compile(
    r"ignore|exclu|inclu|disable|select|strict|allow|skip|\b(off|false|none|files)\b"
    r'|addopts|testpaths|typeCheckingMode|"test":|"(?-i:no[A-Z])',
    re.IGNORECASE,
)
# How far above a flagged line a comment, an attribute or a decorator reaches.
_REACH = 2
# A comment on a line of its own reaches further, unless it says that it is for the next line.
_FAR_REACHING = re.compile(r"\s*(#|//|/\*)(?!.*(next-line|@ts-ignore|@ts-expect-error))")
_NAMED_RULES = re.compile(r"noqa: *[A-Z]+\d|type: *ignore\[")


def silenced(store: Store, session: str, job: Job) -> str:
    """Say which of the findings that blocked this change are only suppressed or switched off."""
    lines = []
    for finding in _blocked_earlier(store, session, job.project):
        how = how_silenced(finding, job.changes, job.tree.text(finding.file))
        if how:
            lines.append(one_line(f"{finding.place} {finding.rule}: {how}".strip(), 400))
    if not lines:
        return ""
    listed = [f"- {line}" for line in lines[:_LISTED]]
    if len(lines) > _LISTED:
        listed.append(f"... and {len(lines) - _LISTED:,} more.")
    return "\n".join(["These findings went away without a fix:", *listed])


def _blocked_earlier(store: Store, session: str, project: str) -> list[Finding]:
    with store.read() as tx:
        reviews = tx.gates.reviews(session, _RECENT_REVIEWS)
        since = takewhile(lambda review: review.reason not in CLOSING, reviews)
        logged = {each["fingerprint"]: each for review in since for each in review.findings}
        findings = list(map(from_log, logged.values()))
        return [finding for finding in tx.ledger.open(project, findings) if finding.blocks]


def how_silenced(finding: Finding, changes: Sequence[FileChange], content: str) -> str | None:
    """Say what in a change hides a finding that is gone, or None if it seems to be fixed.

    `content` is the finding's file as it is now.
    """
    if not finding.file:
        return _in_failed_check(finding, changes) or _by_settings(finding, changes)
    flagged = finding.flagged_line
    places = [n for n, line in enumerate(content.split("\n"), 1) if flagged in line]
    if not content or not places:
        return None
    for change in changes:
        if change.path == finding.file:
            return _by_comment(finding, change, places) or _by_settings(finding, changes)
    return _by_settings(finding, changes)


def _by_comment(finding: Finding, change: FileChange, places: list[int]) -> str | None:
    """Find the nearest new suppression that reaches one of the lines at `places`."""
    suppressions = sorted(
        (min(abs(place - number) for place in places), number, line)
        for number, line in _lines(change, b"+")
        if _SUPPRESSION.search(line) and not _is_for_other_rules(line, finding.rule)
    )
    span = finding.code.count("\n") + _REACH
    for distance, number, line in suppressions:
        if distance <= span or _FAR_REACHING.match(line):
            return _at("a suppression", change, number, line)
    return None


def _is_for_other_rules(line: str, rule: str) -> bool:
    named = _NAMED_RULES.findall(line)
    return len(named) == len(_SUPPRESSION.findall(line)) and rule not in line


def _in_failed_check(finding: Finding, changes: Sequence[FileChange]) -> str | None:
    """A check that fails as a whole has no place, so its output says what it was about."""
    added = "\n".join(line for change in changes for _, line in _lines(change, b"+"))
    for change in changes:
        is_named = posixpath.basename(change.path) in finding.message
        for number, line in _lines(change, b"+"):
            if _SKIPPED_TEST.search(line):
                return _at("a skipped test", change, number, line)
            if is_named and _SUPPRESSION.search(line):
                return _at("a suppression", change, number, line)
        for _, line in _lines(change, b"-"):
            for name in map("".join, _TEST.findall(line)):
                if name in finding.message and name not in added:
                    return f"the removal of `{one_line(name, 120)}` from {change.path}"
    return None


def _by_settings(finding: Finding, changes: Sequence[FileChange]) -> str | None:
    named = []
    if finding.file:
        named = [finding.rule, posixpath.basename(finding.file)]
    for change in changes:
        name = posixpath.basename(change.path)
        if not _CHECKER_SETTINGS.fullmatch(name):
            continue
        text = "\n".join(line for sign in (b"-", b"+") for _, line in _lines(change, sign))
        is_ignore_list = name.endswith("ignore") and name not in (".gitignore", ".dockerignore")
        if is_ignore_list or _LOOSENING.search(text) or any(each in text for each in named):
            return f"a change to the settings in {change.path}"
    return None


def _lines(change: FileChange, wanted: bytes) -> list[tuple[int, str]]:
    lines = change.lines()
    return [(n, text.decode(errors="replace")) for sign, n, text in lines if sign == wanted]


def _at(what: str, change: FileChange, number: int, line: str) -> str:
    return f"{what} at {change.path}:{number}, `{one_line(line, 120)}`"
