"""Reviewers that hang or are ill-defined."""

from reviewstate.util import process

from support.harness import wait_until


def child_of_reviewer(box):
    marker = box.root / "child"
    pid = marker.exists() and marker.read_text()
    return pid and process.token_of(int(pid))


def test_a_hung_reviewer_and_its_children_end_with_a_killed_check(gated):
    gated.write("app.py", "HANG\n")
    check = gated.spawn("check")
    child = wait_until(lambda: child_of_reviewer(gated))
    check.kill()
    wait_until(lambda: not process.is_alive(child))


def test_a_hung_reviewer_and_its_children_end_at_the_timeout(gated):
    gated.write("app.py", "HANG\n")
    # On a busy machine, a short time may be up before the reviewer has a child.
    for seconds in (0.3, 1, 5, 30):
        gated.configure(own=f'timeout = "{seconds}s"')
        assert "timed out" in gated.run("check", code=74).stderr
        child = child_of_reviewer(gated)
        if child:
            break
    assert child
    wait_until(lambda: not process.is_alive(child))


def test_bad_reviewers_are_named(gated):
    gated.write("app.py", "x\n")
    gated.write("tool", "#!/bin/sh\ntouch ran\n").chmod(0o755)
    for command, code, cause in (
        ('"tool", "{typo}"', 64, "{typo}"),
        ('"tool"', 74, "not found"),
        ('"./tool"', 74, "not found"),
    ):
        gated.config.write_text(
            f'[review]\nreviewers = ["x"]\n[reviewers.x]\ncommand = [{command}]'
        )
        assert (
            cause in gated.run("check", code=code, env={"PATH": f".::{gated.env['PATH']}"}).stderr
        )
    assert not (gated.repo / "ran").exists()
