"""oxlint's SARIF, of which it prints none if it ignores every file."""

from reviewstate.reviewers.formats import sarif
from reviewstate.reviewers.formats.report import Report
from reviewstate.system.run import Result

MERGED = False


def read(result: Result) -> Report:
    """Return what oxlint found, or raise if it failed."""
    if result.code == 0 and not result.stdout.strip():
        return Report([], checked=[])
    return sarif.read(result)
