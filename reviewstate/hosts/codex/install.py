"""Connecting Codex."""

import os
import shlex

from reviewstate.config.settings import STOP_HOOK_SECONDS
from reviewstate.hosts.codex import HOST, home
from reviewstate.hosts.hook_settings import Hook, SettingsInstaller
from reviewstate.hosts.install import Installer
from reviewstate.util.documents import Document
from reviewstate.util.jsontext import Object

# A shell script that runs its arguments as a command, but only if the event contains "failed".
_ONLY_IF_FAILED = 'e=$(cat); case $e in *\\"failed\\"*) printf %s "$e" | "$@";; esac'


class _CodexInstaller(SettingsInstaller):
    hooks = (
        Hook("SessionStart", 60),
        Hook("UserPromptSubmit", 60),
        Hook("PostToolUse", 10, on_bell=True),
        Hook("PermissionRequest", 10, observes=True),
        Hook("Stop", STOP_HOOK_SECONDS),
        Hook("Interrupt", 3),
        Hook("PostModelRequest", 10),
        Hook("SessionEnd", 3),
    )
    mcp_table = "mcp_servers"
    next_step = (
        "Codex runs hooks only once you approve them: start `codex` and trust them (/hooks)."
    )
    without_mcp = "For Codex to send mail from its sandbox, add the [mcp] extra and install again."

    def hooks_file(self) -> str:
        return os.path.join(home(), "hooks.json")

    def mcp_file(self) -> str:
        return os.path.join(home(), "config.toml")

    def switch_file(self) -> str:
        return self.mcp_file()

    def is_switched_off(self, settings: Document) -> bool:
        return not settings.table("features").get("hooks", True)

    def mcp_entry(self, argv: list[str], seconds: int) -> Object:
        return {"command": argv[0], "args": argv[1:], "tool_timeout_sec": seconds}

    def handler(self, hook: Hook, command: str) -> Object:
        if hook.event == "PostModelRequest":
            # This fires for every model request, and only a failed one is worth starting Python.
            command = f"sh -c {shlex.quote(_ONLY_IF_FAILED)} sh {command}"
        return super().handler(hook, command)


INSTALLER: Installer = _CodexInstaller(HOST)
