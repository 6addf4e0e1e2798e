"""The formats `lines` and `exit-code`, with `files`, `scope` and honest coverage."""

import json
import sys

import pytest

from reviewstate.reviewers.formats import lines

from support.gating import TOKEN, blocked, working
from support.harness import context

# Reports each use of a name that no file defines, and counts its runs.
LINKER = """
import glob, re, sys
open(sys.argv[1], "a").write("x")
texts = {name: open(name).read() for name in sorted(glob.glob("**/*.src", recursive=True))}
defined = set(re.findall(r"define (\\w+)", "".join(texts.values())))
for name, text in texts.items():
    for number, line in enumerate(text.splitlines(), 1):
        if line.startswith("use ") and line[4:] not in defined:
            print("%s:%d:1: U100 %s is not defined" % (name, number, line[4:]))
        if line == "hint":
            print("%s:%d: note: a hint" % (name, number))
"""


def define(box, script, form, extra="", others=()):
    command = [sys.executable, "-IS", "-c", script, str(box.root / "runs")]
    table = f'[reviewers.it]\ncommand = {json.dumps(command)}\nformat = "{form}"\n{extra}'
    box.configure(table, reviewers=json.dumps([*others, "it"]))


def runs(box):
    return len((box.root / "runs").read_text())


@pytest.fixture
def linked(gated):
    define(gated, LINKER, "lines", 'files = ["*.src"]')
    gated.commit({"a.src": "define one\n", "lib/b.src": "use one\nuse old\n"})
    return gated


def test_harm_in_a_file_that_did_not_change_blocks(linked):
    linked.write("a.src", "define two\n")
    findings = linked.json("check", code=1)["findings"]
    assert [(f["file"], f["line"], f["rule"]) for f in findings] == [("lib/b.src", 1, "U100")]


def test_a_deleted_file_is_checked(linked):
    (linked.repo / "a.src").unlink()
    linked.run("check", code=1)


def test_the_earlier_side_is_cached_and_a_failure_is_not(linked):
    linked.write("a.src", "define two\n")
    for expected in (2, 3):
        assert not linked.json("check", code=1)["cached"]
        assert runs(linked) == expected


def test_a_pass_holds_only_for_the_same_tree(linked):
    linked.write("c.src", "use one\n")
    assert not linked.json("check")["cached"]
    assert linked.json("check")["cached"]
    assert not linked.json("check", "--no-cache")["cached"]
    linked.write("a.src", "")
    linked.git("commit", "-qm", "another base", "a.src")
    linked.run("check", code=1)


def test_the_index_is_checked_without_the_files_that_are_not_in_it(linked):
    linked.write("a.src", "define one\nuse two\n")
    linked.git("add", "a.src")
    linked.write("forgotten.src", "define two\n")
    linked.run("check")
    linked.run("check", "--staged", code=1)


def test_code_that_no_reviewer_takes_is_not_passed(linked):
    linked.write("main.go", "package main\n")
    result = linked.json("check")
    assert (result["reason"], result["uncovered"]) == ("not-covered", ["main.go"])
    assert "Passed" not in linked.run("check").stdout
    linked.write("a.src", "define one\n\n")
    result = linked.json("check")
    assert (result["reason"], result["uncovered"]) == ("passed", ["main.go"])


def test_the_person_hears_of_uncovered_code_once(linked):
    agent = working(linked)
    agent.edit("main.go", "package main\n")
    assert "main.go" in agent.stop()["systemMessage"]
    agent.edit("other.go", "package main\n")
    assert agent.stop() == {}
    assert linked.reasons() == ["not-covered"] * 2


def test_advice_survives_the_cache_and_shows_in_the_ledger(linked):
    agent = working(linked)
    agent.edit("c.src", "hint\n")
    assert agent.stop() == {}
    result = linked.json("check")
    assert (result["cached"], [f["severity"] for f in result["findings"]]) == (True, ["minor"])
    assert "a hint" in linked.run("ledger", "show", "--session", agent.id).stdout


def test_if_the_earlier_side_cannot_run_the_changed_files_count(gated):
    script = "open('new.src'); print('new.src:1: bad'); print('app.py:1: old')"
    define(gated, script, "lines")
    gated.write("new.src", "x\n")
    done = gated.run("check", "--json", code=1)
    assert [f["file"] for f in json.loads(done.stdout)["findings"]] == ["new.src"]
    assert "could not run without the change" in done.stderr


def test_a_tool_that_fails_without_findings_is_an_error(gated):
    define(gated, "raise SystemExit('12:30:05: no licence')", "lines")
    gated.write("app.py", "x\n")
    assert "no licence" in gated.run("check", code=74).stderr


def test_a_failing_check_shows_its_traceback_and_no_secret(gated, agent):
    define(gated, "text = open('app.py').read()\nassert 'fine' in text, text", "exit-code")
    agent.edit("app.py", f"use('{TOKEN}')\n")
    said = context(agent.stop())
    assert "\nTraceback (most recent call last):\n  File" in said
    assert TOKEN not in said
    agent.edit("app.py", "fine\n")
    assert agent.stop() == {}


def test_a_withheld_reviewer_does_not_skip_a_local_one(gated, agent):
    define(gated, "raise SystemExit('it broke')", "exit-code", "must_pass = true", others=["mine"])
    agent.edit("app.py", f"use('{TOKEN}')\n")
    assert "it broke" in context(agent.stop())
    assert gated.reviewed() == []


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"app.py": "import os  # noqa: F401\n"}, "a suppression at app.py:1"),
        ({"app.py": "# ruff: noqa\n\n\n\nimport os\n"}, "a suppression at app.py:1"),
        ({"ruff.toml": 'lint.ignore = ["F401"]\n'}, "the settings in ruff.toml"),
        ({"app.py": "import os\n\nprint(os)\n"}, None),
    ],
)
def test_the_person_is_told_how_a_finding_was_silenced(gated, agent, files, said):
    gated.configure(reviewers='["ruff"]')
    agent.edit("app.py", "import os\n")
    assert "F401" in context(agent.stop())
    for name, content in files.items():
        agent.edit(name, content)
    output = agent.stop()
    if said:
        assert said in context(output)
        output = agent.stop("It is needed.")
        assert said in output["systemMessage"]
    assert not blocked(output)
    result = gated.json("session", "show", agent.id)["gate"]["result"]
    assert result == ("silenced" if said else "passed")
    assert ("It is needed." in gated.run("status").stdout) == bool(said)


@pytest.mark.parametrize(
    "hiding", [{"app.py": "import os  # noqa\n"}, {"ruff.toml": "exclude = ['*.py']"}]
)
@pytest.mark.parametrize("by_next_session", [False, True])
def test_a_finding_that_is_hidden_before_any_block_or_by_another(
    gated, agent, hiding, by_next_session
):
    gated.configure(reviewers='["ruff"]')
    agent.write("app.py", "import os\n")
    if by_next_session:
        assert blocked(agent.stop())
        agent.hook("end")
        agent = working(gated)
    for name, content in hiding.items():
        agent.write(name, content)
    assert "F401" in context(agent.stop())


def test_a_suppression_that_only_moves_or_hides_an_old_finding_asks_nothing(gated):
    gated.configure(reviewers='["ruff"]')
    gated.commit({"app.py": "import os  # noqa: F401\nimport re\n"})
    agent = working(gated)
    agent.write("app.py", "import re  # noqa\n")
    agent.write("other.py", "import os  # noqa: F401\n")
    assert agent.stop() == {}


@pytest.mark.parametrize("line", ["50%\ra.src:1: bad", "a.src:1:\xa0bad"])
def test_a_finding_is_read_after_a_progress_bar_or_any_space(line):
    (finding,) = lines.findings_in(line)
    assert (finding.file, finding.line, finding.message) == ("a.src", 1, "bad")


def test_a_failure_is_the_same_in_the_workspace_and_in_a_copy(gated):
    script = "import os; exit('at (' + os.getcwd() + '/app.py)')"
    define(gated, script, "exit-code", "must_pass = true")
    gated.write("app.py", "x = 1\n")
    gated.git("add", "app.py")
    gated.write("unstaged.py", "x = 1\n")
    assert (
        gated.json("check", code=1)["findings"]
        == gated.json("check", "--staged", code=1)["findings"]
    )


def test_the_end_of_a_failure_reaches_the_agent_in_any_script(gated, agent):
    script = "print(('\\u23af' * 70 + '\\n') * 50 + 'the cause', flush=True); 1 / 0"
    define(gated, script, "exit-code", "must_pass = true")
    agent.edit("app.py", "x = 1\n")
    said = context(agent.stop())
    assert "the cause" in said
    assert "ZeroDivisionError" in said
