"""Time a first import of Claude's history, beside agentsview's. It needs Linux."""

import argparse
import contextlib
import json
import os
import resource
import sqlite3
import statistics
import subprocess
import tempfile
import threading
import time
from pathlib import Path

from benchmarks.corpus import write_history, write_transcript
from benchmarks.timing import Call, timed
from support.harness import Sandbox

IMPORT = ("import", "--from", "claude", "--json")
# agentsview checks for updates and sends telemetry, so it gets no network.
OFFLINE = ("unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh")
QUIET = {
    "AGENTSVIEW_TELEMETRY_ENABLED": "0",
    "AGENTSVIEW_DISABLE_UPDATE_CHECK": "1",
    "AGENTSVIEW_NO_DAEMON": "1",
}


@contextlib.contextmanager
def home_with(history):
    """A new home, which has this history and no database."""
    with tempfile.TemporaryDirectory() as root, contextlib.closing(Sandbox(root)) as box:
        for path in history.rglob("*.jsonl"):
            link = box.home / ".claude/projects" / path.relative_to(history)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.hardlink_to(path)
        yield box


def seconds(argv, env):
    """Return a command's wall time, and the CPU time of all its processes."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    started = time.perf_counter()
    subprocess.run(argv, env=env, cwd=env["HOME"], capture_output=True, check=True)
    wall = time.perf_counter() - started
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def ours(history, sessions):
    with home_with(history) as box:
        times = seconds([*box.program, *IMPORT], box.env)
        assert box.sql("SELECT count(*) FROM v_sessions") == [(sessions,)]
    return times


def theirs(history, sessions, program):
    with home_with(history) as box:
        env = box.env | QUIET
        env["PATH"] += ":/usr/sbin:/sbin"
        times = seconds([*OFFLINE, program, "sync"], env)
        with contextlib.closing(sqlite3.connect(box.home / ".agentsview/sessions.db")) as database:
            assert database.execute("SELECT count(*) FROM sessions").fetchone() == (sessions,)
    return times


def own_peaks(pid):
    """Yield the id and the peak resident bytes of a process and of each of its descendants."""
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        for line in Path(f"/proc/{pid}/status").read_text().splitlines():
            if line.startswith("VmHWM:"):
                yield pid, int(line.split()[1]) * 1024
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            yield from own_peaks(int(child))


def watched_import(box):
    """Return the entries added, and the sum of each process's peak MB, which is an upper bound."""
    process = box.spawn(*IMPORT)
    peaks = {}
    while process.poll() is None:
        peaks.update(own_peaks(process.pid))
        time.sleep(0.05)
    output, errors = process.communicate()
    assert (process.returncode, errors) == (0, ""), errors
    return json.loads(output)["added"], sum(peaks.values()) / 1e6


class LiveHooks:
    """A session whose prompt hooks follow one another for as long as the `with` block lasts."""

    def __init__(self, box):
        self.box, self.agent = box, box.agent().start()
        self.times, self.failures = [], 0
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._run)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        self._thread.join()

    def _run(self):
        argv = [*self.box.program, "hook", "--host", "claude"]
        env = self.box.env | {"CLAUDE_PID": str(self.agent.process.pid)}
        while not self._done.wait(0.2):
            text = f"Prompt {len(self.times)}"
            self.agent.log("user", text)
            elapsed, _ = timed(Call(argv, env, self.agent.payload("prompt", prompt=text)))
            self.times.append(elapsed)
            # A hook exits with 0 whatever happens, so its entry is the proof.
            query = "SELECT 1 FROM v_chat WHERE session = ? AND text = ?"
            if not self.box.sql(query, self.agent.id, text):
                self.failures += 1


def row(name, *cells):
    print("|", " | ".join([name, *cells]), "|", flush=True)


def spread(values):
    return f"{statistics.median(values):.1f} ({min(values):.1f} to {max(values):.1f})"


def compare(history, options):
    our_times, their_times = [], []
    for _ in range(options.rounds):
        our_times.append(ours(history, options.sessions))
        if options.agentsview:
            their_times.append(theirs(history, options.sessions, options.agentsview))
    for index, name in enumerate(("seconds", "CPU seconds")):
        cells = ["", ""]
        for column, times in enumerate((our_times, their_times)):
            if times:
                cells[column] = spread([each[index] for each in times])
        row(f"{name}, median of {options.rounds}", *cells)


def beside_hooks(history):
    with home_with(history) as box:
        with LiveHooks(box) as hooks:
            added, peak = watched_import(box)
        row("entries stored", f"{added:,}", "")
        row("peak MB of all processes", f"{peak:.0f}", "")
        row("live hooks that failed", f"{hooks.failures} of {len(hooks.times)}", "")
        row("slowest live hook, ms", f"{max(hooks.times):.0f}", "")


def one_huge_file(history):
    path = history / "project/huge.jsonl"
    path.parent.mkdir(parents=True)
    write_transcript(path, "huge", 260_000, output_bytes=15_000)
    assert path.stat().st_size > 1e9
    with home_with(history) as box:
        _, peak = watched_import(box)
    row("peak MB of all processes, one 1 GB file", f"{peak:.0f}", "")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agentsview", metavar="PROGRAM", type=os.path.abspath, help="needs root")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--sessions", type=int, default=273)
    parser.add_argument("--huge", action="store_true", help="also import one file of 1 GB")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        history = Path(scratch, "history")
        write_history(history, options.sessions)
        size = sum(path.stat().st_size for path in history.rglob("*.jsonl"))
        row(f"{options.sessions} sessions, {size / 1e6:.0f} MB", "reviewstate", "agentsview")
        print("|---|---|---|")
        compare(history, options)
        beside_hooks(history)
        if options.huge:
            one_huge_file(Path(scratch, "huge"))


if __name__ == "__main__":
    main()
