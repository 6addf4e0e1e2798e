"""Sending mail as an agent would."""

import json

from support.harness import wait_until


def send(agent, to, body, kind="request"):
    done = agent.shell("mail", "send", "--to", to.id, "--kind", kind, "--json", "-", stdin=body)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def replies(box):
    return box.sql("SELECT status, body FROM v_mail WHERE kind = 'reply'")


def ask(box, asker, target, *more):
    asking = box.spawn("mail", "ask", "--from", asker.id, "--to", target.id, *more, "Well?")
    wait_until(lambda: box.sql("SELECT 1 FROM v_mail WHERE sender = ? AND kind = 'ask'", asker.id))
    return asking
