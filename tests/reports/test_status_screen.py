"""What `status` says needs the person."""

import re

import pytest


@pytest.mark.parametrize("how", ["fix", "waive"])
def test_status_asks_for_the_person_until_the_change_is_settled(gated, how):
    def needs():
        found = gated.json("status")
        return len(found["blocked"]), len(found["findings"])

    agent = gated.agent(session="s").start()
    agent.edit("app.py", "BUG\n")
    for _ in range(3):
        agent.stop()
    gated.run("session", "update", "s", "--state", "editing")
    assert needs() == (1, 1)
    if how == "fix":
        agent.edit("app.py", "fine\n")
        agent.stop()
    else:
        gated.run("gate", "waive", "--session", "s")
    assert needs() == (0, 0)


def test_a_hand_over_waits_while_a_stash_holds_it_and_not_once_it_is_undone(gated):
    gated.configure(review="escalate_after_turns = 2")
    agent = gated.agent(session="s").start()
    agent.prompt()
    agent.write("app.py", "BUG\n")
    assert "Fix it, then" in agent.stop()["reason"]
    agent.stop()
    gated.git("stash")
    assert "open-change" in gated.run("status").stdout
    gated.git("stash", "pop")
    assert "session undo s --turn 2" in gated.run("session", "undo", "last").stdout
    assert "Needs you    nothing" in gated.run("status").stdout
    gated.agent().start()  # which closes what is finished
    screen = gated.run("status").stdout
    assert "Needs you    nothing" in screen
    assert "gate: nothing left to review" in screen


def test_the_output_of_a_failed_check_is_kept_short_for_the_person(gated):
    gated.config.write_text(
        '[review]\nreviewers = ["tests"]\nescalate_after_turns = 1\n[reviewers.tests]\n'
        'command = ["sh", "-c", "seq -f line%g 30; ! grep -q one.=.2 app.py"]\n'
        'format = "exit-code"\n'
    )
    agent = gated.agent(session="s").start()
    agent.write("app.py", "one = 2\n")
    agent.stop()
    assert re.search(r"\w{12} tests: `.*` exited with 1\.\n", gated.run("status", "--all").stdout)
    conversation = gated.run("chat", "show", "--session", "s").stdout
    assert "line30" in conversation
    assert "line20" not in conversation
    page = gated.run("report", "--session", "s", "--output", "-").stdout
    assert ">line30</summary><pre>line1\n" in page
