"""The command lines that `install` writes for hosts and for cron."""

import compileall
import os
import shlex
import sys
from pathlib import Path

from reviewstate.core.text.jsontext import Object
from reviewstate.hosts.base import Host, Installed
from reviewstate.system import paths

# How our entries in a host's settings are told from everyone else's.
SIGNATURE = " -m reviewstate hook --host "
_PACKAGE = Path(__file__).parents[1]


class Commands:
    def __init__(self, database: str, config: str) -> None:
        self.database, self.config = database, config
        # -E and -P keep the agent's environment and directory from supplying Python modules.
        self.program = [sys.executable, "-E", "-P", *self._bytecode_options(), "-m", "reviewstate"]

    def handler(self, host: Host, hook: Installed) -> Object:
        options = ["--host", host.name, "--db", self.database, "--fallback-config", self.config]
        command = shlex.join([*self.program, "hook", *options])
        handler: Object = {"type": "command", "command": self._guarded(command, hook.when)}
        handler["timeout"] = hook.seconds * host.timeout_unit
        # `async` too, or a version that does not know `asyncRewake` would wait for the waiter.
        return handler | ({"async": True, "asyncRewake": True} if hook.when == "wait" else {})

    def mcp(self) -> list[str]:
        return [*self.program, "--db", self.database, "mcp", "--fallback-config", self.config]

    def crontab_line(self) -> str:
        command = shlex.join([*self.program, "--db", self.database, "prune", "--quiet"])
        return f"17 3 * * * REVIEWSTATE_CONFIG={shlex.quote(self.config)} {command}".replace(
            "%", "\\%"
        )

    def _guarded(self, command: str, when: str) -> str:
        """`|| true`, because Gemini drops the prompt when a hook's program is missing."""
        if when == "wait":
            return f"exec {command} --wait"
        if when == "bell":
            return (
                f"[ -e {shlex.quote(paths.bell_path(self.database))} ] || exit 0; {command} || true"
            )
        if when == "failure":  # fires for every model request, so Python starts for few of them
            script = 'e=$(cat); case $e in *\\"failed\\"*) printf %s "$e" | "$@";; esac'
            return f"sh -c {shlex.quote(script)} sh {command} || true"
        return f"{command} || true"

    def _bytecode_options(self) -> list[str]:
        """Where Python can neither find nor write byte code, every hook would compile afresh."""
        if os.access(_PACKAGE, os.W_OK) or (_PACKAGE / "hook" / "__pycache__").is_dir():
            return []
        return ["-X", f"pycache_prefix={os.path.dirname(self.database)}/bytecode"]


def compile_package() -> None:
    """Some installers skip this, and the first hook of each kind would pay for it."""
    if os.access(_PACKAGE, os.W_OK):
        compileall.compile_dir(_PACKAGE, quiet=2)
