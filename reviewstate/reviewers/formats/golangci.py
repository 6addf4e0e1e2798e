"""golangci-lint's SARIF, in which all of a package's compile errors are one misplaced result."""

from reviewstate.core.review.findings import Finding
from reviewstate.reviewers.formats import sarif
from reviewstate.reviewers.formats.lines import findings_in
from reviewstate.reviewers.formats.report import (
    Report,
    failure,
)
from reviewstate.system.run import Result

MERGED = False

_COMPILER = "typecheck"


def read(result: Result) -> Report:
    """Return what golangci-lint found, with each compile error in its own place."""
    if result.code > 1:
        raise failure(result, "golangci-lint failed")
    findings: list[Finding] = []
    for finding in sarif.read(result).findings:
        if finding.rule == _COMPILER:
            findings += findings_in(finding.message, _COMPILER) or [finding]
        else:
            findings.append(finding)
    return Report(findings, halted=any(finding.rule == _COMPILER for finding in findings))
