"""Each format names the error at which its tool gave up, and not just its first finding."""

import json

import pytest

from reviewstate.reviewers.formats import format_named
from reviewstate.util.run import Completed


def sarif_result(rule, file):
    place = {"artifactLocation": {"uri": file}, "region": {"startLine": 1}}
    return {"ruleId": rule, "message": {"text": "bad"}, "locations": [{"physicalLocation": place}]}


GOLANGCI_RUN = {
    "tool": {"driver": {"name": "golangci-lint"}},
    "results": [sarif_result("govet", "first"), sarif_result("typecheck", "cause")],
}
OUTPUTS = {
    "golangci": json.dumps({"version": "2.1.0", "runs": [GOLANGCI_RUN]}),
    "go-vet": '{\n"a": {"assign": [{"posn": "first:1:2", "message": "bad"}]}\n}\ncause:1:2: bad\n',
    "tsc": "first(1,2): error TS5023: Unknown option.\ncause(1,2): error TS1005: ';' expected.\n",
}


@pytest.mark.parametrize("name", OUTPUTS)
def test_the_cause_is_named(name):
    report = format_named(name).read(Completed(1, OUTPUTS[name].encode(), b""))
    assert len(report.findings) == 2
    assert report.halted_by.file == "cause"
