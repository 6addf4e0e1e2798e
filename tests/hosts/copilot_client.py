"""GitHub Copilot CLI in the rig."""

import functools
import tempfile

from rig import KEY, Client, write


@functools.cache
def package_cache():
    """It unpacks 235 MB on its first start, which is not to happen in every test."""
    return tempfile.TemporaryDirectory(prefix="copilot-package")


class Copilot(Client):
    ready = "commands"
    permission_prompt = "Do you want to run"

    def configure(self, home, repo, url):
        write(home / ".copilot/config.json", {"trustedFolders": [str(repo)]})
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PKG_CACHE_HOME": package_cache().name,
            "COPILOT_MODEL": "mock",
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_PROVIDER_API_KEY": KEY,
        }

    def interactive(self):
        return [self.exe, "--allow-all-tools"]

    def cautious(self):
        return [self.exe]

    def headless(self, prompt):
        return [*self.interactive(), "-p", prompt]

    def edit(self, name, text):
        file = {"path": str(self.box.repo / name)}
        return {"tool": "create", "args": file | {"file_text": text + "\n"}}

    def replace(self, name, old, new):
        file = {"path": str(self.box.repo / name)}
        return [{"tool": "edit", "args": file | {"old_str": old, "new_str": new}}]

    def shell(self, command):
        return {"tool": "bash", "args": {"command": command, "description": "Run it"}}

    def mcp(self, tool, **arguments):
        return {"tool": f"reviewstate-{tool}", "args": arguments}

    def read(self, name):
        return {"tool": "view", "args": {"path": str(name)}}

    def search(self, word, name="."):
        how = {"output_mode": "content", "glob": "*"}
        return {"tool": "grep", "args": {"pattern": word, "paths": str(name), **how}}
