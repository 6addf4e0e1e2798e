"""A tool that prints `file:line: message` or `file:line:column: message`."""

import re

from reviewstate.findings.finding import Finding
from reviewstate.reviewers.formats import Report, explained, finding_at, text_of
from reviewstate.util.run import Completed

MERGED = True

_LINE = re.compile(
    r"(?m)^(?P<file>[^\s:][^:\n]*):(?P<line>\d{1,9}):(?:\d+:)?+[^\S\n]*(?P<message>\S.*)"
)
_CODE = re.compile(r"^([A-Z]+\d+)\b|\[([\w/.:-]+)\]$")
_NOTE = re.compile(r"(note|info|hint|style):", re.IGNORECASE)
_TIME = re.compile(r"(.*[ T\[])?\d\d?")


def read(result: Completed) -> Report:
    """Return a finding for each such line, or raise if the tool failed without any."""
    return Report(explained(result, findings_in(text_of(result))))


def findings_in(text: str, default_rule: str = "lint") -> list[Finding]:
    """Find the lines of this shape among others. A rule is a code at either end of the message."""
    findings = []
    # A progress bar ends in a carriage return, and a finding may follow it.
    for found in _LINE.finditer(text.replace("\r", "\n")):
        if _TIME.fullmatch(found["file"]):  # a log line, such as "12:30:05: started"
            continue
        message = found["message"].rstrip()
        code = _CODE.search(message)
        rule = (code[1] or code[2]) if code else default_rule
        blocks = not _NOTE.match(message)
        findings.append(finding_at(found["file"], int(found["line"]), rule, message, blocks=blocks))
    return findings
