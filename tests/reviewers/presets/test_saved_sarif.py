"""What real tools printed, each of which spells its paths and levels in its own way."""

import pytest

from reviewstate.findings.finding import locate
from reviewstate.reviewers.formats import sarif
from reviewstate.util.run import Completed

from support import DATA

ODD = "app/[id]/né 50%20"
# The lines of the blocking findings in each file.
BLOCKING = {
    "bandit-bad": {f"{ODD}.py": [5, 6], "bad.py": [5, 6]},
    "bandit-clean": {},
    "bandit-syntax": {"syntax.py": [None]},
    "biome-bad": {f"{ODD}.js": [1, 3, 5], "bad.js": [1, 3, 5]},
    "biome-syntax": {"syntax.js": [2, 2, 3]},
    "eslint-bad": {f"{ODD}.js": [1, 3, 4, 5], "bad.js": [1, 3, 4, 5]},
    "eslint-foreign": {},
    "eslint-syntax": {"syntax.js": [2]},
    "golangci-bad": {"pkg/bad.go": [9, 10]},
    "oxlint-bad": {f"{ODD}.js": [1, 3, 5], "bad.js": [1, 3, 5]},
    "oxlint-syntax": {"syntax.js": [2]},
    "semgrep-bad": {f"{ODD}.py": [6], "bad.py": [6]},
    "semgrep-clean": {},
}


@pytest.mark.parametrize("name", BLOCKING)
def test_each_finding_is_in_its_place(fresh, name):
    for file in BLOCKING[name]:
        fresh.write(file, "")
    printed = (DATA / f"sarif/{name}.sarif").read_bytes()
    printed = printed.replace(b"/home/user/repo", bytes(fresh.repo))
    found = {}
    for finding in locate(sarif.read(Completed(0, printed, b"")).findings, str(fresh.repo)):
        if finding.blocks:
            found.setdefault(finding.file, []).append(finding.line)
    assert found == BLOCKING[name]
