"""Real processes for the tests, forked from one that has reviewstate loaded already.

Loading it is most of what a hook costs. A server is named after a host, so that each shell that
it forks passes for one of that host's agents. A shell runs what it is asked to, as its child.
"""

import contextlib
import functools
import gc
import importlib
import os
import pkgutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from multiprocessing.connection import Connection
from pathlib import Path

PROGRAM = str(Path(sys.executable).with_name("reviewstate"))
PRELOADED = (
    "hooks",
    "hosts",
    "turns",
    "gate",
    "reviewers",
    "store.repositories",
    "cli",
    "records",
    "admin",
    "util",
)
PATIENCE = 60
# A server takes one request at a time.
_asking = threading.Lock()
_processes = []


class Shell:
    """A process that runs commands. It can be killed and waited for, like a `Popen`."""

    def __init__(self, name):
        ours, theirs = socket.socketpair()
        with theirs, _asking:
            self._server = _server(name)
            socket.send_fds(self._server, [b"fork"], [theirs.fileno()])
            self.pid = int(self._server.recv(32))
        self._connection = Connection(ours.detach())

    def run(self, argv, stdin, env, cwd):
        """Return the exit code, and the bytes of both outputs."""
        self._connection.send((argv, stdin, env, str(cwd)))
        return self._connection.recv()

    def kill(self):
        if not self._connection.closed:
            os.kill(self.pid, signal.SIGKILL)

    def wait(self):
        if not self._connection.closed:
            self._connection.close()
            with _asking:
                self._server.sendall(str(self.pid).encode())
                self._server.recv(32)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.wait()


@functools.cache
def _server(name):
    ours, theirs = socket.socketpair()
    env = {"PYTHONEXECUTABLE": sys.executable, "HOME": os.devnull, "LANG": "C.UTF-8"}
    with theirs:
        argv = [name, __file__]
        # Kept, since it runs until this process ends and so closes the socket.
        _processes.append(
            subprocess.Popen(argv, executable=sys.executable, stdin=theirs, env=env, cwd="/")
        )
    return ours


def be_patient():
    """Lift the hooks' deadlines, so that no result depends on how busy the machine is.

    A test of a deadline starts a real process. Only the wait for the database keeps its own.
    """
    from reviewstate.hooks.call import DEADLINES

    for kind, usual in DEADLINES.items():
        subagents = usual.subagents and PATIENCE
        DEADLINES[kind] = usual._replace(
            transcript=PATIENCE, subagents=subagents, recording=PATIENCE
        )


def _serve():
    for name in PRELOADED:
        package = importlib.import_module(f"reviewstate.{name}")
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)
    importlib.import_module("platformdirs")
    be_patient()
    gc.freeze()
    requests = socket.socket(fileno=os.dup(0))
    while True:
        request, descriptors, _, _ = socket.recv_fds(requests, 32, 1)
        if not request:
            return
        if not descriptors:
            os.waitpid(int(request), 0)
            requests.sendall(b"gone")
            continue
        pid = os.fork()
        if pid == 0:
            requests.close()
            _be_a_shell(Connection(descriptors[0]))
        os.close(descriptors[0])
        requests.sendall(str(pid).encode())


def _be_a_shell(connection):
    os.set_inheritable(connection.fileno(), False)
    with contextlib.suppress(EOFError, OSError):
        while True:
            connection.send(_run(connection, *connection.recv()))
    os._exit(0)


def _run(connection, argv, stdin, env, cwd):
    if not _can_fork(argv, env):
        done = subprocess.run(argv, input=stdin, env=env, cwd=cwd, capture_output=True)
        return done.returncode, done.stdout, done.stderr
    with contextlib.ExitStack() as stack:
        streams = [stack.enter_context(tempfile.TemporaryFile(dir="/tmp")) for _ in range(3)]
        streams[0].write(stdin)
        streams[0].seek(0)
        pid = os.fork()
        if pid == 0:
            connection.close()
            _be_the_program(argv, streams, env, cwd)
        code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        for stream in streams:
            stream.seek(0)
        return code, streams[1].read(), streams[2].read()


def _can_fork(argv, env):
    """An interpreter reads some variables only when it starts."""
    if argv[0] != PROGRAM or env.get("LANG") != "C.UTF-8":
        return False
    return not any(name.startswith(("PYTHON", "LC_")) for name in env)


def _be_the_program(argv, streams, env, cwd):
    from reviewstate.__main__ import main

    try:
        for number, stream in enumerate(streams):
            os.dup2(stream.fileno(), number)
        os.chdir(cwd)
        os.environ.clear()
        os.environ.update({name: os.fsdecode(value) for name, value in env.items()})
        time.tzset()
        sys.argv = argv
        main()
    except SystemExit as ending:
        sys.stdout.flush()
        os._exit(ending.code or 0)
    finally:
        os._exit(70)


if __name__ == "__main__":
    _serve()
