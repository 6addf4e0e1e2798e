"""File locks with a deadline."""

import os
import subprocess
import threading

from reviewstate.util import lock

from support.harness import PYTHON, wait_until


def test_a_waiter_gets_the_lock_when_it_is_released():
    release = threading.Timer(0.05, os.close, [lock.acquire("lock", 0)])
    release.start()
    descriptor = lock.acquire("lock", 30)
    release.join()
    assert descriptor is not None
    os.close(descriptor)


def test_a_waiter_that_gave_up_does_not_keep_the_lock():
    threads = threading.active_count()
    held = lock.acquire("lock", 0)
    assert lock.acquire("lock", 0.01) is None
    os.close(held)
    wait_until(lambda: threading.active_count() <= threads)
    descriptor = lock.acquire("lock", 0)
    assert descriptor is not None
    os.close(descriptor)


def test_a_free_lock_is_taken_without_importing_threading():
    code = (
        "import sys; before = set(sys.modules); from reviewstate.util import lock; "
        "lock.acquire_in_turn('lock', 1); print('threading' in set(sys.modules) - before)"
    )
    assert subprocess.check_output([PYTHON, "-c", code], text=True) == "False\n"
