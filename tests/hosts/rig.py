"""The real clients, each with its own mock model, in one scratch home."""

import json
import os
import shlex
import socket
import subprocess
import time
from pathlib import Path

from harness import wait_until
from mock_model import MockModel

KEY = "dummy-key-for-the-mock-model"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


class Client:
    def __init__(self, box):
        interfaces = [name for _, name in socket.if_nameindex()]
        assert interfaces == ["lo"], "run the clients through scripts/test-hosts only"
        self.box, self.name = box, type(self).__name__.lower()
        self.exe = str(Path(os.environ["HOSTS_BIN"], self.name))
        self.log = box.root / f"{self.name}-requests.jsonl"
        self.model = MockModel(self.log)
        box.env |= self.configure(box.home, box.repo, self.model.url)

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


class Claude(Client):
    ready = "accept edits"

    def configure(self, home, repo, url):
        trusted = {str(repo): {"hasTrustDialogAccepted": True}}
        approved = {"approved": [KEY[-20:]]}
        write(
            home / ".claude.json",
            {
                "hasCompletedOnboarding": True,
                "customApiKeyResponses": approved,
                "projects": trusted,
            },
        )
        quiet = (
            "DISABLE_AUTOUPDATER",
            "DISABLE_TELEMETRY",
            "DISABLE_ERROR_REPORTING",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
        )
        return {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": KEY,
            **dict.fromkeys(quiet, "1"),
        } | {"CLAUDE_CODE_TMPDIR": self.box.env["TMPDIR"]}

    def interactive(self):
        return [
            self.exe,
            "--allowedTools",
            "Bash,Write,mcp__reviewstate",
            "--permission-mode",
            "acceptEdits",
        ]

    def headless(self, prompt):
        return [*self.interactive(), "-p", prompt]

    def edit(self, name, text):
        return {
            "tool": "Write",
            "args": {"file_path": str(self.box.repo / name), "content": text + "\n"},
        }

    def replace(self, name, old, new):
        """The steps that change one line."""
        file = {"file_path": str(self.box.repo / name)}
        change = {"old_string": old, "new_string": new}
        return [{"tool": "Read", "args": file}, {"tool": "Edit", "args": file | change}]

    def shell(self, command):
        return {"tool": "Bash", "args": {"command": command}}

    def mcp(self, tool, **arguments):
        return {"tool": f"mcp__reviewstate__{tool}", "args": arguments}


class Codex(Client):
    ready = "hooks"

    def configure(self, home, repo, url):
        write(
            home / ".codex/config.toml",
            'model = "gpt-5.5"\nmodel_provider = "mock"\ncheck_for_update_on_startup = false\n'
            "[analytics]\nenabled = false\n[feedback]\nenabled = false\n"
            "[features]\ndaemon_updates = false\nplugins = false\n"
            f'[model_providers.mock]\nname = "mock"\nbase_url = "{url}/v1"\n'
            'env_key = "MOCK_API_KEY"\nwire_api = "responses"\n'
            f'[projects."{repo}"]\ntrust_level = "trusted"\n',
        )
        return {"MOCK_API_KEY": KEY}

    def interactive(self):
        return [self.exe, "-s", "workspace-write", "-a", "never"]

    def headless(self, prompt):  # the flag stands in for the user's approval of our hooks
        return [
            self.exe,
            "exec",
            "--dangerously-bypass-hook-trust",
            "-s",
            "workspace-write",
            prompt,
        ]

    def open_terminal(self):
        super().open_terminal()
        self.tmux("send-keys", "Down", "Enter")  # "Trust all"
        time.sleep(4)
        if self.shows("Use existing model"):
            self.tmux("send-keys", "Down", "Enter")
            time.sleep(4)

    def edit(self, name, text):
        text = text.replace("\n", "\n+")
        return {
            "tool": "apply_patch",
            "args": f"*** Begin Patch\n*** Add File: {name}\n+{text}\n*** End Patch\n",
        }

    def replace(self, name, old, new):
        patch = f"*** Begin Patch\n*** Update File: {name}\n@@\n-{old}\n+{new}\n*** End Patch\n"
        return [{"tool": "apply_patch", "args": patch}]

    def shell(self, command):
        return {"tool": "exec_command", "args": {"cmd": command}}

    def mcp(self, tool, **arguments):
        return {"tool": tool, "namespace": "mcp__reviewstate", "args": arguments}


class Gemini(Client):
    ready = "Type your message"

    def configure(self, home, repo, url):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
        }
        write(home / ".gemini/settings.json", settings)
        write(home / ".gemini/trustedFolders.json", {str(repo): "TRUST_FOLDER"})
        return {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY}

    def interactive(self):
        return [self.exe, "-m", "gemini-2.5-pro", "--approval-mode", "yolo"]

    def headless(self, prompt):
        return [*self.interactive(), "-p", prompt]

    def edit(self, name, text):
        return {
            "tool": "write_file",
            "args": {"file_path": str(self.box.repo / name), "content": text + "\n"},
        }

    def replace(self, name, old, new):
        change = {"old_string": old, "new_string": new, "instruction": "Change the line."}
        return [{"tool": "replace", "args": {"file_path": name, **change}}]

    def shell(self, command):
        return {"tool": "run_shell_command", "args": {"command": command}}

    def mcp(self, tool, **arguments):
        return {"tool": f"mcp_reviewstate_{tool}", "args": arguments}


CLIENTS = {"claude": Claude, "codex": Codex, "gemini": Gemini}
