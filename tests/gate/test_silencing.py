"""The person hears of a finding that was hidden, and not of one that was fixed."""

import pytest

from reviewstate.findings.finding import Finding
from reviewstate.gate.silenced import how_silenced

UNDEFINED = Finding("F821", "app.py", code="print(os)")
UNTYPED = Finding("TS2304", "app.ts", code="show(os)")
FAILED = Finding("tests", "", message="FAILED tests/test_a.py::test_total")
GAP = "+\n" * 5


class Edit:
    """As much of a `FileChange` as is read, from lines that start with their sign."""

    def __init__(self, path, diff):
        self.path = path
        self.rows = diff.encode().splitlines()

    def lines(self):
        return [(row[:1], number, row[1:]) for number, row in enumerate(self.rows, 1)]


@pytest.mark.parametrize(
    ("finding", "diffs", "said"),
    [
        (UNDEFINED, {"app.py": "+print(os)  # noqa: F821"}, "a suppression at app.py:1"),
        (UNDEFINED, {"app.py": "+import os  # noqa: E402\n+print(os)"}, None),
        (UNDEFINED, {"app.py": "+import os\n+print(os)", "data.json": '+"on": false'}, None),
        (UNDEFINED, {"app.py": "+import os\n+print(os)", ".gitignore": "+dist"}, None),
        (UNTYPED, {"app.ts": f"+// @ts-nocheck\n{GAP}+show(os)"}, "a suppression at app.ts:1"),
        (UNTYPED, {"app.ts": f"+// @ts-ignore\n{GAP}+show(os)"}, None),
        (UNTYPED, {"app.ts": "+show(os)", "tsconfig.json": '-"noImplicitAny": true'}, "tsconfig"),
        (FAILED, {"tests/test_a.py": "+@pytest.mark.skip"}, "a skipped test"),
        (FAILED, {"tests/test_a.py": "-def test_total():"}, "the removal of `test_total`"),
        (FAILED, {"tests/test_a.py": "-def test_total():\n+def test_total(db):"}, None),
        (FAILED, {"package.json": '+"test": "true"'}, "the settings in package.json"),
        (FAILED, {"app.py": "+import os  # noqa", "pyproject.toml": '+tests = ["six"]'}, None),
    ],
)
def test_how_a_finding_went_away(finding, diffs, said):
    changes = [Edit(path, diff) for path, diff in diffs.items()]
    content = "\n".join(row[1:] for row in diffs.get(finding.file, "").splitlines())
    how = how_silenced(finding, changes, content)
    if said is None:
        assert how is None
    else:
        assert said in how
