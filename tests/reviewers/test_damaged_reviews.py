"""Reviewers' answers, with values replaced at random."""

import contextlib
import json

from hypothesis import given, settings

from reviewstate import InputError
from reviewstate.findings.finding import locate
from reviewstate.findings.readers import read_findings
from reviewstate.reviewers.verdict import read_verdict

from support.strategies import damaged, texts

REGION = {"startLine": 1, "endLine": 2, "snippet": {"text": ""}}
LOCATION = {
    "physicalLocation": {
        "artifactLocation": {"uri": "a.py", "uriBaseId": "B", "index": 0},
        "region": REGION,
    }
}
RESULT = {
    "ruleId": "R",
    "ruleIndex": 0,
    "level": "error",
    "message": {"text": "m"},
    "locations": [LOCATION],
    "suppressions": [],
    "kind": "fail",
}
RUN = {
    "tool": {"driver": {"rules": [{"id": "R"}]}},
    "originalUriBaseIds": {"B": {"uri": "src/"}},
    "results": [RESULT],
}
FINDING = {
    "rule": "r",
    "ruleId": "r",
    "file": "f",
    "line": 1,
    "code": "c",
    "message": "m",
    "severity": "critical",
}


@settings(max_examples=300)
@given(damaged([{"runs": [RUN]}, [FINDING], {"files": [{"file": "f", "findings": [FINDING]}]}]))
def test_damaged_findings_are_refused_or_get_fingerprints(tmp_path, document):
    with contextlib.suppress(InputError):
        assert all(len(f.fingerprint) == 64 for f in locate(read_findings(document), str(tmp_path)))


@given(texts, damaged([{"job_id": "JOB", "verdict": "fail", "findings": [FINDING]}]))
def test_a_damaged_failing_verdict_never_passes(noise, verdict):
    with contextlib.suppress(InputError):
        assert any(
            finding.blocks for finding in read_verdict(noise + json.dumps(verdict), "JOB").findings
        )
