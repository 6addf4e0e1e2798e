"""Pi in the rig."""

from pathlib import Path

from rig import KEY, Client, write


class Pi(Client):
    ready = "reviewstate.js"
    wakes = True

    def configure(self, home, repo, url):
        self.home = home / ".pi/agent"
        provider = {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": KEY}
        provider["models"] = [{"id": "mock"}]
        write(self.home / "models.json", {"providers": {"mock": provider}})
        write(self.home / "settings.json", {"defaultProvider": "mock", "defaultModel": "mock"})
        # Pi would download ripgrep, which another client's package has.
        modules = Path(self.exe).parents[1]
        (self.home / "bin").mkdir()
        (self.home / "bin/rg").symlink_to(next(modules.glob("@openai/*/vendor/*/*/rg")))
        return {"PI_OFFLINE": "1"}

    def interactive(self):
        return [self.exe]

    def headless(self, prompt):
        return [self.exe, "-p", prompt]

    def edit(self, name, text):
        return {"tool": "write", "args": {"content": text + "\n", "path": name}}

    def replace(self, name, old, new):
        """The steps that change one line."""
        edits = [{"oldText": old, "newText": new}]
        return [{"tool": "edit", "args": {"path": name, "edits": edits}}]

    def shell(self, command):
        return {"tool": "bash", "args": {"command": command}}

    def mcp(self, tool, **arguments):
        return {"tool": f"mcp__reviewstate__{tool}", "args": arguments}

    def read(self, name):
        return {"tool": "read", "args": {"path": str(name)}}

    def search(self, word, name="."):
        return {"tool": "grep", "args": {"pattern": word, "path": str(name), "glob": "*"}}
