"""Connecting Copilot."""

import os

from reviewstate.core.review.policy import STOP_HOOK_SECONDS
from reviewstate.hosts.copilot import HOST, home
from reviewstate.hosts.hook_settings import Hook, SettingsInstaller
from reviewstate.hosts.install import Installer
from reviewstate.system.documents import Document


class _CopilotInstaller(SettingsInstaller):
    # These spellings of the events select payloads like Claude's.
    hooks = (
        Hook("SessionStart", 60),
        Hook("UserPromptSubmit", 60),
        Hook("PostToolUse", 10, on_bell=True),
        Hook("PostToolUseFailure", 10, on_bell=True),
        Hook("Stop", STOP_HOOK_SECONDS),
        Hook("ErrorOccurred", 10),
        Hook("SessionEnd", 3),
    )
    allows_comments = True

    def hooks_file(self) -> str:
        return os.path.join(home(), "hooks", "reviewstate.json")

    def mcp_file(self) -> str:
        return os.path.join(home(), "mcp-config.json")

    def switch_file(self) -> str:
        return os.path.join(home(), "settings.json")

    def uninstall(self) -> list[Document]:
        hooks, servers = super().uninstall()
        # Copilot takes either file for damaged if it lacks its table.
        if hooks.changed:
            hooks.data.setdefault("hooks", {})
        if servers.changed:
            servers.data.setdefault(self.mcp_table, {})
        return [hooks, servers]


INSTALLER: Installer = _CopilotInstaller(HOST)
