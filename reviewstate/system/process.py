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
    pid: int
    parent: int
    started: str
    zombie: bool
    suspended: bool = False

    @property
    def token(self) -> str:
        return "|".join([str(self.pid), self.started, *_place()])


def pid_of(token: str) -> int:
    return int(token.partition("|")[0])


def token_of(pid: int) -> str:
    return (probe(pid) or Process(pid, 0, "", False)).token


@functools.cache
def _own_token(pid: int) -> str:
    return token_of(pid)


def own_token() -> str:
    return _own_token(os.getpid())


def is_alive(token: str) -> bool:
    """False only on proof of death: what cannot be seen from here counts as alive."""
    pid, started, namespace, boot = token.split("|")
    own_namespace, own_boot = _place()
    if boot and own_boot and boot != own_boot:
        return False
    if namespace != own_namespace:
        return True
    try:
        os.kill(int(pid), 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        pass
    found = probe(int(pid), fresh=True)
    return found is None or (not found.zombie and started in ("", found.started))


def probe(pid: int, fresh: bool = False) -> Process | None:
    if not _HAS_PROC:
        if fresh:
            _process_table.cache_clear()
        row = _process_table().get(pid)
        return row[0] if row else None
    return parse_stat(pid, _read(f"/proc/{pid}/stat"))


def parse_stat(pid: int, text: str) -> Process | None:
    # The command name, in parentheses, may itself hold spaces and parentheses.
    fields = text.rpartition(")")[2].split()
    if len(fields) <= 19:
        return None
    return Process(pid, int(fields[1]), fields[19], fields[0] in "ZX", fields[0] in "Tt")


def parse_ps(text: str) -> dict[int, tuple[Process, list[str]]]:
    rows = [line.split() for line in text.splitlines()]
    return {
        int(row[0]): (
            Process(
                int(row[0]), int(row[1]), " ".join(row[3:8]), row[2][0] == "Z", row[2][0] == "T"
            ),
            row[8:],
        )
        for row in rows
        if len(row) >= 8 and row[0].isdigit() and row[1].isdigit()
    }


def arguments(pid: int) -> list[str]:
    if _HAS_PROC:
        return _read(f"/proc/{pid}/cmdline").rstrip("\0").split("\0")
    row = _process_table().get(pid)
    return row[1] if row and row[1] else [""]


def ancestors() -> Iterator[Process]:
    found = probe(os.getppid())
    for _ in range(64):
        if found is None:
            return
        yield found
        found = probe(found.parent) if found.parent else None


def is_shell_wrapper(argv: list[str]) -> bool:
    """Whether this is a `sh -c ...` that ends with its command."""
    flags = [word for word in argv[1:3] if word.startswith("-") and not word.startswith("--")]
    return os.path.basename(argv[0]).lstrip("-") in _SHELLS and any("c" in flag for flag in flags)


@functools.cache
def _place() -> tuple[str, str]:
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


@functools.cache
def _process_table() -> dict[int, tuple[Process, list[str]]]:
    import subprocess

    command = ["/bin/ps", "-axww", "-o", "pid=,ppid=,stat=,lstart=,command="]
    try:
        done = subprocess.run(
            command, env={"LC_ALL": "C", "TZ": "UTC"}, capture_output=True, timeout=1
        )
    except (OSError, subprocess.TimeoutExpired):
        return {}
    return parse_ps(os.fsdecode(done.stdout))
