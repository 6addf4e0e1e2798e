"""Qwen Code in the rig."""

import os
import re

from rig import KEY, Client, write

_COPY = r"The files are in (\S+?)\.\\n"


class Qwen(Client):
    ready = "Type your message"
    permission_prompt = "allow once"
    wakes = True
    reports_cache_writes = False
    lists_own_skills = True

    def configure(self, home, repo, url):
        settings = {
            "security": {"auth": {"selectedType": "openai"}},
            "general": {"enableAutoUpdate": False},
            "privacy": {"usageStatisticsEnabled": False},
            # Each of these would take steps of the script.
            "ui": {"enableFollowupSuggestions": False},
            "memory": {"enableManagedAutoMemory": False, "enableManagedAutoDream": False},
            # Not in the environment, where other clients would find them.
            "env": {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": KEY, "OPENAI_MODEL": "mock"},
        }
        write(home / ".qwen/settings.json", settings)
        return {}

    def interactive(self):
        return [self.exe, "--approval-mode", "yolo"]

    def cautious(self):
        return [self.exe, "--approval-mode", "default"]

    def headless(self, prompt):
        return [*self.interactive(), "-p", prompt]

    def edit(self, name, text):
        file = {"file_path": str(self.box.repo / name)}
        return {"tool": "write_file", "args": file | {"content": text + "\n"}}

    def replace(self, name, old, new):
        file = {"file_path": str(self.box.repo / name)}
        change = {"old_string": old, "new_string": new}
        return [{"tool": "read_file", "args": file}, {"tool": "edit", "args": file | change}]

    def shell(self, command):
        return {"tool": "run_shell_command", "args": {"command": command}}

    def mcp(self, tool, **arguments):
        return {"tool": f"mcp__reviewstate__{tool}", "args": arguments}

    def read(self, name):
        if os.path.isabs(name):
            return {"tool": "read_file", "args": {"file_path": str(name)}}
        # The tool takes only absolute paths, and the review's request says where its copy is.
        return lambda request: self.read(os.path.join(re.search(_COPY, request)[1], name))

    def search(self, word, name="."):
        return {"tool": "grep_search", "args": {"pattern": word, "path": str(name)}}
