"""Merging config files, and what a mistake in one counts as."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reviewstate.config.layer import Layer
from reviewstate.config.load import Config
from reviewstate.config.settings import RULES


def config(user="", project="", floor=""):
    return Config(
        Layer("user", user, True), Layer("project", project, False), Layer("floor", floor, False)
    )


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


def test_a_floor_that_is_not_toml_loosens_nothing():
    found = config('[policy]\nmode = "soft"', floor='[privacy]\nexternal_review = "deny\n')
    assert found.privacy.external_review == "deny"
    assert "floor" in found.problems[0]
    assert "line 2" in found.problems[0]


@pytest.mark.parametrize("value", ['["ruff"', '"ruff"'])
def test_unreadable_reviewers_leave_the_gate_on(value):
    assert config(f"[review]\nreviewers = {value}").gate_is_on


def test_a_misspelt_key_counts_as_its_strictest_value():
    assert config('[privacy]\nexternal_reveiw = "deny"').privacy.external_review == "deny"


def test_a_misspelt_key_is_named_with_its_line_and_the_key_that_was_meant():
    assert config("\n[review]\nreviewrs = []").problems == [
        "user, line 3: review.reviewrs is not a known key; did you mean review.reviewers?"
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[policy]\r\nmode =\u00a0"soft"', "U+00A0 NO-BREAK SPACE"),
        ("[policy]\nmode = \u201csoft\u201d", "LEFT DOUBLE QUOTATION MARK"),
        ('```toml\n[policy]\nmode = "soft"\n```', "remove the code fence"),
        ('[review]\nblock_cap = "6"', "without quotes"),
        ('[policy]\nallow_skip = "true"', "without quotes"),
    ],
)
def test_a_mistake_that_is_hard_to_see_is_named(text, cause):
    assert cause in config(text).problems[0]


UNRELATED = '[retention]\ncache = "soon"\n'
BAD_REVIEWERS = '[review]\nreviewers = "ruff"\n'
BAD_TIMEOUT = '[review]\nreviewers = ["ruff"]\n[reviewers.ruff]\ntimeout = "long"\n'


@pytest.mark.parametrize(
    ("text", "key"),
    [
        (UNRELATED + BAD_REVIEWERS, "review.reviewers"),
        (BAD_REVIEWERS + UNRELATED, "review.reviewers"),
        (UNRELATED + BAD_TIMEOUT, "reviewers.ruff.timeout"),
    ],
)
def test_of_two_mistakes_check_blames_the_one_that_concerns_it(box, text, key):
    box.commit({"app.py": "one = 1\n"})
    box.write("app.py", "one = 2\n")
    box.config.write_text(text)
    done = box.run("check", code=None)
    assert done.returncode != 0
    reason = done.stderr.splitlines()[-1]
    assert f"{key} is wrong" in reason
    assert "retention.cache" not in reason


toml_values = st.sampled_from(
    [
        "1",
        "0",
        "-1",
        "999",
        "true",
        "false",
        '"soft"',
        '"allow"',
        '"warn"',
        "[]",
        '["*"]',
        "[1]",
        "{a = 1}",
        "1.5",
        "2020-01-01",
        '"',
    ]
)


@settings(max_examples=300)
@given(
    st.dictionaries(
        st.sampled_from([*RULES, "reviewers.x.command", "policy", "x"]), toml_values, max_size=4
    )
)
def test_no_project_file_loosens_anything(lines):
    text = "\n".join(f"{key} = {value}" for key, value in lines.items())
    user = Layer("user", "", trusted=True)
    alone, with_project = Config(user), Config(user, Layer("project", text, trusted=False))
    assert with_project.values.keys() == alone.values.keys()
    for key, setting in RULES.items():
        tightest = (
            setting.stricter(alone.values[key], with_project.values[key])
            if setting.stricter
            else alone.values[key]
        )
        assert with_project.values[key] == tightest
    Config(Layer("user", text, trusted=True))
