"""ESLint's own JSON, which needs no formatter package."""

from reviewstate.findings.finding import Finding
from reviewstate.findings.sarif import TOOL_ERROR
from reviewstate.reviewers.formats import Report, explained, finding_at, json_of
from reviewstate.util.jsontext import Object, as_objects, as_text
from reviewstate.util.run import Completed

MERGED = False


def read(result: Completed) -> Report:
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
