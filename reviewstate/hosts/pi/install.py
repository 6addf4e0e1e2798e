"""Connecting Pi."""

import os
from fnmatch import fnmatchcase
from pathlib import Path

from reviewstate.hosts.install import Connection, Installer
from reviewstate.hosts.pi import HOST
from reviewstate.hosts.reviewer import read_settings
from reviewstate.hosts.script_install import ScriptInstaller
from reviewstate.util.jsontext import as_text

_PLACE = "extensions/reviewstate.js"


class _PiInstaller(ScriptInstaller):
    next_step = "Pi must be version 1.1 or later. If it is running, type /reload in it."

    def diagnose(self) -> Connection | None:
        connection = super().diagnose()
        if connection is None:
            return None
        settings = os.path.join(HOST.home(), "settings.json")
        listed = read_settings(settings).get("extensions")
        if isinstance(listed, list) and _excludes(list(map(as_text, listed)), connection.path):
            return connection._replace(path=settings, switched_off=True)
        return connection


def _excludes(rules: list[str], script: str) -> bool:
    """Tell whether the `extensions` in Pi's settings switch our script off.

    `-path` outranks `+path`, which outranks `!glob`.
    """
    spellings = (_PLACE, f"./{_PLACE}", script)
    signs = {rule[0] for rule in rules if os.path.expanduser(rule[1:]) in spellings}
    if "-" in signs:
        return True
    if "+" in signs:
        return False
    globs = [os.path.expanduser(rule[1:]) for rule in rules if rule.startswith("!")]
    names = (_PLACE, script, os.path.basename(script))
    return any(fnmatchcase(name, glob) for name in names for glob in globs)


INSTALLER: Installer = _PiInstaller(HOST, Path(__file__).with_name("extension.js"), _PLACE)
