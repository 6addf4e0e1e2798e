"""Facts about a process where there is no /proc, as on macOS."""

import time
from typing import NamedTuple

import psutil


class Facts(NamedTuple):
    """What `process.Process` needs to know."""

    parent: int
    started: str
    zombie: bool
    suspended: bool


def facts(pid: int) -> Facts | None:
    """Look a process up. None if it is gone, or cannot be examined."""
    try:
        found = psutil.Process(pid)
        with found.oneshot():
            status = found.status()
            return Facts(
                parent=found.ppid(),
                started=_started(found),
                zombie=status == psutil.STATUS_ZOMBIE,
                suspended=status == psutil.STATUS_STOPPED,
            )
    except psutil.ZombieProcess:
        return Facts(parent=0, started="", zombie=True, suspended=False)
    except (psutil.Error, OSError, ValueError):
        return None


def arguments(pid: int) -> list[str]:
    """Return a process's command line, or nothing if it cannot be read."""
    try:
        return list(psutil.Process(pid).cmdline())
    # On macOS, psutil can raise SystemError for a process that is ending.
    except (psutil.Error, OSError, ValueError, SystemError):
        return []


def _started(found: psutil.Process) -> str:
    # The public `create_time` shifts once the clock has been set during our own run, and a
    # waiter would then take its agent for another process. This is the kernel's own figure.
    seconds = found._proc.create_time(monotonic=True)
    # Spelled as `ps` does in UTC, since the tokens that earlier releases stored have that form.
    return " ".join(time.asctime(time.gmtime(seconds)).split())
