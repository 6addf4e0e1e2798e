"""What `status` says needs the person."""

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
