"""A finding counts if the change added it, wherever it lands, and an old one never does."""

import json

import pytest

OLD = "import os\n\n\ndef first(a):\n    return a == None\n\n\ndef second():\n    return os.sep\n"


@pytest.fixture
def ruff(gated):
    gated.configure(reviewers='["ruff"]')
    rules = 'lint.select = ["E501", "E711", "F", "N802"]\n'
    gated.commit({"ruff.toml": rules, "app.py": OLD})

    def found():
        findings = gated.json("check", code=None)["findings"]
        return [(each["file"], each["line"], each["rule"]) for each in findings]

    return found


def test_a_deleted_import_blocks_on_a_line_that_did_not_change(gated, ruff):
    gated.write("app.py", OLD.removeprefix("import os\n"))
    assert ruff() == [("app.py", 8, "F821")]


@pytest.mark.parametrize(
    "edited",
    [
        OLD.replace("    return a ==", "    if a:\n        return a =="),
        OLD.replace("return a == None", "return (\n        a\n        == None\n    )"),
        OLD.replace("(a)", "(value)").replace("a ==", "value =="),
        "\n\n\n".join(reversed(OLD.split("\n\n\n"))),
        OLD.replace("\n", "\r\n"),
    ],
    ids=["indented", "reformatted", "renamed", "moved", "line endings"],
)
def test_an_old_finding_does_not_block(gated, ruff, edited):
    gated.write("app.py", edited)
    assert ruff() == []


def test_an_old_finding_may_move_to_another_file(gated, ruff):
    gated.write("app.py", "import os\n\n\ndef second():\n    return os.sep\n")
    gated.write("pkg/moved.py", "def first(a):\n    return a == None\n")
    assert ruff() == []


def test_an_old_finding_about_a_name_follows_its_renaming(gated, ruff):
    gated.commit({"app.py": "def doIt():\n    return 1\n"})
    gated.write("app.py", "def doThis():\n    return 1\n")
    assert ruff() == []


def test_the_second_copy_of_an_old_finding_is_the_new_one(gated, ruff):
    gated.write(
        "app.py", OLD.replace("\n\n\n", "\n\n\ndef zero(a):\n    return a == None\n\n\n", 1)
    )
    assert [rule for _, _, rule in ruff()] == ["E711"]


def test_fixing_one_finding_excuses_no_other_of_its_rule(gated, ruff):
    gated.write("app.py", OLD.replace("==", "is") + "\n\nempty = os.name == None\n")
    assert ruff() == [("app.py", 12, "E711")]


def test_one_unused_import_in_place_of_another_is_new(gated, ruff):
    gated.commit({"app.py": "import os\n"})
    gated.write("app.py", "import sys\n")
    assert ruff() == [("app.py", 1, "F401")]


def test_fixing_a_syntax_error_is_not_charged_with_what_it_hid(gated, ruff):
    gated.commit({"app.py": OLD + "x = [\n"})
    gated.write("app.py", OLD + "x = []\n")
    assert ruff() == []


def test_check_fails_on_a_file_that_never_parsed(gated, ruff):
    gated.commit({"app.py": "x = 1\n\n\ny = {{ template }}}\n"})
    gated.write("app.py", "x = 2\n\n\ny = {{ template }}}\n")
    for _ in range(2):  # and the second time not from the cache
        done = gated.run("check", "--json", code=74)
        assert json.loads(done.stdout)["uncovered"] == ["app.py"]
        assert "cannot parse app.py" in done.stderr


def test_an_excluded_file_is_not_covered(gated, ruff):
    gated.commit({"ruff.toml": 'exclude = ["made"]\n'})
    gated.write("made/code.py", "nope\n")
    assert gated.json("check")["uncovered"] == ["made/code.py"]


def test_a_pass_does_not_survive_stricter_extended_settings(gated, ruff):
    gated.commit({"ruff.toml": 'extend = "conf/base.toml"\n', "conf/base.toml": "lint.select = []"})
    gated.write("new.py", "import os\n")
    assert ruff() == []
    gated.write("conf/base.toml", 'lint.select = ["F"]')
    gated.git("commit", "-qm", "stricter", "conf")
    assert ruff() == [("new.py", 1, "F401")]


def test_the_earlier_side_leaves_the_workspace_and_the_index_alone(gated, ruff):
    gated.write("app.py", OLD + "nope\n")
    before = (gated.repo / ".git/index").read_bytes(), (gated.repo / "app.py").stat()
    ruff()
    assert (gated.repo / ".git/index").read_bytes() == before[0]
    assert (gated.repo / "app.py").stat().st_ctime_ns == before[1].st_ctime_ns


@pytest.mark.parametrize(
    ("rule", "before", "after"),
    [
        (
            "ANN201",
            "def first(a, b):\n    return a\n",
            "def other(text):\n    print(text)\n",
        ),
        (
            "F821",
            "def one():\n    import os\n    return os.sep\n\n\ndef two():\n    return os.sep\n",
            "def one():\n    return os.sep\n\n\ndef two():\n    import os\n    return os.sep\n",
        ),
        ("F821", "print(colour)\nlen(colour)\n", "print(colr)\nlen(colr)\n"),
    ],
    ids=["other code in its place", "another unchanged line", "one unknown name for another"],
)
def test_a_finding_that_went_excuses_no_like_one(gated, ruff, rule, before, after):
    gated.commit({"ruff.toml": f'lint.select = ["{rule}"]\n', "app.py": before})
    gated.write("app.py", after)
    assert {found for _, _, found in ruff()} == {rule}


@pytest.mark.parametrize(
    ("rule", "before", "after"),
    [
        ("ARG001", "def one(a):\n    pass\n", "def one(b):\n    pass\n"),
        ("N802", "def doIt():\n    pass\n", "# A comment.\ndef doThis():\n    pass\n"),
        (
            "N802",
            "def doIt():\n    return 1\n" + "a = 1\nb = 2\nc = 3\n",
            "a = 1\nb = 2\nc = 3\n" + "def doThis():\n    return 1\n",
        ),
        ("N802", "def doIt(a, b):\n    pass\n", "def doThis(\n    a,\n    b,\n):\n    pass\n"),
    ],
    ids=["a parameter", "beside an added line", "and moved", "and reformatted"],
)
def test_an_old_finding_follows_a_name_that_is_used_once(gated, ruff, rule, before, after):
    gated.commit({"ruff.toml": f'lint.select = ["{rule}"]\n', "app.py": before})
    gated.write("app.py", after)
    assert ruff() == []


@pytest.mark.parametrize("modules", [1, 110])
def test_a_renamed_package_keeps_its_old_findings(gated, ruff, modules):
    files = {f"old/m{n}.py": f"x = {n}\n" for n in range(modules)}
    gated.commit({"ruff.toml": 'lint.select = ["D100", "D104"]\n', "old/__init__.py": "", **files})
    gated.git("mv", "old", "new")
    assert ruff() == []


def test_a_file_may_be_renamed_and_reformatted_at_once(gated, ruff):
    gated.commit({"ruff.toml": 'lint.select = ["D100"]\n', "old.py": "a=[1,2]\nb=a\n"})
    (gated.repo / "old.py").unlink()
    gated.write("new.py", "a = [\n    1,\n    2,\n]\nb = a\n")
    assert ruff() == []
