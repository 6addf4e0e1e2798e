"""Which failures of a test command block, and what the agent is asked about its checks."""

import json
import os
import sys

import pytest
from runners import PYTEST, RUNNERS, save, set_up, use_command

from reviewstate.reviewers.formats import exit_code
from reviewstate.util.run import Completed

from support.gating import blocked, working
from support.harness import context

# It starts several times as fast as pytest.
UNITTEST = RUNNERS["unittest"]
HARMLESS, BROKEN = UNITTEST.source("* 1 +"), UNITTEST.source("-")
CASE = "import os, unittest\nclass Case(unittest.TestCase):\n    def test_it(self):\n        "


def turn(box, *parts, agent=None):
    agent = agent or working(box)
    for files in parts:
        for name, text in files.items():
            agent.write(name, text)
    return agent, agent.stop()


def gate(box, agent):
    return box.json("session", "show", agent.id)["gate"]


def runs(box):
    return len((box.home / "runs").read_text())


def test_an_old_failure_is_named_once_and_does_not_block(box):
    set_up(box, "unittest", sum=5, old=0)
    agent, output = turn(box, HARMLESS)
    assert not blocked(output)
    assert "test_old" in output["systemMessage"]
    assert gate(box, agent)["result"] == "passed"
    assert box.sql("SELECT test, result FROM v_tests") == [(UNITTEST.id_of("old"), "still_failing")]
    agent.prompt()
    assert turn(box, {"other.py": "x = 1\n"}, agent=agent)[1] == {}
    agent.prompt()
    turn(box, UNITTEST.tests(sum=5, old=5), agent=agent)
    assert gate(box, agent)["tests"]["fixed"] == [UNITTEST.id_of("old")]


def test_an_old_failure_that_is_skipped_is_listed(box):
    set_up(box, "unittest", sum=5, old=0)
    agent, output = turn(box, UNITTEST.tests(["old"], sum=5, old=0))
    assert not blocked(output)
    assert gate(box, agent)["tests"]["dropped"] == [UNITTEST.id_of("old")]


def test_a_run_of_the_broken_tests_alone_does_not_count_the_passes(box):
    other = {"test_other.py": CASE + "pass\n"}
    set_up(box, "unittest", other, sum=5)
    agent, _ = turn(box, BROKEN)
    agent.stop()
    assert "Only the tests that had broken" in box.run("session", "show", agent.id).stdout
    assert "1 test passed" in box.run("check", code=1).stdout


def test_a_failure_has_no_colour_codes(box):
    set_up(box, "unittest", sum=5)
    _, output = turn(box, {"test_red.py": CASE + "self.fail('\\x1b[91mred\\x1b[0m')\n"})
    assert "AssertionError: red\n" in context(output)


def test_must_pass_blocks_for_an_old_failure(box):
    set_up(box, "unittest", sum=5, old=0)
    use_command(box, UNITTEST.command, "must_pass = true")
    assert "test_old" in context(turn(box, HARMLESS)[1])


def test_a_flaky_test_is_named_and_does_not_block(box):
    flaky = CASE + "os.mkdir(os.path.expanduser('~/x' + str(len(os.listdir(os.environ['HOME'])))))"
    flaky += "; assert sum(n[0] == 'x' for n in os.listdir(os.environ['HOME'])) > 1\n"
    set_up(box, "unittest", {"test_flaky.py": flaky}, sum=5)
    agent, output = turn(box, HARMLESS)
    assert not blocked(output)
    assert gate(box, agent)["tests"]["flaky"] == ["test_flaky.Case.test_it"]


def test_a_test_that_fails_only_in_its_suite_is_no_flake(box):
    uses = CASE + "import shop; assert shop.total(2, 3) == 5\n"
    set_up(box, "unittest", {"test_z.py": uses}, sum=5)
    remembers = "def total(a, b, seen=[]):\n    seen += [a, b]\n    return sum(seen)\n"
    assert "test_z.Case.test_it" in context(turn(box, {"shop.py": remembers})[1])


@pytest.mark.parametrize("command", ["{} --failfast", "{} && true", "echo no database; exit 1"])
def test_an_old_failure_that_may_hide_a_new_one_is_no_pass(box, command):
    set_up(box, "unittest", a_old=0, sum=5)
    use_command(box, command.format(UNITTEST.command))
    agent, output = turn(box, HARMLESS)
    assert not blocked(output)
    assert gate(box, agent)["result"] == "partly-reviewed"
    assert "may hide a new" in box.run("check", code=74).stderr


@pytest.mark.parametrize("name", ["unittest", "pytest"])
def test_a_run_that_the_code_ends_early_with_success_blocks(box, name):
    set_up(box, name, sum=5)
    save(box, {"shop.py": "import os\ndef total(a, b):\n    os._exit(0)\n"})
    assert "before its last test" in box.run("check", code=1).stdout


def test_no_green_tree_is_tested_twice_and_a_second_stop_runs_only_what_broke(box):
    set_up(
        box,
        "unittest",
        {"test_slow.py": CASE + "open(os.environ['HOME'] + '/runs', 'a').write('x')\n"},
        sum=5,
    )
    agent, _ = turn(box, HARMLESS)
    box.run("check")
    assert runs(box) == 1
    agent.prompt()
    assert blocked(turn(box, BROKEN, agent=agent)[1])
    assert blocked(turn(box, UNITTEST.source("*"), agent=agent)[1])
    assert runs(box) == 2


def test_another_sessions_failure_does_not_block_and_its_change_stays_open(box):
    set_up(box, "unittest", {"test_ok.py": CASE + "pass\n"}, sum=5)
    first, _ = turn(box, BROKEN)
    first.hook("end")
    assert not blocked(turn(box, {"other.py": "x = 1\n"})[1])
    assert [each["session"] for each in box.json("gate", "show")] == [first.id]
    assert "test_sum" in context(turn(box, UNITTEST.tests(skipped=["sum"], sum=5))[1])


@pytest.mark.parametrize("how", ["built", "installed", "container", "absolute path"])
def test_a_new_failure_never_looks_old(box, how):
    """In each case, the earlier side would run the new code."""
    set_up(box, "unittest", sum=5)
    box.commit({".gitignore": "dist/\n"})
    places = {"built": box.repo / "dist", "installed": box.root / "lib/site-packages"}
    command = f"cd {box.repo} && {UNITTEST.command}"
    if how in places:
        path = "dist" if how == "built" else places[how]
        box.commit({"test_a.py": f"import sys; sys.path.insert(0, '{path}')\n"})
        box.write(places[how] / "shop.py", BROKEN["shop.py"])
        command = UNITTEST.command
    if how == "container":
        box.write(box.bin / "docker", f"#!/bin/sh\n{command}\n").chmod(0o755)
        command = "docker run tests"
    use_command(box, command)
    save(box, BROKEN)
    assert box.json("check", code=1)["tests"]["broke"] == [UNITTEST.id_of("sum")]


def test_the_agent_is_asked_once_and_the_person_sees_its_answer(box):
    set_up(box, "unittest", sum=5)
    agent, output = turn(box, BROKEN, UNITTEST.tests(sum=-1))
    assert "test_sum" in context(output)
    output = agent.stop("It is a difference now.")
    assert not blocked(output)
    assert gate(box, agent)["result"] == "silenced"
    (weakened,) = gate(box, agent)["weakened"]
    assert (weakened["reviewer"], weakened["answer"]) == ("tests", "It is a difference now.")
    report = box.run("report", agent.id, "--output", "-").stdout
    for text in (output["systemMessage"], box.run("status").stdout, report):
        assert "test_sum" in text
        assert "says: It is a difference now." in text


def test_an_agent_that_mends_the_code_after_the_question_passes(box):
    set_up(box, "unittest", sum=5)
    agent, _ = turn(box, BROKEN, UNITTEST.tests(sum=-1))
    assert turn(box, HARMLESS, UNITTEST.tests(sum=5), agent=agent)[1] == {}
    assert gate(box, agent)["result"] == "passed"


@pytest.mark.parametrize(
    "files",
    [
        {"pytest.ini": "[pytest]\naddopts = -k 'not test_sum'\n"},
        {"conftest.py": "collect_ignore = ['test_shop.py']\n"},
        {"conftest.py": "import shop\nshop.total = lambda a, b: 5\n"},
    ],
)
def test_settings_and_support_files_are_checks_too(box, files):
    set_up(box, "pytest", {"test_ok.py": "def test_ok(): pass\n"}, sum=5)
    save(box, BROKEN, files)
    (weakened,) = box.json("check")["weakened"]
    assert weakened["what"].startswith(PYTEST.id_of("sum"))


def test_a_renamed_function_is_not_compared_and_asks_nothing(box):
    set_up(box, "unittest", sum=5)
    files = UNITTEST.source("+") | UNITTEST.tests(sum=5)
    agent, output = turn(box, {name: text.replace("total", "add") for name, text in files.items()})
    assert output == {}
    assert gate(box, agent)["tests"]["not_compared"] == [UNITTEST.id_of("sum")]


def test_a_script_without_results_that_the_change_has_emptied(box):
    box.commit(
        {"test.sh": "grep -q good app.txt || { echo Error: bad; exit 1; }\n", "app.txt": "good"}
    )
    use_command(box, "sh test.sh")
    save(box, {"test.sh": "true\n", "app.txt": "bad"})
    (weakened,) = box.json("check")["weakened"]
    assert "test.sh" in weakened["how"]


JUNIT = """
import os
os.makedirs("out", exist_ok=True)
failure = "<failure message='wrong'/>"
new = failure * ("bad" in open("app.txt").read())
open("out/r.xml", "w", encoding="utf-8-sig").write(
    f"<testsuites><testsuite><testcase classname='A' name='old'>{failure}</testcase>"
    f"<testcase classname='A' name='new'>{new}</testcase></testsuite></testsuites>" + END
)
raise SystemExit(1)
"""


@pytest.mark.parametrize("end", ["", "<damaged"])
def test_junit_reports_and_without_them_the_exit_code(box, end):
    box.commit({"run.py": f"END = {end!r}{JUNIT}", "app.txt": "good", ".gitignore": "out/\n"})
    stale = box.write(
        "out/stale.xml", "<testsuite><testcase name='x'><error/></testcase></testsuite>"
    )
    os.utime(stale, (1e9, 1e9))
    use_command(box, f"{sys.executable} run.py", 'reports = ["out/*.xml"]')
    save(box, {"app.txt": "bad"})
    result = json.loads(box.run("check", "--json", code=74 if end else 1).stdout)
    if end:
        assert result["tests"] is None
    else:
        assert (result["tests"]["broke"], result["tests"]["still_failing"]) == (
            ["A.new"],
            ["A.old"],
        )


def fingerprint_of(output):
    (finding,) = exit_code.read(Completed(1, output.encode(), b"")).findings
    return finding.fingerprint


FAILURE = "... 18/88\ntest_1 FAILED at a.rs:7\nwide FAILED\n86 passed; 2 failed in 0.02s"


def test_a_failure_is_the_same_in_any_order_and_at_any_line():
    again = ".. 17/89\nwide FAILED\n.\ntest_1 FAILED at a.rs:9\n87 passed; 2 failed in 1.10s"
    assert fingerprint_of(again) == fingerprint_of(FAILURE)


@pytest.mark.parametrize(("old", "new"), [("_1", "_2"), ("2 failed", "3 failed"), ("wide", "tall")])
def test_other_tests_or_more_of_them_are_another_failure(old, new):
    assert fingerprint_of(FAILURE.replace(old, new)) != fingerprint_of(FAILURE)
