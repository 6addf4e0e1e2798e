"""What 50 idle waiters cost, and how soon mail wakes one."""

import statistics
import tempfile
import time

import psutil

import reviewstate

from support.harness import Sandbox, wait_until

WAITERS = 50
SECONDS = 30


def start_waiters(box):
    """Return a waiter for each of many idle sessions, by session."""
    agent = box.agent()
    waiters = {}
    for number in range(WAITERS):
        agent.id = f"session-{number}"
        agent.start()
        variables = {"CLAUDE_PID": str(agent.process.pid)}
        hook = box.spawn("hook", "--host", "claude", "--wait", env=variables)
        hook.stdin.write(agent.payload("stop"))
        hook.stdin.close()
        waiters[agent.id] = hook
    wait_until(lambda: not box.sql("SELECT 1 FROM presence WHERE waiter IS NULL"))
    return waiters


def processor_seconds(waiters):
    times = [psutil.Process(hook.pid).cpu_times() for hook in waiters.values()]
    return sum(used.user + used.system for used in times)


def share_of_a_core(waiters, each_second):
    before = processor_seconds(waiters)
    began = time.monotonic()
    for _ in range(SECONDS):
        each_second()
        time.sleep(1)
    return (processor_seconds(waiters) - before) / (time.monotonic() - began)


def milliseconds_to_wake(store, session, hook):
    with store.transaction() as tx:
        tx.mail.send(session, "Wake up.")
    sent = time.monotonic()
    assert hook.stderr.read(1)
    return (time.monotonic() - sent) * 1000


def measure(box):
    waiters = start_waiters(box)
    with reviewstate.open(box.db) as store:

        def write():
            with store.transaction() as tx:
                tx.mail.send("user", "Busy.", sender="session-0")

        time.sleep(6)  # until the waiters have seen each other's writes
        print(f"quiet database: {share_of_a_core(waiters, lambda: None):.2%} of a core")
        print(f"a write each second: {share_of_a_core(waiters, write):.2%} of a core")
        delays = []
        for session, hook in waiters.items():
            delays.append(milliseconds_to_wake(store, session, hook))
            time.sleep(0.1)
    print(f"commit to wake: median {statistics.median(delays):.0f} ms, most {max(delays):.0f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as root:
        sandbox = Sandbox(root)
        try:
            measure(sandbox)
        finally:
            sandbox.close()
