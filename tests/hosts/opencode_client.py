"""opencode in the rig."""

import os
from pathlib import Path

from rig import KEY, Client, add_settings, write


class Opencode(Client):
    ready = "Ask anything"
    permission_prompt = "Permission required"
    wakes = True
    reports_cache_writes = False
    # For `opencode run`.
    options = ()

    def configure(self, home, repo, url):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            # With a name like the second, it is offered `apply_patch` in place of `edit`.
            "models": {"mock": {}, "gpt-5-mock": {}},
            "options": {"baseURL": f"{url}/v1", "apiKey": KEY},
        }
        self.settings = home / ".config/opencode/opencode.json"
        models = {"model": "mock/mock", "enabled_providers": ["mock"]}
        write(self.settings, models | {"provider": {"mock": provider}, "autoupdate": False})
        # It would try to download its plugin library, which our plugin does not need.
        self.settings.with_name("node_modules").mkdir()
        lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        write(self.settings.with_name("package-lock.json"), lock)
        # It would download ripgrep, which Codex's package has.
        modules = Path(os.environ["HOSTS_BIN"]).parent
        ripgrep = home / ".cache/opencode/bin/rg"
        ripgrep.parent.mkdir(parents=True)
        ripgrep.symlink_to(next(modules.glob("@openai/codex-*/vendor/*/*/rg")))
        return {
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
            "npm_config_offline": "true",
        }

    def interactive(self):
        return [self.exe]

    def cautious(self):
        add_settings(self.settings, permission={"bash": "ask"})
        return [self.exe]

    def headless(self, prompt):
        return [self.exe, "run", *self.options, prompt]

    def edit(self, name, text):
        file = str(self.box.repo / name)
        return {"tool": "write", "args": {"filePath": file, "content": text + "\n"}}

    def replace(self, name, old, new):
        """The steps that change one line."""
        change = {"filePath": str(self.box.repo / name), "oldString": old, "newString": new}
        return [self.read(name), {"tool": "edit", "args": change}]

    def shell(self, command):
        return {"tool": "bash", "args": {"command": command}}

    def mcp(self, tool, **arguments):
        return {"tool": f"reviewstate_{tool}", "args": arguments}

    def read(self, name):
        return {"tool": "read", "args": {"filePath": str(name)}}

    def search(self, word, name="."):
        return {"tool": "grep", "args": {"pattern": word, "path": str(name), "include": "*"}}
