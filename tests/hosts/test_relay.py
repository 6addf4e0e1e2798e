"""One request through three real clients, and its answer back."""

import re

import pytest
from rig import say

from support.harness import wait_until

pytestmark = pytest.mark.hosts


def test_a_request_goes_from_pi_to_opencode_to_claude_and_back(clients):
    pi, opencode, claude = (clients[name] for name in ("pi", "opencode", "claude"))
    box = pi.box

    def work_until(client, kind):
        """A tool call that ends once such mail is there for the client."""
        query = "SELECT 1 FROM v_mail WHERE kind = ? AND recipient = ?"
        return lambda _: (
            wait_until(lambda: box.sql(query, kind, client.session()), 120) and client.shell("true")
        )

    def request(client, to, body):
        return client.shell(f"{box.program[0]} mail send --to {to} --kind request '{body}'")

    def pass_on(seen):
        return say(f"Claude says {re.search(r'port [0-9]+', seen)[0]}.")

    working = [
        claude.launch("Work", work_until(claude, "request"), say("It is port 8042.")),
        opencode.launch(
            "Work",
            work_until(opencode, "request"),
            request(opencode, "claude-repo-1", "Pi wants the port."),
            work_until(opencode, "reply"),
            pass_on,
        ),
    ]
    wait_until(lambda: claude.session() and opencode.session(), 90)
    pi.run(
        "Ask",
        request(pi, "opencode-repo-1", "Which port is it?"),
        work_until(pi, "reply"),
        say("Thanks."),
    )
    assert [child.wait(60) for child in working] == [0, 0]
    assert pi.saw("Claude says port 8042.")
    assert box.sql("SELECT sender, recipient, kind, status FROM v_mail") == [
        (pi.session(), opencode.session(), "request", ""),
        (opencode.session(), claude.session(), "request", ""),
        (claude.session(), opencode.session(), "reply", "done"),
        (opencode.session(), pi.session(), "reply", "done"),
    ]
