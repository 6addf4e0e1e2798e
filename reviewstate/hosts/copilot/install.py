"""Connecting Copilot."""

import os

from reviewstate.config.settings import STOP_HOOK_SECONDS
from reviewstate.hosts.copilot import HOST, home
from reviewstate.hosts.hook_settings import Hook, SettingsInstaller
from reviewstate.hosts.install import Installer, Removal, SettingsEdit
from reviewstate.util import files
from reviewstate.util.jsonc import without_comments


class _CopilotInstaller(SettingsInstaller):
    # These spellings of the events select payloads like Claude's.
    hooks = (
        Hook("SessionStart", 60),
        Hook("UserPromptSubmit", 60),
        Hook("PostToolUse", 10, on_bell=True),
        Hook("PostToolUseFailure", 10, on_bell=True),
        Hook("Notification", 10, observes=True),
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

    def uninstall(self) -> list[SettingsEdit]:
        hooks, servers = self._edit({}, None)
        # Copilot takes either file for damaged if it lacks its table.
        if servers.changed:
            servers.data.setdefault(self.mcp_table, {})
        if not hooks.changed:
            return [servers]
        if not hooks.data and _is_as_we_made_it(hooks.path):
            return [Removal(hooks.path), servers]
        hooks.data.setdefault("hooks", {})
        return [hooks, servers]


def _is_as_we_made_it(path: str) -> bool:
    """Tell whether the user has left the file alone: it is no link, and has no comments."""
    text = files.read_bytes(path).decode(errors="replace")
    return not os.path.islink(path) and without_comments(text) == text


INSTALLER: Installer = _CopilotInstaller(HOST)
