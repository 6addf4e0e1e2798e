"""Codex in the rig."""

import json
import time

from rig import KEY, Client, write


class Codex(Client):
    ready = "hooks"
    permission_prompt = "Would you like to run"
    wakes = True
    uses_scripts = False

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

    def use_default_model(self):
        """Leave the model to Codex, whose default calls its tools from a script."""
        config = self.box.home / ".codex/config.toml"
        config.write_text(config.read_text().replace('model = "gpt-5.5"\n', ""))
        self.uses_scripts = True

    def call(self, tool, arguments):
        if not self.uses_scripts:
            return {"tool": tool, "args": arguments}
        return {"tool": "exec", "args": f"text(await tools.{tool}({json.dumps(arguments)}));"}

    def interactive(self):
        return [self.exe, "-s", "workspace-write", "-a", "never"]

    def cautious(self):
        return [self.exe, "-s", "workspace-write", "-a", "on-request"]

    def needing_permission(self, command):
        escalated = {"sandbox_permissions": "require_escalated", "justification": "May I?"}
        return self.call("exec_command", {"cmd": command, **escalated})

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
        return self.call(
            "apply_patch", f"*** Begin Patch\n*** Add File: {name}\n+{text}\n*** End Patch\n"
        )

    def replace(self, name, old, new):
        patch = f"*** Begin Patch\n*** Update File: {name}\n@@\n-{old}\n+{new}\n*** End Patch\n"
        return [self.call("apply_patch", patch)]

    def shell(self, command):
        return self.call("exec_command", {"cmd": command})

    def mcp(self, tool, **arguments):
        return {"tool": tool, "namespace": "mcp__reviewstate", "args": arguments}

    def read(self, name):
        return self.shell(f"cat '{name}'")

    def search(self, word, name="."):
        return self.shell(f"grep -r {word} '{name}'")
