"""golangci-lint's SARIF, in which all of a package's compile errors are one misplaced result."""

import json
import re

from reviewstate.findings.finding import Finding
from reviewstate.reviewers.formats import Report, failure, sarif
from reviewstate.reviewers.formats.lines import findings_in
from reviewstate.util.run import Completed

MERGED = False

_COMPILER = "typecheck"
_NO_FILES = 5
_MUTED = re.compile(r'(?m)^level=info msg=("\[runner/exclusion_paths\] Skipped .* pattern .*")$')


def read(result: Completed) -> Report:
    """Return what golangci-lint found, with each compile error in its own place."""
    if result.code == _NO_FILES:
        return Report([])
    logged = _MUTED.findall(result.stderr.decode(errors="replace"))
    # Each is quoted, inside a message that is quoted too.
    muted = tuple(json.loads(json.loads(each).partition(" pattern ")[2]) for each in logged)
    result = result._replace(stderr=re.sub(rb"(?m)^level=info .*\n", b"", result.stderr))
    if result.code > 1:
        raise failure(result, "golangci-lint failed")
    findings: list[Finding] = []
    for finding in sarif.read(result).findings:
        if finding.rule == _COMPILER:
            findings += findings_in(finding.message, _COMPILER) or [finding]
        else:
            findings.append(finding)
    halted_by = next((finding for finding in findings if finding.rule == _COMPILER), None)
    return Report(findings, halted_by=halted_by, muted=muted)
