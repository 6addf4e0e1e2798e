"""Pyright's JSON."""

from reviewstate.findings.finding import Finding
from reviewstate.reviewers.formats import Report, explained, failure, finding_at, json_of
from reviewstate.util.jsontext import Object, as_count, as_object, as_objects, as_text
from reviewstate.util.run import Completed

MERGED = False


def read(result: Completed) -> Report:
    """Return what Pyright found. An exit code above 1 is its own failure."""
    document = as_object(json_of(result))
    if result.code > 1 or "generalDiagnostics" not in document:
        raise failure(result, "its output has no diagnostics")
    findings = [_finding(each) for each in as_objects(document["generalDiagnostics"])]
    if as_object(document.get("summary")).get("filesAnalyzed") == 0:
        return Report(findings, checked=[])
    return Report(explained(result, findings))


def _finding(diagnostic: Object) -> Finding:
    place = as_object(diagnostic.get("range"))
    # Its lines count from 0.
    first, last = (as_count(as_object(place.get(end)).get("line")) or 0 for end in ("start", "end"))
    return finding_at(
        as_text(diagnostic.get("file")),
        first + 1,
        as_text(diagnostic.get("rule")) or "pyright",
        as_text(diagnostic.get("message")),
        last_line=last + 1,
        blocks=diagnostic.get("severity") != "information",
    )
