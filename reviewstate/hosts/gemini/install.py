"""Connecting Gemini."""

from reviewstate.config.settings import STOP_HOOK_SECONDS
from reviewstate.hosts.gemini import DELEGATE, HOST
from reviewstate.hosts.hook_settings import Hook, SettingsInstaller
from reviewstate.hosts.install import Installer
from reviewstate.util.documents import Document
from reviewstate.util.jsontext import Object


class _GeminiInstaller(SettingsInstaller):
    # Nothing marks a subagent's tool events, so the calls that start subagents are tracked.
    hooks = (
        Hook("SessionStart", 60),
        Hook("BeforeAgent", 60),
        Hook("BeforeTool", 10, matcher=f"^{DELEGATE}$"),
        Hook("AfterTool", 10, matcher=f"^(?!{DELEGATE}$)", on_bell=True),
        Hook("AfterTool", 10, matcher=f"^{DELEGATE}$"),
        Hook("Notification", 10, observes=True),
        Hook("AfterAgent", STOP_HOOK_SECONDS),
        Hook("SessionEnd", 3),
    )
    allows_comments = True

    def handler(self, hook: Hook, command: str) -> Object:
        milliseconds = hook.seconds * 1000
        return super().handler(hook, command) | {"timeout": milliseconds}

    def is_switched_off(self, settings: Document) -> bool:
        return settings.table("hooksConfig").get("enabled") is False


INSTALLER: Installer = _GeminiInstaller(HOST)
