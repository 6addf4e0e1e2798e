"""Temporary directories that go even if this process is killed. They hold people's code."""

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Iterator

# The pipe closes when we go, however we go. The shell that waits for that is not our child, so
# it outlives a host that kills a hook's whole tree. A dying reviewer may still write, hence twice.
_SWEEPER = 'exec 3<&0; { read _ <&3 || { rm -rf -- "$0"; sleep 1; rm -rf -- "$0"; }; } &'


@contextlib.contextmanager
def scratch_directory() -> Iterator[str]:
    """Make a private, empty directory, and yield its real path."""
    directory = tempfile.TemporaryDirectory(prefix="reviewstate-", ignore_cleanup_errors=True)
    sweeper = subprocess.Popen(
        ["/bin/sh", "-c", _SWEEPER, directory.name],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        env={"PATH": os.defpath},
        start_new_session=True,
    )
    try:
        yield os.path.realpath(directory.name)
    finally:
        directory.cleanup()
        sweeper.communicate(b"removed\n")
