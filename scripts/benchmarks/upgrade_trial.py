"""Upgrades an earlier release's database under running agents. Fails if anything is lost."""

import json
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from reviewstate.store.connection import HEAD

from benchmarks.corpus import write_transcript
from benchmarks.stress import is_sound
from support.harness import PROGRAM, Sandbox, wait_until

SESSIONS = 100
ENTRIES = 1000
AGENTS = 4
EARLIER = "SELECT * FROM v_chat WHERE session LIKE 'earlier-%' ORDER BY session, sequence"


class Worker:
    """An agent that takes turn after turn, with a hook of its user's that counts them."""

    def __init__(self, box):
        self.agent = box.agent().start()
        self.said, self.counted = [], 0
        self.notices, self.slowest = 0, 0.0

    def turn(self):
        number = len(self.said)
        self.said += [f"Question {number}", f"Answer {number}"]
        for hook, text in zip((self.agent.prompt, self.agent.stop), self.said[-2:], strict=True):
            started = time.monotonic()
            output = hook(text)
            self.slowest = max(self.slowest, time.monotonic() - started)
            assert "decision" not in output, output
            self.notices += "systemMessage" in output
        self.counted += self.agent.shell("session", "incr", self.agent.id, "n").returncode == 0

    def work(self, done):
        while not done.is_set():
            self.turn()
        self.turn()

    def is_whole(self, box):
        query = "SELECT text FROM v_chat WHERE session = ? ORDER BY sequence"
        stored = [text for (text,) in box.sql(query, self.agent.id)]
        count = json.loads(box.run("session", "get", self.agent.id, "n").stdout)
        return stored == self.said and count == self.counted


def fill(box):
    history = box.root / "history"
    history.mkdir()
    for number in range(SESSIONS):
        write_transcript(history / f"{number}.jsonl", f"earlier-{number:03}", ENTRIES)
    box.run("import", "--from", "claude", history)


def more_turns(workers, count):
    goals = [len(worker.said) + 2 * count for worker in workers]
    wait_until(
        lambda: all(len(w.said) >= goal for w, goal in zip(workers, goals, strict=True)), 120
    )


def trial(box, earlier_program):
    box.commit({"app.py": "x = 1\n"})
    box.program = [earlier_program]
    fill(box)
    before = box.sql(EARLIER)
    workers, done = [Worker(box) for _ in range(AGENTS)], threading.Event()
    with ThreadPoolExecutor(AGENTS) as pool:
        running = [pool.submit(worker.work, done) for worker in workers]
        try:
            more_turns(workers, 5)
            box.program = [PROGRAM]
            started = time.monotonic()
            wait_until(lambda: box.sql("SELECT * FROM alembic_version") == [(HEAD,)], 120)
            seconds = time.monotonic() - started
            more_turns(workers, 5)
        finally:
            done.set()
        for future in running:
            future.result()
    print(
        f"{len(before):,} entries were upgraded within {seconds:.1f} s.",
        f"Of {sum(len(worker.said) for worker in workers)} hooks,",
        f"{sum(worker.notices for worker in workers)} had to leave their work to the next,",
        f"and the slowest took {max(worker.slowest for worker in workers):.1f} s.",
    )
    after = [row[: len(before[0])] for row in box.sql(EARLIER)]
    return {
        "earlier entries changed": after != before or len(before) != SESSIONS * ENTRIES,
        "sessions not whole": sum(not worker.is_whole(box) for worker in workers),
        "unsound files": not is_sound(box, box.db),
    }


def main():
    with tempfile.TemporaryDirectory() as scratch, closing(Sandbox(scratch)) as box:
        faults = trial(box, sys.argv[1])
    print(", ".join(f"{name}: {count:d}" for name, count in faults.items()))
    return any(faults.values())


if __name__ == "__main__":
    sys.exit(main())
