"""The log says "passed" only of what some reviewer checked."""

import os

from support.gating import TOKEN, blocked, result_of


def test_a_file_that_is_too_large_makes_a_pass_partial(gated, agent):
    os.truncate(gated.write("huge.py", ""), 70 * 2**20)
    agent.write("app.py", "fine\n")
    assert agent.stop()["systemMessage"].count("huge.py") == 1
    assert result_of(agent) == "partly-reviewed"


def test_a_pass_of_the_index_does_not_hide_uncovered_files(gated, agent):
    gated.configure(own='files = ["*.py"]')
    before = (gated.repo / "app.py").read_text()
    agent.sh("echo staged >> app.py && git add app.py")
    gated.write("app.py", before)
    agent.write("main.go", "package main\n")
    assert "main.go" in agent.stop()["systemMessage"]
    assert result_of(agent) == "partly-reviewed"


def test_documentation_whose_secret_is_dismissed_has_passed_no_reviewer(gated, agent):
    gated.configure('[privacy]\nsecret_scan = "block-all"', own='files = ["*.py"]')
    agent.write("README.md", TOKEN)
    assert blocked(agent.stop())
    ((fingerprint,),) = gated.sql("SELECT fingerprint FROM v_findings")
    gated.run("ledger", "dismiss", fingerprint, "--reason", "an example")
    assert gated.json("check")["reason"] == "not-needed"


def test_a_session_names_the_reviewers_of_all_its_turns_and_no_file_that_it_put_back(gated, agent):
    gated.configure(reviewers='["ruff", "mine"]', own='files = ["*.go"]')
    for name, content in [("app.py", "x = 1\n"), ("app.py", "one = 1\ntwo = 2\n"), ("a.go", "x")]:
        agent.prompt()
        agent.write(name, content)
        assert agent.stop() == {}
    shown = gated.json("session", "show", agent.id)
    assert (shown["gate"]["reviewer"], shown["files"]) == ("ruff, mine", ["a.go"])
