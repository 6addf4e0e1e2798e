"""The TypeScript compiler's plain output, with the list of the files that it read."""

import re

from reviewstate.findings.finding import Finding
from reviewstate.reviewers.formats import Report, explained, finding_at, text_of
from reviewstate.util.run import Completed

MERGED = True

_ERROR = re.compile(
    r"(?m)^(?:(?P<file>.+)\((?P<line>\d+),\d+\): )?error (?P<rule>TS\d+): "
    r"(?P<message>.*(?:\n +.*)*)"
)
# While there is an error of the parser, or in the options or the libraries, tsc checks no types.
_HALTING = re.compile(
    r"TS(100[23567]|101[012]|1034|106[89]|1084|1109|1110|112[14-9]|113[0-24-9]|114[024-6]|116[01]"
    r"|117[7-9]|118[015]|119[89]|1209|1260|135[12379]|138[125-9]|1390|143[3-9]|144[0-3]|147[278]"
    r"|148[7-9]|1490|2318|2468|2657|2688|2754|2809|2819|5009|5012|504\d|505\d|506[2-46-9]|507[014]"
    r"|5089|509[01568]|510\d|5110|605[349]|6082|618[89]|6202|6231|630[467]|6310|637[79]|6504"
    r"|800[2-9]|801[0-7]|8037|1700[2678]|1701[45]|17021|18009|1802[69]|1803[05])"
)
# These are in the text of tsconfig.json, and stop nothing.
_UNREAD_OPTION = re.compile(r"TS(502[345]|5083|6046)")
# Each project of a build prints its errors, and then its files.
_FILE_LIST = re.compile(r"(?m)(?:^/.*\n?)+")


def read(result: Completed) -> Report:
    """Return tsc's errors, and the files of the program."""
    text = text_of(result)
    projects = [_findings_in(part) for part in _FILE_LIST.split(text)]
    listed = "".join(_FILE_LIST.findall(text)).splitlines()
    checked = [path for path in listed if "/node_modules/" not in path]
    findings = [each for project in projects for each in project]
    halted_by = next(filter(None, map(_halting_error, projects)), None)
    return Report(explained(result, findings), checked, halted_by)


def _findings_in(text: str) -> list[Finding]:
    return [
        finding_at(found["file"] or "", int(found["line"] or 0), found["rule"], found["message"])
        for found in _ERROR.finditer(text)
    ]


def _halting_error(findings: list[Finding]) -> Finding | None:
    """Find the error at which a project gave up. Any of the type checker shows that it did not."""
    errors = [each for each in findings if not _UNREAD_OPTION.fullmatch(each.rule)]
    if errors and all(_HALTING.fullmatch(each.rule) for each in errors):
        return errors[0]
    return None
