"""Who a process is, who its ancestors are, and whether it still lives.

A process is named by a token, "pid|start time|pid namespace|boot id", so that a reused pid is
never taken for the process that had it before.
"""

import functools
import os
from collections.abc import Iterator
from typing import NamedTuple

_HAS_PROC = os.path.exists("/proc/self/stat")
_SHELLS = ("sh", "bash", "dash", "zsh", "ksh", "ash", "fish")


class Process(NamedTuple):
    """A process as the system lists it. `started` is only good for comparing."""

    pid: int
    parent: int
    started: str
    zombie: bool
    suspended: bool = False

    @property
    def token(self) -> str:
        """Return the text that names this process and no later one."""
        return "|".join([str(self.pid), self.started, *_namespace_and_boot()])


def pid_of(token: str) -> int:
    """Return the pid in a token."""
    return int(token.partition("|")[0])


def token_of(pid: int) -> str:
    """Make the token of a process. One that cannot be seen gets no start time."""
    found = probe(pid)
    if found is None:
        found = Process(pid=pid, parent=0, started="", zombie=False)
    return found.token


@functools.cache
def _own_token(pid: int) -> str:
    return token_of(pid)


def own_token() -> str:
    """Return the token of this process."""
    return _own_token(os.getpid())


def is_alive(token: str) -> bool:
    """Tell whether a process may still live: what cannot be seen from here counts as alive."""
    pid, started, namespace, boot = token.split("|")
    own_namespace, own_boot = _namespace_and_boot()
    if own_boot and boot not in ("", own_boot):
        return False
    if namespace != own_namespace:
        return True
    try:
        os.kill(int(pid), 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        pass
    found = probe(int(pid))
    if found is None:
        return True
    return not found.zombie and started in ("", found.started)


def probe(pid: int) -> Process | None:
    """Look a process up."""
    if _HAS_PROC:
        return parse_stat(pid, _read(f"/proc/{pid}/stat"))
    from reviewstate.util import process_psutil  # psutil is slow to load, and Linux needs none

    facts = process_psutil.facts(pid)
    if facts is None:
        return None
    return Process(pid=pid, **facts._asdict())


def parse_stat(pid: int, text: str) -> Process | None:
    """Parse the text of `/proc/PID/stat`."""
    # The command name, in parentheses, may itself hold spaces and parentheses.
    fields = text.rpartition(")")[2].split()
    if len(fields) <= 19:
        return None
    state = fields[0]
    return Process(
        pid=pid,
        parent=int(fields[1]),
        started=fields[19],
        zombie=state in "ZX",
        suspended=state in "Tt",
    )


def arguments(pid: int) -> list[str]:
    """Return a process's command line, which has at least one item."""
    if _HAS_PROC:
        return _read(f"/proc/{pid}/cmdline").rstrip("\0").split("\0")
    from reviewstate.util import process_psutil  # psutil is slow to load, and Linux needs none

    return process_psutil.arguments(pid) or [""]


def ancestors() -> Iterator[Process]:
    """Yield this process's parent, its parent, and so on."""
    found = probe(os.getppid())
    for _ in range(64):
        if found is None:
            return
        yield found
        if not found.parent:
            return
        found = probe(found.parent)


def is_shell_wrapper(argv: list[str]) -> bool:
    """Tell whether this is a `sh -c ...` that ends with its command."""
    if os.path.basename(argv[0]).lstrip("-") not in _SHELLS:
        return False
    options = [word for word in argv[1:3] if word.startswith("-")]
    return any("c" in option for option in options if not option.startswith("--"))


@functools.cache
def _namespace_and_boot() -> tuple[str, str]:
    if not _HAS_PROC:
        return "", ""
    try:
        namespace = os.readlink("/proc/self/ns/pid")
    except OSError:
        namespace = ""
    return namespace, _read("/proc/sys/kernel/random/boot_id").strip()


def _read(path: str) -> str:
    try:
        with open(path, "rb", buffering=0) as file:
            return os.fsdecode(file.read(8192))
    except OSError:
        return ""
