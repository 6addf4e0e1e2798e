"""Installing into a host that has no command hooks, and loads a script of ours instead."""

import json
import os
import re
from pathlib import Path

from reviewstate.config import paths
from reviewstate.hosts.base import Host
from reviewstate.hosts.install import Connection, Removal, SettingsEdit, Setup
from reviewstate.util import files
from reviewstate.util.errors import InputError

# The one line in which an installed script differs from the packaged one.
_SETUP = re.compile(r"^const SETUP = (\{.*\});$", re.MULTILINE)


class _Script:
    """A `SettingsEdit` that writes a whole file."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self._text = text

    @property
    def changed(self) -> bool:
        return _read(self.path) != self._text

    def save(self) -> None:
        files.make_private_directory(os.path.dirname(self.path))
        files.write_bytes(self.path, self._text.encode())


class ScriptInstaller:
    """Implements `Installer` by copying our script into the host's home.

    The packaged script has the line `const SETUP = {};`, which is filled in with the commands.
    """

    next_step = ""
    without_mcp = ""

    def __init__(self, host: Host, packaged: Path, place: str) -> None:
        """`place` is where the host looks for the script, below its home."""
        self._host = host
        self._packaged = packaged
        self._place = place

    def install(self, setup: Setup) -> list[SettingsEdit]:
        """Return the script, with the commands that it is to run."""
        present = _read(self._path())
        if present and not _SETUP.search(present):
            raise InputError(f"{self._path()} was left as it is, because it is not ours. Move it.")
        return [_Script(self._path(), self._text(setup))]

    def uninstall(self) -> list[SettingsEdit]:
        """Return the removal of the script, if it is ours."""
        if _SETUP.search(_read(self._path()) or ""):
            return [Removal(self._path())]
        return []

    def diagnose(self) -> Connection | None:
        """Describe the installed script, or return None if there is none."""
        text = _read(self._path()) or ""
        line = _SETUP.search(text)
        if line is None:
            return None
        try:
            setup = Setup(**json.loads(line[1])["installed"])
        except (ValueError, LookupError, TypeError):
            return Connection(
                path=self._path(),
                switched_off=False,
                databases=set(),
                configs=set(),
                programs=set(),
                problem="the script is damaged",
            )
        problem = None
        if text != self._text(setup):
            problem = "the script is not the one that this release installs"
        return Connection(
            path=self._path(),
            switched_off=False,
            databases={os.path.realpath(setup.database)},
            configs={os.path.realpath(setup.config)},
            programs={tuple(setup.program)},
            problem=problem,
        )

    def _path(self) -> str:
        return os.path.join(self._host.home(), self._place)

    def _text(self, setup: Setup) -> str:
        values = {
            "hook": setup.hook_command(self._host.name),
            "bell": paths.bell_path(setup.database),
            "mcp": setup.mcp_command() if setup.has_mcp else None,
            "installed": setup._asdict(),
        }
        line = f"const SETUP = {json.dumps(values)};"
        return _SETUP.sub(lambda _: line, self._packaged.read_text(encoding="utf-8"))


def _read(path: str) -> str | None:
    try:
        return Path(path).read_text(encoding="utf-8-sig", errors="replace")
    except FileNotFoundError:
        return None
