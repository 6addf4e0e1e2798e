"""The TypeScript compiler's plain output, with the list of the files that it read."""

import re

from reviewstate.reviewers.formats.report import (
    Report,
    explained,
    finding_at,
    text_of,
)
from reviewstate.system.run import Result

MERGED = True

_ERROR = re.compile(
    r"(?m)^(?:(?P<file>.+)\((?P<line>\d+),\d+\): )?error (?P<rule>TS\d+): "
    r"(?P<message>.*(?:\n +.*)*)"
)
# While there is a syntax error, or one in the settings, tsc checks no types.
_HALTING = re.compile(
    r"TS(100[2359]|101[012]|1068|1109|1110|112[4-8]|113[0-9]|114[046]|116[01]|1180|1185|138[12]"
    r"|143[4-9]|1443|1472|2657|2688|170(02|08|14|15)|18003|5\d\d\d|6053)"
)


def read(result: Result) -> Report:
    """Return tsc's errors, and the files of the program."""
    text = text_of(result)
    findings = [
        finding_at(found["file"] or "", int(found["line"] or 0), found["rule"], found["message"])
        for found in _ERROR.finditer(text)
    ]
    listed = [line for line in text.split("\n") if line.startswith("/")]
    halted = bool(findings) and all(_HALTING.fullmatch(finding.rule) for finding in findings)
    checked = [path for path in listed if "/node_modules/" not in path]
    return Report(explained(result, findings), checked, halted)
