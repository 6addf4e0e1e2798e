"""Findings, their turns and their dismissals."""

import json
import subprocess

import pytest

from support import age, saved_as


def finding(code, file="app.py", **more):
    return {"rule": "R1", "file": file, "code": code, **more}


def test_a_finding_is_rule_file_and_code(box, tx):
    box.write("src/app.py", "")
    (box.root / "link").symlink_to(box.repo)
    spellings = ["src/app.py", "./src/../src/app.py", "src\\app.py", f"{box.root}/link/src/app.py"]
    spellings.append(f"file://{box.repo}/src/%61pp.py")
    same = [finding(" x = 1\n" if n else "x = 1", file, line=n) for n, file in enumerate(spellings)]
    others = [finding("Ab"), finding("BA"), finding("", message="one"), finding("", message="two")]
    counted = tx.ledger.record("s", same + others, root=box.repo)
    assert [(t.file, t.turns) for t in counted] == [("src/app.py", 1)] + [("app.py", 1)] * 4


def test_line_numbers_as_text_or_with_a_point(tx):
    given = [finding(str(n), line=line) for n, line in enumerate((3, "3", 3.0, "n/a"))]
    assert [counted.line for counted in tx.ledger.record("s", given)] == [3, 3, 3, None]


def test_turns_budget_and_idle_reset(box):
    def record(*codes, session="s", code=0):
        given = json.dumps([finding(each) for each in codes])
        found = box.json("ledger", "record", "--session", session, stdin=given, code=code)[
            "findings"
        ]
        return [(f["turns"], f["over_budget"]) for f in found]

    assert record("a", "b") == [(1, False), (1, False)]
    assert record("a") == [(2, False)]
    assert record("a", session="other") == [(1, False)]
    assert record("a", "b", code=1) == [(3, True), (2, False)]
    age(box, days=31 / 24 / 60)
    assert box.json("ledger", "show", "--session", "s") == []
    assert record("a") == [(1, False)]


def test_a_dismissal_belongs_to_the_project_and_lasts(box):
    def record(session, cwd=None):
        return box.json(
            "ledger", "record", "--session", session, stdin=json.dumps([finding("a")]), cwd=cwd
        )["findings"]

    box.commit()
    fingerprint = record("s")[0]["fingerprint"]
    box.run("ledger", "dismiss", fingerprint, code=64)
    box.run(
        "ledger", "dismiss", fingerprint, "--reason", "mine", env={"CODEX_THREAD_ID": "s"}, code=1
    )
    box.run("ledger", "dismiss", fingerprint[:8], "--reason", "intended")
    assert box.sql("SELECT * FROM v_findings") == []
    box.run("prune", "--older-than", "0s")
    assert record("later") == []
    assert len(record("elsewhere", cwd=box.bin)) == 1
    assert box.json("ledger", "show", "--dismissed")[0]["reason"] == "intended"
    box.run("ledger", "dismiss", fingerprint, "--undo")
    assert len(record("later")) == 1


def test_real_ruff_sarif_survives_moved_lines(box):
    def record(source):
        box.write("my app.py", source)
        argv = ["ruff", "check", "--select=F401", "--output-format=sarif", "--no-cache"]
        sarif = subprocess.run(
            argv, cwd=box.repo, env=box.env, capture_output=True, text=True
        ).stdout
        found = box.json("ledger", "record", "--session", "s", stdin=sarif)["findings"]
        return [(f["rule"], f["file"], f["code"], f["turns"]) for f in found]

    assert record("import os\n") == [("F401", "my app.py", "import os", 1)]
    assert record("import re\nimport os\n") == [
        ("F401", "my app.py", "import re", 1),
        ("F401", "my app.py", "import os", 2),
    ]


def test_diffgate_and_files_as_people_save_them(box):
    report = {"files": [{"file": "app.py", "findings": [{"ruleId": "R1", "code": "é", "line": 3}]}]}
    variants = [
        json.dumps([finding("é")]).encode(),
        *saved_as(json.dumps(report, indent=1, ensure_ascii=False)),
    ]
    for turn, data in enumerate(variants, 1):
        found = box.json(
            "ledger", "record", "--session", "s", "--escalate-after", 9, box.write("f.json", data)
        )
        assert [f["turns"] for f in found["findings"]] == [turn]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("", "empty"),
        ("{}", "SARIF"),
        ('[{"file": "f"}]', "finding 1 has no rule"),
        pytest.param("[" * 9999 + "]" * 9999, "nested", id="nested"),
    ],
)
def test_bad_findings_count_no_turn(box, given, cause):
    assert cause in box.run("ledger", "record", "--session", "s", stdin=given, code=64).stderr
    assert box.sql("SELECT * FROM v_sessions") == []


def test_two_findings_of_one_rule_on_one_line_stay_two(box):
    box.write("a.py", "x = one + other\n")
    ruff = ["ruff", "check", "--no-cache", "--select=F821", "--output-format=sarif", "a.py"]
    sarif = box.spawn(program=ruff).stdout.read()
    assert len(box.json("ledger", "record", "--session", "s", stdin=sarif)["findings"]) == 2
