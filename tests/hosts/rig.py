"""The real clients, each with its own mock model, in one scratch home."""

import json
import os
import shlex
import socket
import subprocess
import time
from pathlib import Path

from mock_model import MockModel

from support import spoken
from support.harness import wait_until

KEY = "dummy-key-for-the-mock-model"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def add_settings(path, **settings):
    write(path, json.loads(path.read_text()) | settings)


def say(text, **more):
    return {"text": text, **more}


def our_processes(box):
    return subprocess.run(["pgrep", "-f", str(box.db)], capture_output=True).stdout.split()


def states(box):
    return [session["state"] for session in box.json("who")]


def prompts(box, session):
    return [text for kind, text in spoken(box, session) if kind == "user"]


def replies(box):
    return box.sql("SELECT status FROM v_mail WHERE kind = 'reply'")


class Client:
    """A subclass in `NAME_client.py` sets its client up, and spells the steps that call tools."""

    wakes = False
    reports_cache_writes = True
    # The skills that come with it are named even to a reviewer that cannot use them.
    lists_own_skills = False
    reviewer_settings = ""
    # What its screen shows while it asks for permission.
    permission_prompt = ""

    def __init__(self, box):
        interfaces = [name for _, name in socket.if_nameindex()]
        assert interfaces == ["lo"], "run the clients through scripts/test-hosts only"
        self.box, self.name = box, type(self).__name__.lower()
        self.exe = str(Path(os.environ["HOSTS_BIN"], self.name))
        self.log = box.root / f"{self.name}-requests.jsonl"
        self.model = MockModel(self.log)
        box.env |= self.configure(box.home, box.repo, self.model.url)

    def ask_for_permissions(self):
        """Start it, from now on, so that it asks before it runs a command."""
        self.interactive = self.cautious

    def needing_permission(self, command):
        return self.shell(command)

    def launch(self, prompt, *script):
        self.model.script = list(script)
        child = self.box.spawn(program=self.headless(prompt))
        child.stdin.close()
        child.stdin = None
        return child

    def run(self, prompt, *script):
        child = self.launch(prompt, *script)
        output = child.communicate(timeout=120)
        assert child.returncode == 0, output
        return output

    def requests(self):
        lines = self.log.read_text().splitlines() if self.log.exists() else []
        return [json.dumps(r["body"]) for r in map(json.loads, lines) if r["agent"]]

    def saw(self, text):
        return any(json.dumps(text)[1:-1] in request for request in self.requests())

    def session(self):
        rows = self.box.sql("SELECT id FROM v_sessions WHERE host = ?", self.name)
        return rows[0][0] if rows else None

    def tmux(self, *args):
        argv = ["tmux", "-S", str(self.box.root / f"tmux-{self.name}"), *args]
        return subprocess.run(
            argv, cwd=self.box.repo, env=self.box.env, capture_output=True, text=True
        ).stdout

    def shows(self, text):
        return text.lower() in self.tmux("capture-pane", "-p").lower()

    def open_terminal(self):
        self.tmux("new-session", "-d", "-x", "150", "-y", "45", shlex.join(self.interactive()))
        wait_until(lambda: self.shows(self.ready), 60)
        time.sleep(2)

    def type(self, text, *script):
        self.model.script = list(script)
        self.tmux("send-keys", "-l", text)
        time.sleep(1.2)  # sooner, and Enter is taken for part of a paste
        self.tmux("send-keys", "Enter")
