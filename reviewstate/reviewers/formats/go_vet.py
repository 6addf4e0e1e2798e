"""The plain output of `go vet`, which has the compiler's errors too."""

import re

from reviewstate.reviewers.formats.lines import findings_in
from reviewstate.reviewers.formats.report import (
    Report,
    explained,
    text_of,
)
from reviewstate.system.run import Result

MERGED = True

# A package that does not compile is not analysed.
_NOT_COMPILED = re.compile(
    r"(?m)^vet: |: (syntax error|undefined:|cannot use|expected |no required module|missing go.sum)"
    r"|and not used"
)


def read(result: Result) -> Report:
    """Return what `go vet` found."""
    text = text_of(result)
    findings = findings_in(re.sub(r"(?m)^vet: ", "", text), default_rule="vet")
    return Report(explained(result, findings), halted=_NOT_COMPILED.search(text) is not None)
