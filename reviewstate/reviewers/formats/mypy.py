"""mypy's plain output, which unlike its JSON is the same in every version and for every error."""

import ast
import re

from reviewstate.reviewers.formats import Report, explained, failure, finding_at, text_of
from reviewstate.util.run import Completed

MERGED = True

_ERROR = re.compile(
    r"(?m)^(?P<file>.+?):(?:(?P<line>\d+):)?(?:\d+:)* error: "
    r"(?P<message>.*?)(?:  \[(?P<rule>[\w-]+)\])?$"
)
_SOURCE = re.compile(r"""(?m)^LOG: +Found source: +BuildSource\(path=('.*?'|".*?"), module=""")


def read(result: Completed) -> Report:
    """Return mypy's errors and sources. It exits 2 if an error kept it from going on."""
    sources = [ast.literal_eval(path) for path in _SOURCE.findall(text_of(result))]
    result = result._replace(stdout=re.sub(rb"(?m)^LOG:.*\n", b"", result.stdout))
    text = text_of(result)
    if re.search(r"(?m)^There are no \.py\[i\] files in directory '\.'", text):
        return Report([], checked=[])
    if "INTERNAL ERROR" in text or re.search(r"(?m)^mypy: error:", text):
        raise failure(result, "mypy failed")
    findings = [
        finding_at(
            found["file"], int(found["line"] or 0), found["rule"] or "mypy", found["message"]
        )
        for found in _ERROR.finditer(text)
    ]
    findings = explained(result, findings)
    return Report(findings, sources, halted_by=findings[-1] if result.code == 2 else None)
