"""Turns that each change one line by an editing tool, with the gate off and no config file."""

import argparse
import itertools
import os
import time
from pathlib import Path

from benchmarks.timing import timed
from benchmarks.workloads import Ours

FILE = "edited.py"


def source_text(size):
    """Real code, since how well a file compresses decides what its versions take up."""
    text = Path(argparse.__file__).read_text() + Path(os.__file__).read_text()
    assert len(text) > size
    return text[:size].rpartition("\n")[0] + "\n"


class Turns:
    """One session that edits one file of `size` bytes, and has the checkout to itself."""

    def __init__(self, box, size=2000, checkout=None):
        self.checkout = checkout or box.repo
        self.checkout.mkdir(exist_ok=True)
        box.commit({FILE: f"value = 0\n{source_text(size)}"}, cwd=self.checkout)
        self.box, self.ours = box, Ours(box, "turns", record=True, cwd=self.checkout)
        self.numbers = itertools.count(1)
        timed(self.ours.call("start"))

    def turn(self, tool_calls=False):
        """Return the milliseconds of the prompt, with any tool calls, and of the stop."""
        number = next(self.numbers)
        prompt = self.ours.prompt()
        if tool_calls:
            prompt += self.ours.tool_calls()
        self.ours.agent.replace(FILE, f"value = {number - 1}\n", f"value = {number}\n")
        # An agent's last edit is some seconds before its stop, since it writes an answer.
        earlier = time.time() - 2
        os.utime(self.checkout / FILE, (earlier, earlier))
        stop = self.ours.stop()
        query = "SELECT path, added, removed FROM v_edits WHERE session = 'turns' AND turn = ?"
        edits = self.box.sql(query, number)
        assert edits == [(FILE, 1, 1)], edits
        return prompt, stop

    def cases(self):
        return {
            "prompt hook, recording": lambda: self.turn()[0],
            "stop hook, recording one edit": lambda: self.turn()[1],
            "turn, recording": lambda: sum(self.turn(tool_calls=True)),
        }

    def growth(self, turns):
        """Return by how many megabytes so many turns grow the database."""
        before = self._megabytes()
        for _ in range(turns):
            self.turn()
        return self._megabytes() - before

    def _megabytes(self):
        self.box.sql("PRAGMA wal_checkpoint(TRUNCATE)")
        return self.box.db.stat().st_size / 1e6
