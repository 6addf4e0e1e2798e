"""Installing into a host whose settings file lists command hooks by event.

Only our own entries are changed. The file has this shape:

    {"hooks": {EVENT: [GROUP, ...]}}
    GROUP = {"matcher": ..., "hooks": [HANDLER, ...]}
    HANDLER = {"type": "command", "command": ..., "timeout": ...}
"""

import contextlib
import os
import shlex
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from reviewstate.config import paths
from reviewstate.hosts.base import Host
from reviewstate.hosts.install import Connection, SettingsEdit, Setup
from reviewstate.util.documents import Document
from reviewstate.util.jsontext import Object, as_object, as_objects, as_text

# A hook is ours if its command contains this.
_SIGNATURE = " -m reviewstate hook --host "
_SERVER = "reviewstate"
# The timeout of a hook that waits in the background for mail.
WAITER_SECONDS = 7 * 24 * 3600
# A shell script that passes its input on to its arguments as a command, and does not wait for it.
_IN_BACKGROUND = 'e=$(cat); { printf %s "$e" | "$@"; } >/dev/null 2>&1 &'


class Hook(NamedTuple):
    """One entry that is written into the settings."""

    event: str
    seconds: int
    matcher: str | None = None
    # The command starts Python only while the doorbell file says that mail is waiting.
    on_bell: bool = False
    # It waits in the background, to wake the session.
    waits: bool = False
    # It only observes, so the host gets no output and does not wait for Python.
    observes: bool = False


class _InstalledHook(NamedTuple):
    """One of our hooks, as it was found in the settings."""

    event: str
    matcher: str | None
    handler: Object

    def satisfies(self, hook: Hook, handler: Object) -> bool:
        """Tell whether it does all that `handler` would. The user may have extended it."""
        if (self.event, self.matcher) != (hook.event, hook.matcher):
            return False
        if handler["command"] not in self.handler["command"]:
            return False
        timeout = self.handler.get("timeout")
        if not isinstance(timeout, int | float) or timeout < handler["timeout"]:
            return False
        others = handler.keys() - {"command", "timeout"}
        return all(self.handler.get(key) == handler[key] for key in others)


class SettingsInstaller:
    """Implements `Installer` by editing a host's settings.

    A subclass lists the hooks, and overrides what its host does differently.
    """

    hooks: tuple[Hook, ...]
    mcp_table = "mcpServers"
    allows_comments = False
    next_step = ""
    without_mcp = ""

    def __init__(self, host: Host) -> None:
        self._host = host

    def hooks_file(self) -> str:
        """Return the file that lists the hooks."""
        return os.path.join(self._host.home(), "settings.json")

    def mcp_file(self) -> str:
        """Return the file that lists the MCP servers."""
        return self.hooks_file()

    def switch_file(self) -> str:
        """Return the file in which the user can switch all hooks off."""
        return self.hooks_file()

    def mcp_entry(self, argv: list[str], seconds: int) -> Object:
        """Return our entry among the MCP servers."""
        return {"command": argv[0], "args": argv[1:], "timeout": seconds * 1000}

    def command(self, hook: Hook, setup: Setup) -> str:
        """Return the shell command for this hook."""
        command = shlex.join(setup.hook_command(self._host.name))
        if hook.on_bell:
            bell = shlex.quote(paths.bell_path(setup.database))
            command = f"[ -e {bell} ] || exit 0; {command}"
        if hook.observes:
            command = f"sh -c {shlex.quote(_IN_BACKGROUND)} sh {command}"
        return command

    def handler(self, hook: Hook, command: str) -> Object:
        """Return the settings that run a shell command for this hook."""
        # `|| true`, because a host may drop the prompt when a hook's program is missing.
        return {"type": "command", "command": f"{command} || true", "timeout": hook.seconds}

    def is_switched_off(self, settings: Document) -> bool:
        """Tell whether these settings stop all hooks from running."""
        return bool(settings.data.get("disableAllHooks"))

    def install(self, setup: Setup) -> list[Document]:
        """Return the settings with our hooks and MCP server in them."""
        groups: dict[str, list[Object]] = {}
        for hook in self.hooks:
            groups.setdefault(hook.event, []).append(self._group(hook, setup))
        server = None
        if setup.has_mcp:
            server = self.mcp_entry(setup.mcp_command(), setup.mcp_seconds)
        return self._edit(groups, server)

    def uninstall(self) -> Sequence[SettingsEdit]:
        """Return the settings without our hooks and MCP server."""
        return self._edit({}, None)

    def diagnose(self) -> Connection | None:
        """Describe our hooks in the settings, or return None if there are none."""
        installed = _our_hooks(self._open(self.hooks_file()))
        if not installed:
            return None
        commands = [hook.handler["command"] for hook in installed]
        try:
            programs = {_program_of(command) for command in commands}
            problem = self._describe_missing(installed, _setup_of(commands[0]))
        except (ValueError, IndexError):
            programs = set()
            problem = "a command is not as `install` wrote it"
        switched_off = self.is_switched_off(self._open(self.switch_file()))
        return Connection(
            path=self.switch_file() if switched_off else self.hooks_file(),
            switched_off=switched_off,
            databases=_paths_after("--db", commands),
            configs=_paths_after("--fallback-config", commands),
            programs=programs,
            problem=problem,
        )

    def _describe_missing(self, installed: list[_InstalledHook], setup: Setup) -> str | None:
        """Say what the installed hooks lack of those that this release installs, if anything."""
        wanted = Counter(hook.event for hook in self.hooks)
        missing = wanted - Counter(hook.event for hook in installed)
        if missing:
            return f"missing for {', '.join(missing)}"
        for hook in self.hooks:
            [handler] = self._group(hook, setup)["hooks"]
            if not any(each.satisfies(hook, handler) for each in installed):
                return f"the one for {hook.event} lacks what this release installs"
        return None

    def _open(self, path: str) -> Document:
        return Document(path, comments=self.allows_comments)

    def _group(self, hook: Hook, setup: Setup) -> Object:
        handlers = [self.handler(hook, self.command(hook, setup))]
        if hook.matcher:
            return {"matcher": hook.matcher, "hooks": handlers}
        return {"hooks": handlers}

    def _edit(self, groups: dict[str, list[Object]], server: Object | None) -> list[Document]:
        """Return the settings files with exactly these hooks of ours, and this server or none."""
        documents = [self._open(self.hooks_file())]
        _set_hooks(documents[0], groups)
        if self.mcp_file() != self.hooks_file():
            documents.append(self._open(self.mcp_file()))
        _set_server(documents[-1], self.mcp_table, server)
        return documents


def _set_hooks(document: Document, wanted: dict[str, list[Object]]) -> None:
    """Make `wanted` our only hooks in the document, and leave everyone else's alone."""
    for event in {**document.table("hooks"), **wanted}:
        groups = document.table("hooks").get(event, [])
        if not isinstance(groups, list):
            if event in wanted:
                raise document.refusal(f"its hooks.{event} is not a list")
            continue
        merged = _with_our_groups(groups, list(wanted.get(event, [])))
        if merged != groups:
            document.put("hooks", event, merged or None)


def _with_our_groups(groups: list[Any], ours: list[Object]) -> list[Any]:
    """Return an event's groups, with our old ones replaced by `ours`.

    Ours keep their positions, because a host may remember its approval of a hook by position.
    """
    merged = []
    for group in groups:
        others = [handler for handler in _handlers(group) if not _is_ours(handler)]
        if len(others) == len(_handlers(group)):
            merged.append(group)
        elif others:
            merged.append(group | {"hooks": others})
        elif ours:
            merged.append(ours.pop(0))
    return merged + ours


def _set_server(document: Document, table: str, entry: Object | None) -> None:
    """Add our MCP server to the document, or remove it if `entry` is None."""
    found = document.table(table).get(_SERVER)
    # In a TOML file it is one of tomlkit's tables, and not yet a plain dict.
    if hasattr(found, "unwrap"):
        found = found.unwrap()
    existing = as_object(found)
    if entry:
        # What the user added to our entry, such as approvals, stays.
        document.put(table, _SERVER, existing | entry)
    elif "reviewstate" in str(existing.get("args")):
        document.put(table, _SERVER, None)


def _our_hooks(settings: Document) -> list[_InstalledHook]:
    found = []
    for event, groups in settings.table("hooks").items():
        for group in as_objects(groups):
            ours = filter(_is_ours, _handlers(group))
            found += [_InstalledHook(event, group.get("matcher") or None, each) for each in ours]
    return found


def _handlers(group: Any) -> list[Any]:
    handlers = as_object(group).get("hooks")
    return handlers if isinstance(handlers, list) else []


def _is_ours(handler: Any) -> bool:
    return _SIGNATURE in as_text(as_object(handler).get("command"))


def _program_of(command: str) -> tuple[str, ...]:
    """Return the words of a hook's command that start reviewstate, from Python's path on."""
    words = shlex.split(command)
    interpreter = words.index("-E") - 1
    subcommand = words.index("hook", words.index("-m"))
    return tuple(words[interpreter:subcommand])


def _setup_of(command: str) -> Setup:
    """Work out what a hook was installed with."""
    words = shlex.split(command)
    return Setup(
        program=list(_program_of(command)),
        database=words[words.index("--db") + 1],
        config=words[words.index("--fallback-config") + 1],
        has_mcp=False,
        mcp_seconds=0,
    )


def _paths_after(flag: str, commands: list[str]) -> set[str]:
    """Return the real paths that these commands give as the value of `flag`."""
    used = set()
    for command in commands:
        with contextlib.suppress(ValueError, IndexError):
            words = shlex.split(command)
            used.add(os.path.realpath(words[words.index(flag) + 1]))
    return used
