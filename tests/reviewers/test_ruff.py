"""The ruff preset."""

import json
import os

import pytest


def test_ruff_counts_new_findings_only_and_fixes_nothing(gated):
    gated.configure(reviewers='["ruff", "mine"]')
    gated.commit({"ruff.toml": 'fix = true\nlint.select = ["F401"]\n', "-app.py": "import os\n"})
    path = gated.write("-app.py", "import os\nimport sys\n")
    assert [(f["line"], f["code"]) for f in gated.json("check", code=1)["findings"]] == [
        (2, "import sys")
    ]
    assert (path.read_text(), gated.reviewed()) == ("import os\nimport sys\n", [])
    gated.write("-app.py", "import os\n\nprint(1)\n")
    assert gated.json("check")["reviewer"] == "ruff, mine"


def test_ruff_on_renames_deletions_and_nested_settings(gated):
    gated.configure(reviewers='["ruff"]')
    gated.commit(
        {"p/ruff.toml": "lint.select = []", "old.py": "import os\n", "b.py": "x = [\n1,\n]\n"}
    )
    gated.git("mv", "old.py", "new.py")
    gated.write("p/a.py", "import sys\n")
    gated.run("check")
    gated.write("p/ruff.toml", 'lint.select = ["F401"]')
    gated.git("commit", "-qm", "stricter", "p/ruff.toml")
    gated.run("check", code=1)
    gated.commit()
    gated.write("b.py", "x = [\n1,\n")
    assert gated.json("check", code=1)["findings"][0]["rule"] == "invalid-syntax"


def test_ruff_on_edited_renames_new_extensions_and_odd_bytes(gated):
    def found():
        findings = gated.json("check", code=1)["findings"]
        return sorted((finding["file"], finding["rule"]) for finding in findings)

    gated.configure(reviewers='["ruff"]')
    old, bad = "import os\n\na = 1\nb = 2\n", "print(nope)\n"
    gated.commit({"ruff.toml": 'lint.select = ["E9", "F"]', "old.py": old, "n.md": bad})
    gated.git("mv", "old.py", "new.py")
    gated.git("mv", "n.md", "n.py")
    gated.write("new.py", old + bad)
    gated.write("app.py", b"one = 1\ntwo = 2\n# caf\xe9\n")
    assert found() == [("app.py", "E902"), ("n.py", "F821"), ("new.py", "F821")]
    gated.commit()
    gated.write(os.fsdecode(b"bad\xff.py"), bad)
    assert found() == [("bad\ufffd.py", "F821")]


def test_the_parts_of_a_split_file_are_linted(gated):
    gated.configure(reviewers='["ruff"]')
    one, other = "def one():\n    return os.sep\n", "def other():\n    return 2\n"
    gated.commit({"both.py": f"import os\n{one}{other}"})
    gated.git("rm", "-q", "both.py")
    gated.write("one.py", one)
    gated.write("other.py", other)
    assert "F821" in gated.run("check", code=1).stdout


SWALLOWING = "def {}(path):\n    try:\n        return {}(path)\n    except{}:\n        pass\n"


@pytest.mark.parametrize("file", ["app.py", "other.py"])
def test_a_fixed_finding_does_not_pay_for_a_like_one_elsewhere(box, file):
    box.commit({"ruff.toml": 'lint.select = ["E722"]', "app.py": SWALLOWING.format("a", "id", "")})
    fixed, added = SWALLOWING.format("a", "id", " OSError"), SWALLOWING.format("b", "len", "")
    box.write("app.py", fixed)
    box.write(file, fixed * (file == "app.py") + added)
    box.run("check", "--reviewer", "ruff", code=1)


def test_an_old_finding_in_a_notebook_stays_old(box):
    def notebook(*cells):
        plain = {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": []}
        cells = [plain | {"source": cell} for cell in cells]
        return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})

    box.commit({"ruff.toml": 'lint.select = ["F"]', "a.ipynb": notebook("y = 2\nimport os\n")})
    box.write("a.ipynb", notebook("x = 1\n", "y = 2\nz = 3\nimport os\n"))
    box.run("check", "--reviewer", "ruff")
    box.write("a.ipynb", notebook("import re\n", "y = 2\nz = 3\nimport os\n"))
    box.run("check", "--reviewer", "ruff", code=1)
