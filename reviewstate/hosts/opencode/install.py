"""Connecting opencode. The plugin registers the MCP server too, so no settings are edited."""

import os
from pathlib import Path

from reviewstate.hosts.install import Connection, Installer
from reviewstate.hosts.opencode import HOST
from reviewstate.hosts.script_install import ScriptInstaller


class _OpencodeInstaller(ScriptInstaller):
    def diagnose(self) -> Connection | None:
        connection = super().diagnose()
        if connection is None:
            return None
        # No setting keeps opencode from loading its plugins, but this variable does.
        is_pure = os.environ.get("OPENCODE_PURE", "").lower() in ("1", "true")
        return connection._replace(switched_off=is_pure)


INSTALLER: Installer = _OpencodeInstaller(
    HOST, Path(__file__).with_name("plugin.js"), "plugins/reviewstate.js"
)
