"""oxlint's SARIF, of which it prints none if it ignores every file."""

from reviewstate.reviewers.formats import Report, sarif
from reviewstate.util.run import Completed

MERGED = False


def read(result: Completed) -> Report:
    """Return what oxlint found, or raise if it failed."""
    if result.code == 0 and not result.stdout.strip():
        return Report([], checked=[])
    return sarif.read(result)
