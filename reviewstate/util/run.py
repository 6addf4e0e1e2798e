"""Running other programs: no shell, bounded time and output, and nothing left behind."""

import contextlib
import os
import selectors
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from reviewstate.util import limits
from reviewstate.util.errors import ToolError

_KEPT_STDERR = 16 * limits.KIB
_COMPLAINT_CHARS = 2000

# A shell script that removes a scratch directory if this process dies, which closes its pipe.
# The shell that waits is not our child, so it outlives a host that kills a hook's whole tree.
# It removes the directory twice, because a dying reviewer may still write to it.
_SWEEPER = 'exec 3<&0; { read _ <&3 || { rm -rf -- "$0"; sleep 1; rm -rf -- "$0"; }; } &'


class Completed(NamedTuple):
    """How a program ended, and what it printed."""

    code: int
    stdout: bytes
    stderr: bytes

    @property
    def complaint(self) -> str:
        """Say why the program failed: its exit code, and the end of what it printed."""
        output = self.stderr.strip() or self.stdout[-4 * _COMPLAINT_CHARS :].strip()
        if not output:
            return f"exit {self.code}"
        return f"exit {self.code}: {output.decode(errors='replace')[-_COMPLAINT_CHARS:]}"


def search_path() -> list[str]:
    """List PATH without relative entries, which would let a repository supply a program."""
    return [directory for directory in os.get_exec_path() if os.path.isabs(directory)]


def find_program(name: str, *also: str) -> str | None:
    """Find a program by its absolute path, or by name on PATH and then in `also`."""
    name = os.path.expanduser(name)
    if "/" in name and not os.path.isabs(name):
        return None
    return shutil.which(name, path=os.pathsep.join([*search_path(), *also]))


def require_program(name: str, *also: str) -> str:
    """Find a program like `find_program`, or fail with the remedy."""
    found = find_program(name, *also)
    if found is None:
        raise ToolError(f"{name} was not found: put it on PATH, or give its absolute path")
    return found


def environment(**extra: str) -> dict[str, str]:
    """Copy our environment, without what would point git at another repository."""
    kept = {name: value for name, value in os.environ.items() if _is_passed_on(name)}
    return {**kept, "PATH": ":".join(search_path()) or os.defpath, **extra}


def _is_passed_on(variable: str) -> bool:
    if variable == "GIT_CONFIG_PARAMETERS":  # it would overrule the settings that we pass
        return False
    # The user's ignore rules and safe directories may be in the config that these choose.
    if variable.startswith("GIT_CONFIG_"):
        return True
    return not variable.startswith("GIT_")


class ProcessGroup:
    """A started program in a process group of its own, which ends with the `with` block."""

    def __init__(
        self,
        argv: Sequence[str],
        cwd: str,
        env: Mapping[str, str],
        stdin: bytes = b"",
        merged: bool = False,
    ) -> None:
        self.name = os.path.basename(argv[0])
        self.input = memoryview(stdin)
        try:
            self.child = subprocess.Popen(
                argv,
                cwd=cwd,
                env=env,
                stdin=subprocess.PIPE if stdin else subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT if merged else subprocess.PIPE,
                start_new_session=True,
            )
        except OSError as error:
            raise ToolError(f"cannot run {self.name} in {cwd}: {error.strerror}") from None

    def __enter__(self) -> "ProcessGroup":
        return self

    def __exit__(self, *_: object) -> None:
        self._end_group()
        self.child.__exit__(None, None, None)

    def _end_group(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.child.pid, signal.SIGKILL)

    def finish(self, timeout: float, limit: int) -> Completed:
        """Wait for the program. Fail after `timeout` seconds or `limit` bytes of output."""
        deadline = time.monotonic() + timeout
        out = bytearray()
        err = bytearray()
        with selectors.DefaultSelector() as pipes:
            for pipe, sink in ((self.child.stdout, out), (self.child.stderr, err)):
                if pipe:
                    pipes.register(pipe, selectors.EVENT_READ, sink)
            if self.child.stdin:
                os.set_blocking(self.child.stdin.fileno(), False)
                pipes.register(self.child.stdin, selectors.EVENT_WRITE)
            while self._pump(pipes):
                del err[:-_KEPT_STDERR]
                if len(out) > limit:
                    raise ToolError(f"{self.name} printed more than {limits.size_text(limit)}")
                # It may have finished in time while we were suspended.
                if time.monotonic() > deadline and self.child.poll() is None:
                    raise ToolError(f"{self.name} timed out after {round(timeout, 1):g} s")
        return Completed(self.child.wait(), bytes(out), bytes(err))

    def _pump(self, pipes: selectors.BaseSelector) -> bool:
        """Read and write whatever is ready, and tell whether there may be more.

        A helper that the program left holding the pipes does not keep us waiting.
        """
        exited = self.child.poll() is not None
        if exited:
            self._end_group()
            timeout = 0.0
        elif pipes.get_map():
            timeout = 0.05
        else:
            timeout = 0.0002  # it has closed its pipes, and is about to exit
        ready = pipes.select(timeout)
        for key, _ in ready:
            if key.data is None:
                self._feed(pipes, key)
                continue
            chunk = os.read(key.fd, limits.MIB)
            if chunk:
                key.data.extend(chunk)
            else:
                pipes.unregister(key.fileobj)
        return bool(ready) or not exited

    def _feed(self, pipes: selectors.BaseSelector, key: selectors.SelectorKey) -> None:
        try:
            written = os.write(key.fd, self.input[: 64 * limits.KIB])
        except BrokenPipeError:
            written = len(self.input)
        self.input = self.input[written:]
        if not self.input:
            pipes.unregister(key.fileobj)
            assert self.child.stdin
            self.child.stdin.close()


def run(
    argv: Sequence[str],
    cwd: str,
    env: Mapping[str, str],
    timeout: float,
    stdin: bytes = b"",
    merged: bool = False,
) -> Completed:
    """Run a program that may take long. It ends even if we are killed outright.

    With `merged`, what it writes to stderr is part of its stdout.
    """
    with ProcessGroup(argv, cwd, env, stdin, merged) as group, _watchdog(group.child.pid):
        return group.finish(timeout, limits.DOCUMENT)


@contextlib.contextmanager
def _watchdog(group: int) -> Iterator[None]:
    """Keep a shell that kills the process group once its pipe closes, as it does if we die."""
    with subprocess.Popen(
        ["/bin/sh", "-c", 'read _; kill -s KILL -- "-$0"', str(group)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        env={},
    ):
        yield


@contextlib.contextmanager
def scratch_directory() -> Iterator[str]:
    """Make a private, empty directory, and yield its real path."""
    import tempfile  # here for start-up time: hooks that only run git do not need it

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
