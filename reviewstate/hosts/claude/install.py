"""Connecting Claude Code."""

import os

from reviewstate.config.settings import STOP_HOOK_SECONDS
from reviewstate.hosts.claude import HOST
from reviewstate.hosts.hook_settings import WAITER_SECONDS, Hook, SettingsInstaller
from reviewstate.hosts.install import Installer
from reviewstate.util.jsontext import Object


class _ClaudeInstaller(SettingsInstaller):
    hooks = (
        Hook("SessionStart", 60),
        Hook("SessionStart", WAITER_SECONDS, waits=True),
        Hook("UserPromptSubmit", 60),
        # A waiting hook exits when it wakes the session, so each prompt starts a new one.
        # The one at Stop is not enough, because Esc and API errors skip Stop.
        Hook("UserPromptSubmit", WAITER_SECONDS, waits=True),
        Hook("PostToolUse", 10, on_bell=True),
        Hook("PostToolUseFailure", 10, on_bell=True),
        Hook("PermissionRequest", 10, observes=True),
        Hook("Stop", STOP_HOOK_SECONDS),
        Hook("Stop", WAITER_SECONDS, waits=True),
        Hook("StopFailure", 10),
        Hook("SessionEnd", 3),
    )

    def mcp_file(self) -> str:
        directory = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~")
        return os.path.join(directory, ".claude.json")

    def handler(self, hook: Hook, command: str) -> Object:
        handler = super().handler(hook, command)
        if hook.waits:
            handler["command"] = f"exec {command} --wait"
            # `async` too, or a version that does not know `asyncRewake` would wait for the waiter.
            handler |= {"async": True, "asyncRewake": True}
        return handler


INSTALLER: Installer = _ClaudeInstaller(HOST)
