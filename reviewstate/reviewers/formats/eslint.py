"""ESLint's own JSON, which needs no formatter package."""

from reviewstate.core.review.findings import Finding
from reviewstate.core.review.sarif import TOOL_ERROR
from reviewstate.core.text.jsontext import Object, as_objects, as_text
from reviewstate.reviewers.formats.report import Report, explained, finding_at, json_of
from reviewstate.system.run import Result

MERGED = False


def read(result: Result) -> Report:
    """Return what ESLint found, and in which files it looked."""
    findings: list[Finding] = []
    checked = []
    for entry in as_objects(json_of(result)):
        file = as_text(entry.get("filePath"))
        messages = as_objects(entry.get("messages"))
        if not any(map(_says_ignored, messages)):
            checked.append(file)
            findings += [_finding(file, message) for message in messages]
    return Report(explained(result, findings), checked)


def _says_ignored(message: Object) -> bool:
    text = as_text(message.get("message"))
    return message.get("ruleId") is None and text.startswith("File ignored")


def _finding(file: str, message: Object) -> Finding:
    rule = as_text(message.get("ruleId")) or "directive"
    if message.get("fatal"):
        rule = TOOL_ERROR
    text = as_text(message.get("message"))
    return finding_at(file, message.get("line"), rule, text, last_line=message.get("endLine"))
