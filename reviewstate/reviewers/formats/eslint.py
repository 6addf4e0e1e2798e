"""ESLint's own JSON, which needs no formatter package."""

from reviewstate.findings.finding import Finding
from reviewstate.findings.sarif import TOOL_ERROR
from reviewstate.reviewers.formats import Report, explained, finding_at, json_of
from reviewstate.util.jsontext import Object, as_object, as_objects, as_text
from reviewstate.util.run import Completed

MERGED = False


def read(result: Completed) -> Report:
    """Return what ESLint found, and in which files it looked."""
    findings: list[Finding] = []
    accepted: list[Finding] = []
    checked = []
    for entry in as_objects(json_of(result)):
        file = as_text(entry.get("filePath"))
        messages = as_objects(entry.get("messages"))
        if any(map(_says_ignored, messages)):
            continue
        if _ran_rules(entry):
            checked.append(file)
        findings += [_finding(file, message) for message in messages]
        suppressed = as_objects(entry.get("suppressedMessages"))
        accepted += [_finding(file, message) for message in suppressed if _is_listed(message)]
    return Report(explained(result, findings), checked, accepted=tuple(accepted))


def _ran_rules(entry: Object) -> bool:
    """Without statistics there is no telling, and ESLint 8 has none."""
    passes = as_objects(as_object(as_object(entry.get("stats")).get("times")).get("passes"))
    return not passes or any(each.get("rules") for each in passes)


def _is_listed(message: Object) -> bool:
    """Tell whether eslint-suppressions.json suppressed it, as opposed to a comment."""
    return any(each.get("kind") == "file" for each in as_objects(message.get("suppressions")))


def _says_ignored(message: Object) -> bool:
    text = as_text(message.get("message"))
    return message.get("ruleId") is None and text.startswith("File ignored")


def _finding(file: str, message: Object) -> Finding:
    rule = as_text(message.get("ruleId")) or "directive"
    if message.get("fatal"):
        rule = TOOL_ERROR
    text = as_text(message.get("message"))
    return finding_at(file, message.get("line"), rule, text, last_line=message.get("endLine"))
