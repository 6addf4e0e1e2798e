"""Claude Code in the rig."""

from rig import KEY, Client, write


class Claude(Client):
    ready = "accept edits"
    permission_prompt = "Do you want to proceed"
    wakes = True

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

    def cautious(self):
        self.ready = "shortcuts"
        return [self.exe, "--permission-mode", "default"]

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

    def read(self, name):
        return {"tool": "Read", "args": {"file_path": str(name)}}

    def search(self, word, name="."):
        where = {"path": str(name), "glob": "*"}
        return {"tool": "Grep", "args": {"pattern": word, "output_mode": "content", **where}}
