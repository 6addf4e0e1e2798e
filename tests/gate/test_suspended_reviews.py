"""A review that is suspended or stuck holds no other up."""

import os
import signal

from support.harness import wait_until


def test_a_suspended_check_does_not_hold_a_stop_up(gated):
    agent = gated.agent().start()
    agent.prompt()
    agent.edit("app.py", "WAIT\n")
    check = gated.spawn("check")
    wait_until(gated.reviewed)
    check.send_signal(signal.SIGSTOP)
    os.waitpid(check.pid, os.WUNTRACED)
    (gated.root / "go").touch()
    assert agent.stop() == {}
    check.send_signal(signal.SIGCONT)
    assert check.wait() == 0


def test_another_review_is_awaited_no_longer_than_the_reviewers_timeout(gated):
    gated.write("app.py", "HANG\n")
    first = gated.spawn("check")
    wait_until(gated.reviewed)
    gated.configure(own='timeout = "200ms"')
    assert "timed out" in gated.run("check", code=74).stderr
    assert first.poll() is None
