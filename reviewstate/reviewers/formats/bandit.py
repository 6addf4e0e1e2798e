"""Bandit's own JSON, which needs none of its extras."""

from reviewstate.findings.sarif import TOOL_ERROR
from reviewstate.reviewers.formats import Report, explained, finding_at, json_of
from reviewstate.util.jsontext import as_object, as_objects, as_text
from reviewstate.util.run import Completed

MERGED = False


def read(result: Completed) -> Report:
    """Return what Bandit found. A file that it cannot parse is a finding too."""
    document = as_object(json_of(result))
    findings = [
        finding_at(as_text(error.get("filename")), None, TOOL_ERROR, as_text(error.get("reason")))
        for error in as_objects(document.get("errors"))
    ]
    findings += [
        finding_at(
            as_text(issue.get("filename")),
            issue.get("line_number"),
            as_text(issue.get("test_id")),
            as_text(issue.get("issue_text")),
            blocks=issue.get("issue_severity") != "LOW",
        )
        for issue in as_objects(document.get("results"))
    ]
    checked = [name for name in as_object(document.get("metrics")) if name != "_totals"]
    return Report(explained(result, findings), checked)
