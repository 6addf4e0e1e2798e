"""Which kind of file system holds a path."""

import os
import re

from reviewstate.util.errors import ToolError
from reviewstate.util.run import run

# Each finds a mount point and its kind of file system.
_MACOS_ROW = r".* on (/.*) \((\w+)"
_LINUX_ROW = r"\S+ (/\S*) (\S+)"
# WAL needs memory and locks that every process shares, which these do not give.
_UNSAFE_FOR_WAL = (
    "nfs",
    "nfs4",
    "cifs",
    "smb3",
    "smbfs",
    "afpfs",
    "afs",
    "webdav",
    "davfs",
    "ceph",
    "lustre",
    "glusterfs",
    "fuse.glusterfs",
    "fuse.sshfs",
    "fuse.rclone",
    "vboxsf",
    "9p",
    "v9fs",
    "drvfs",
)


def is_unsafe_for_wal(kind: str) -> bool:
    """Tell whether a kind of file system lacks what SQLite's WAL needs."""
    return kind in _UNSAFE_FOR_WAL


def file_system_of(path: str) -> str:
    """Name the kind of file system that holds `path`, or "unknown"."""
    try:
        with open("/proc/self/mounts", "rb") as table:
            return kind_in(os.fsdecode(table.read()), path)
    except OSError:
        pass
    try:
        return kind_in(os.fsdecode(run(["/sbin/mount"], "/", {}, 5).stdout), path)
    except ToolError:
        return "unknown"


def kind_in(table: str, path: str) -> str:
    """Look `path` up in Linux's mount table, or in what macOS's `mount` prints."""
    found = "unknown"
    longest = -1
    for line in table.splitlines():
        row = re.match(_MACOS_ROW, line) or re.match(_LINUX_ROW, line)
        if row is None:
            continue
        # Linux writes a space in a mount point as an octal escape.
        point = re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), row[1]).rstrip("/")
        if f"{path}/".startswith(f"{point}/") and len(point) >= longest:
            found = row[2]
            longest = len(point)
    return found
