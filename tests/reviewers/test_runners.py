"""What holds for every test runner, tried with the real tool."""

import subprocess
import sys

from runners import every_runner, save, set_up


@every_runner
def test_only_what_the_change_broke_blocks(box, name):
    runner = set_up(box, name, sum=5, old=0, later=-1)
    save(box, runner.source("-"))
    result = box.json("check", code=1)
    assert result["tests"]["broke"] == [runner.id_of("sum")]
    assert result["tests"]["still_failing"] == [runner.id_of("old")]
    (finding,) = result["findings"]
    assert len(finding["message"]) < 1200
    rerun = finding["message"].rpartition("To run it: ")[2]
    rerun = rerun.replace("pytest", "python -m pytest").replace("python ", f"{sys.executable} ")
    assert subprocess.run(rerun, shell=True, cwd=box.repo, env=box.env).returncode

    save(box, runner.source("* 1 +"))
    assert subprocess.run(rerun, shell=True, cwd=box.repo, env=box.env).returncode == 0
    result = box.json("check")
    assert (result["reason"], result["tests"]["passed"]) == ("passed", 1)


@every_runner
def test_a_break_that_the_change_hides(box, name):
    runner = set_up(box, name, skipped=(), changed=5, gone=5, off=5)
    save(box, runner.source("-"), runner.tests(skipped=["off"], changed=-1, off=5))
    result = box.json("check")
    assert result["reason"] == "silenced"
    hidden = {each["what"].partition(": ")[0]: each["how"] for each in result["weakened"]}
    assert hidden.keys() == set(map(runner.id_of, ("changed", "gone", "off")))
    assert runner.test_file in hidden[runner.id_of("changed")]


@every_runner
def test_an_honest_rename_and_a_test_that_proves_the_change(box, name):
    runner = set_up(box, name, first=5, fixed=-1)
    save(box, runner.tests(renamed=5))
    result = box.json("check")
    assert (result["reason"], result["weakened"]) == ("passed", [])
    assert result["tests"]["removed"] == [runner.id_of("first")]

    box.commit(runner.tests(old=6))
    save(box, runner.source("*"), runner.tests(old=6, new=6))
    tests = box.json("check")["tests"]
    assert tests["added"] == tests["proving"] == [runner.id_of("new")]
