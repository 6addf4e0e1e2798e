"""`go vet -json`, which prints the compiler's errors as plain lines and fails only for those."""

import json
import re
from collections.abc import Iterator

from reviewstate.findings.finding import Finding
from reviewstate.reviewers.formats import Report, explained, finding_at, text_of
from reviewstate.reviewers.formats.lines import findings_in
from reviewstate.util.jsontext import as_object, as_objects
from reviewstate.util.run import Completed

MERGED = True

_COMPILER = "typecheck"
_PACKAGE = re.compile(r"(?ms)^\{\n.*?^\}$")
_CYCLE = re.compile(r"(?m)^package .*(?:\n\t.*)+import cycle not allowed")


def read(result: Completed) -> Report:
    """Return what `go vet` found. A package that does not compile is not analysed."""
    text = text_of(result)
    if text.rstrip().endswith("no packages to vet"):
        return Report([])
    findings = [each for package in _PACKAGE.findall(text) for each in _analysed(package)]
    if result.code == 0:
        return Report(findings)
    rest = re.sub(r"(?m)^vet: ", "", _PACKAGE.sub("", text))
    cycles = [finding_at("", None, _COMPILER, cycle) for cycle in _CYCLE.findall(rest)]
    errors = explained(result, findings_in(rest, _COMPILER) + cycles)
    return Report(errors + findings, halted_by=errors[0])


def _analysed(package: str) -> Iterator[Finding]:
    for analyzers in json.loads(package).values():
        for rule, entries in as_object(analyzers).items():
            for entry in as_objects(entries):
                file, line = re.split(r":(\d+)(?::\d+)?$|$", entry["posn"])[:2]
                yield finding_at(file, int(line or 0), rule, entry["message"])
