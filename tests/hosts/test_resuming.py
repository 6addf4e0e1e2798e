"""The command that `session show` gives takes the real conversation up again."""

import time

import pytest
from clients import CLIENTS
from rig import say

from support.harness import wait_until

pytestmark = pytest.mark.hosts


@pytest.mark.parametrize("name", CLIENTS)
def test_the_resume_command_works_from_another_directory(clients, name):
    client = clients[name]
    box = client.box
    box.commit({"sub dir/app.py": "one = 1\n"})
    client.run("Look around", client.shell("cd 'sub dir' && ls"), say("I saw a marzipan pig."))
    command = box.json("session", "show", client.session())["resume_command"]
    client.tmux("new-session", "-d", "-x", "150", "-y", "45", "-c", "/", f"{command}; sleep 60")

    def is_resumed():
        if client.shows("Trust all") or client.shows("Use existing model"):
            time.sleep(2)  # sooner, and the keys are dropped
            client.tmux("send-keys", "Down", "Enter")
            time.sleep(2)
        return client.shows("marzipan pig")

    try:
        wait_until(is_resumed, 60)
    finally:
        print(command, client.tmux("capture-pane", "-p"))
