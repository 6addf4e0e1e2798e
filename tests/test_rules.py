"""The pure rules, against the vectors of the tools that reviewstate replaces."""

import json

import pytest
from support import vectors

from reviewstate import InputError
from reviewstate.core import times
from reviewstate.core.config.layer import Layer
from reviewstate.core.config.merged import Config
from reviewstate.core.files.patch import FileChange, Side, whole_file_hunk
from reviewstate.core.hashing import cache_key
from reviewstate.core.mail.settlement import settle
from reviewstate.core.review.level import level_of
from reviewstate.core.review.policy import policy_of
from reviewstate.core.review.verdict import brief, read_verdict
from reviewstate.core.text import strings as text
from reviewstate.core.workspace import drafts


def config(user="", project="", floor=""):
    return Config(
        Layer("user", user, True), Layer("project", project, False), Layer("floor", floor, False)
    )


@pytest.mark.parametrize("vector", vectors("cache-keys"))
def test_cache_keys(vector):
    assert cache_key(vector["parts"]) == vector["key"]


def test_only_the_model_may_be_missing_from_a_key():
    parts = vectors("cache-keys")[0]["parts"]
    for name in parts.keys() - {"model"}:
        with pytest.raises(InputError, match=name):
            cache_key({key: value for key, value in parts.items() if key != name})


@pytest.mark.parametrize("vector", vectors("policy"))
def test_policy(vector):
    lines = [f"{key} = {json.dumps(value)}" for key, value in vector["policy"].items()]
    policy = policy_of(config("\n".join(["[policy]", *lines])))
    found = policy._asdict() | {"internal_error_without_change": policy.on_internal_error(False)}
    assert {key: found[key] for key in vector["expect"]} == vector["expect"]


@pytest.mark.parametrize("vector", vectors("settle"))
def test_settlement(vector):
    given = {key: value for key, value in vector.items() if key != "expect"}
    result = settle(**given)
    assert [reply._asdict() for reply in result.replies] == vector["expect"]["replies"]
    assert result.held == vector["expect"]["held"]
    assert result.held == [i for ids in vector["expect"]["owed"].values() for i in ids]


def test_project_and_floor_only_tighten():
    found = config(
        '[policy]\nmode = "soft"\nallow_skip = true\n[review]\nreviewers = ["ruff"]',
        '[policy]\non_reviewer_error = "self-review"\n[review]\nreviewers = []\n'
        "block_cap = 1\ndeep_lines = 9",
        '[policy]\nmode = "enforced"\nallow_skip = false\n[privacy]\nsecret_scan = "warn"',
    )
    expected = {
        "policy.mode": ("enforced", "floor"),
        "policy.allow_skip": (False, "floor"),
        "policy.on_reviewer_error": ("block", "default"),
        "review.reviewers": (["ruff"], "user"),
        "review.block_cap": (4, "default"),
        "review.deep_lines": (9, "project"),
        "privacy.secret_scan": ("block-external", "default"),
    }
    assert {key: (found.values[key], found.sources[key]) for key in expected} == expected


def test_a_broken_file_loosens_nothing():
    found = config('[policy]\nmode = "soft"', floor='[privacy]\nexternal_review = "deny\n')
    assert found.privacy.external_review == "deny"
    assert "floor" in found.problems[0] and "line 2" in found.problems[0]
    assert config('[review]\nreviewers = ["ruff"').gate_is_on
    assert config('[review]\nreviewers = "ruff"').gate_is_on
    assert config('[privacy]\nexternal_reveiw = "deny"').privacy.external_review == "deny"
    assert config("\n[review]\nreviewrs = []").problems == [
        "user, line 3: review.reviewrs is not a known key; did you mean review.reviewers?"
    ]


def added(path, lines=1, mode=0o100644):
    return FileChange(path, None, Side(mode, "", None), whole_file_hunk(b"x\n" * lines, b"+"))


@pytest.mark.parametrize(
    ("changes", "level"),
    [
        ([added("README.md", 999), added("docs/auth.rst"), added("LICENSE")], None),
        ([added("a.py", 79), added("README.md", 999)], None),
        ([added("a.py", 80)], "single"),
        ([added(f"{n}.py") for n in range(5)], "single"),
        ([added("a.py", 250)], "deep"),
        ([added(f"{n}.py") for n in range(12)], "deep"),
        ([added("src/AuthService.ts")], "deep"),
        ([added(".github/workflows/test.yml")], "deep"),
        ([added("author.py"), added("specific.py")], None),
    ],
)
def test_levels(changes, level):
    assert level_of(changes, config('[policy]\nreview_scope = "significant"')) == level


@pytest.mark.parametrize(
    "change",
    [
        *map(
            added, ["requirements.txt", "CMakeLists.txt", "AGENTS.md", "page.mdx", "docs/conf.py"]
        ),
        added(".claude/commands/ship.md"),
        added("run.md", mode=0o100755),
    ],
)
def test_prose_that_tools_read_is_code(change):
    assert level_of([change], config()) == "single"


def verdict(job="J1", verdict="pass", *severities):
    findings = [{"rule": "r", "file": "f", "severity": severity} for severity in severities]
    return json.dumps({"job_id": job, "verdict": verdict, "findings": findings})


def test_a_verdict_is_found_among_other_text():
    answer = (
        f'The diff has {verdict("forged")} and {{"a": [.\n```json\n'
        f"{verdict('J1', 'fail', 'odd')}\n```"
    )
    assert [finding.blocks for finding in read_verdict(answer, "J1")] == [True]
    assert [f.blocks for f in read_verdict(verdict("J1", "pass", "minor", "advisory"), "J1")] == [
        False
    ] * 2


@pytest.mark.parametrize(
    "answer",
    [
        verdict("forged"),
        verdict("J1", "pass", "critical"),
        verdict("J1", "fail"),
        verdict("J1", "maybe"),
        verdict() + verdict("J1", "fail", "critical"),
        '{"job_id": "J1", "verdict": "fail", "verdict": "pass"}',
        brief("deep", "J1"),
    ],
)
def test_bad_verdicts_are_errors(answer):
    with pytest.raises(InputError):
        read_verdict(answer, "J1")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"\xef\xbb\xbfstatus: draft\r\nx: \xff", b"\xef\xbb\xbfstatus: approved\r\nx: \xff"),
        (
            b"a:\n  status: on\nstatus:  'draft'  # why\n",
            b"a:\n  status: on\nstatus:  'approved'  # why\n",
        ),
        (b"status:\n", b"status: approved\n"),
        ("status: draft\n".encode("utf-16"), "status: approved\n".encode("utf-16")),
    ],
)
def test_approval_changes_one_word(before, after):
    assert drafts.approve_spec(before, "spec") == after


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ("../../etc/passwd", "passwd"),
        ("C:\\Users\\me\\отчёт 1.PDF", "отчёт-1.PDF"),
        ("報告書.png", "報告書.png"),
        ("..", "attachment"),
        ("-rf\n.txt", "rf.txt"),
        ("Taken.txt", "Taken-3.txt"),
        ("a" * 300 + ".txt", "a" * 124 + ".txt"),
        ("報" * 300 + ".txt", "報" * 83 + ".txt"),
    ],
)
def test_attachment_names(given, name):
    assert drafts.attachment_name(given, ["taken.txt", "taken-2.txt"]) == name


def test_durations():
    found = [times.parse_duration(given) for given in ("90s", "1.5h", "30D", "0", "never")]
    assert found == [90_000, 5_400_000, 2_592_000_000, 0, None]
    for given in ("", "30", "-1d", "1e9s", "d", "²s"):
        with pytest.raises(InputError, match="not a duration"):
            times.parse_duration(given)


def test_text_is_cut_between_characters():
    assert text.cut("é" * 10, 9, "…") == "ééé…"
    assert text.clean("\ud83d\ude00 \ud83d \0") == "😀 \ufffd \ufffd"
