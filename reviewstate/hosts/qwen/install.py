"""Connecting Qwen Code."""

import shlex

from reviewstate.config import paths
from reviewstate.config.settings import STOP_HOOK_SECONDS
from reviewstate.hosts.hook_settings import WAITER_SECONDS, Hook, SettingsInstaller
from reviewstate.hosts.install import Installer, Setup
from reviewstate.hosts.qwen import HOST, SOCKET_VARIABLE
from reviewstate.util.jsontext import Object

# Qwen Code reads a timeout of this size or more as milliseconds, and a smaller one as seconds.
_LEAST_MILLISECONDS = 1000
# A shell script whose arguments are the doorbell's path and a command to run. An empty prompt only
# says that tools have run, so it runs the command only if the doorbell file exists.
_UNLESS_ONLY_TOOLS = (
    """e=$(cat); case $e in *'"prompt":""'*) [ -e "$1" ] || exit 0;; esac; """
    """shift; printf %s "$e" | "$@\""""
)


class _QwenInstaller(SettingsInstaller):
    # No hook follows each tool: the prompt event follows each batch, and never a subagent's.
    hooks = (
        Hook("SessionStart", 60),
        Hook("SessionStart", WAITER_SECONDS, waits=True),
        Hook("UserPromptSubmit", 60),
        Hook("PermissionRequest", 10, observes=True),
        Hook("Stop", STOP_HOOK_SECONDS),
        Hook("StopFailure", 10),
        Hook("Notification", 10, matcher="idle_prompt"),
        Hook("Notification", WAITER_SECONDS, matcher="idle_prompt", waits=True),
        Hook("SessionEnd", 3),
    )
    allows_comments = True

    def mcp_entry(self, argv: list[str], seconds: int) -> Object:
        # Otherwise the model has to search for the tools that mail tells it to use.
        return super().mcp_entry(argv, seconds) | {"alwaysLoadTools": True}

    def command(self, hook: Hook, setup: Setup) -> str:
        command = super().command(hook, setup)
        if hook.event == "Notification" and not hook.waits:
            # After an API error, StopFailure fires at the same moment and knows more, so it goes
            # first. Qwen Code does not wait for this hook, so the pause delays nobody.
            return f"sleep 2; {command}"
        if hook.event != "UserPromptSubmit":
            return command
        guard = ["sh", "-c", _UNLESS_ONLY_TOOLS, "sh", paths.bell_path(setup.database)]
        return f"{shlex.join(guard)} {command}"

    def handler(self, hook: Hook, command: str) -> Object:
        handler = super().handler(hook, command)
        if hook.seconds >= _LEAST_MILLISECONDS:
            handler["timeout"] = hook.seconds * 1000
        if hook.waits:
            handler["command"] = f"printenv {SOCKET_VARIABLE} >/dev/null || exit 0; "
            handler["command"] += f"exec {command} --wait"
            handler["async"] = True
        return handler


INSTALLER: Installer = _QwenInstaller(HOST)
