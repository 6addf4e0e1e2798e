"""Gemini CLI in the rig."""

from rig import KEY, Client, write


class Gemini(Client):
    ready = "Type your message"
    permission_prompt = "Allow once"
    reports_cache_writes = False
    # Else a router is asked first.
    reviewer_settings = 'model = "gemini-2.5-pro"\n'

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

    def cautious(self):
        return [self.exe, "-m", "gemini-2.5-pro"]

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

    def read(self, name):
        return {"tool": "read_file", "args": {"file_path": str(name)}}

    def search(self, word, name="."):
        return {"tool": "grep_search", "args": {"pattern": word, "dir_path": str(name)}}
