"""Timing whole processes, interleaved so that a noisy machine treats them all alike."""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from typing import NamedTuple

# A child's peak memory starts from its parent's, so a small process must be the parent.
PEAK_MEMORY = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6, file=sys.stderr)
sys.exit(status != 0)
"""


class Call(NamedTuple):
    argv: list[str]
    env: dict[str, str]
    stdin: str = ""


def timed(call, code=0):
    """Milliseconds and output. The process must exit with `code`."""
    assert "HOME" in call.env, "without a scratch HOME, programs look up the real one"
    with tempfile.TemporaryFile("w+") as stdin, tempfile.TemporaryFile("w+") as stdout:
        stdin.write(call.stdin)
        stdin.seek(0)
        files = [(os.POSIX_SPAWN_DUP2, file.fileno(), n) for n, file in enumerate((stdin, stdout))]
        files.append((os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0))
        started = time.perf_counter()
        _, status = os.waitpid(
            os.posix_spawn(call.argv[0], call.argv, call.env, file_actions=files), 0
        )
        elapsed = (time.perf_counter() - started) * 1000
        stdout.seek(0)
        assert os.waitstatus_to_exitcode(status) == code, call
        return elapsed, stdout.read()


def peak_megabytes(call):
    argv = [sys.executable, "-IS", "-c", PEAK_MEMORY, *call.argv]
    done = subprocess.run(
        argv, input=call.stdin, env=call.env, capture_output=True, text=True, check=True
    )
    return float(done.stderr.split()[-1])


def interleave(cases, rounds, warming=2):
    """The median of each case, which is a function that returns its own milliseconds."""
    samples, order = defaultdict(list), list(cases)
    for turn in range(rounds + warming):
        random.shuffle(order)
        for name in order:
            elapsed = cases[name]()
            if turn >= warming:  # the first rounds warm the caches
                samples[name].append(elapsed)
    return {name: statistics.median(values) for name, values in samples.items()}
