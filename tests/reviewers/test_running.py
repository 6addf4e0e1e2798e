"""Reviewers that hang or are ill-defined."""

import pytest
from harness import wait_until

from reviewstate.system import process


@pytest.mark.parametrize("how", ["timeout", "killed"])
def test_a_hung_reviewer_ends_with_its_children(gated, how):
    gated.configure(own='timeout = "1s"' if how == "timeout" else "")
    gated.write("app.py", "HANG\n")
    check, marker = gated.spawn("check"), gated.root / "child"
    child = process.token_of(int(wait_until(lambda: marker.exists() and marker.read_text())))
    if how == "killed":
        check.kill()
    else:
        assert "timed out" in check.communicate()[1]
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
