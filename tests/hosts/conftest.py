"""The fixtures of the tests that run real clients."""

import os
import shutil
import tempfile

import pytest
from clients import CLIENTS
from reviewing import SECRETS

from support.harness import Sandbox


@pytest.fixture
def clients():
    box = Sandbox(tempfile.mkdtemp(prefix="rig"))  # a short path: clients put sockets in it
    (box.root / "tmp").mkdir(mode=0o700)
    box.env |= dict.fromkeys(("TMPDIR", "XDG_RUNTIME_DIR"), str(box.root / "tmp"))
    box.env |= {"SHELL": "/bin/bash", "TERM": "xterm-256color"}
    box.env["PATH"] += f":{os.environ['HOSTS_BIN']}:{os.environ['PATH']}"
    # The system's Node comes first on that path, and may be too old.
    (box.bin / "node").symlink_to(shutil.which("node"))
    box.commit()
    found = {name: client(box) for name, client in CLIENTS.items()}
    box.run("install", *(f"--host={name}" for name in CLIENTS))
    yield found
    for client in found.values():
        client.tmux("kill-server")
    box.close()
    log = box.db.with_name("state.db.log")
    assert not log.exists(), log.read_text()


@pytest.fixture
def client(request, clients):
    """A client that is set as the reviewer of a change, in a repository with secrets."""
    name = request.param
    box = clients[name].box
    box.commit({".gitignore": ".env\ndb.secrets.yaml\n", "lib/plain.py": "ORDINARY = 'text'\n"})
    box.commit({path: f"NOTE=CANARY text in {path}\n" for path in SECRETS})
    box.write("app.py", "print(1)\n")
    config = f'[review]\nreviewers = ["{name}"]\n[reviewers.{name}]\ntimeout = "90s"\n'
    box.config.write_text(config + clients[name].reviewer_settings)
    return clients[name]
