"""A stop with one new finding in 5,000 files, beside the tool's own run and a plain gated stop."""

import itertools
import json
import os
import shutil
import time

from benchmarks.timing import Call, timed
from benchmarks.workloads import Ours

MODULE = '''"""Module {number}."""

from app.d{previous_directory}.f{previous} import work{previous}


def work{number}(items: list[int]) -> int:
    total = 0
    for item in items:
        if item % 7:
            total += item * {number}
    return total + work{previous}(items[1:])
'''
FIRST = "def work{number}(items: list[int]) -> int:\n    return len(items)\n"
EDITED = "app/d25/f2599.py"
# As a person would run each: ruff on the changed file, and mypy on the project with its cache.
COMMANDS = {"ruff": ["check", "--no-cache", EDITED], "mypy": []}


def module(number):
    """Files import each other in chains of ten."""
    if number % 10 == 0:
        return FIRST.format(number=number)
    return MODULE.format(number=number, previous=number - 1, previous_directory=number // 100)


class NewFinding:
    """One tool in one repository. Warm is a later turn there, and cold the very first."""

    def __init__(self, box, tool):
        self.box, self.tool, self.numbers = box, tool, itertools.count()
        files = {f"app/d{n // 100}/f{n}.py": module(n) for n in range(5000)}
        files |= {f"app/d{n}/__init__.py": "" for n in range(50)}
        files[EDITED] += "\n\nold = undefined_before\n"
        files |= {"app/__init__.py": "", "mypy.ini": "[mypy]\nfiles = app\n"}
        box.commit(files)
        self.original = files[EDITED]
        time.sleep(1)
        box.git("status")  # settles the index, so that git need not read the new files
        config = box.write(
            box.root / "on.toml", f'[projects."{box.repo}"]\nreviewers = ["{tool}"]\n'
        )
        self.env = {"REVIEWSTATE_CONFIG": str(config), "PATH": box.env["PATH"]}
        self.own_cache = box.root / "own-cache"
        # A second of its own for each edit: mypy misses one of the same size in the same second.
        self.seconds = itertools.count(int(time.time()) - 2, -1)
        self.ours = self._session()

    def cases(self, cold):
        return {
            "stop": lambda: self.stop(cold),
            "tool": lambda: self.own_run(cold),
            "plain": self.plain_stop,
        }

    def plain_stop(self):
        self.ours.prompt()
        return self.ours.gated_stop()

    def stop(self, cold):
        if cold:
            self.box.sql("DELETE FROM failed_reviews")
            shutil.rmtree(self.box.home / ".cache", ignore_errors=True)
        ours = self._session()
        name = self._break()
        elapsed, output = timed(ours.call("stop", last_assistant_message="Done."))
        reason = json.loads(output)["reason"]
        assert name in reason, reason
        assert "undefined_before" not in reason, reason
        timed(ours.call("end"))
        self._write(self.original)
        return elapsed

    def own_run(self, cold):
        if cold:
            shutil.rmtree(self.own_cache, ignore_errors=True)
        name = self._break()
        program = shutil.which(self.tool, path=self.box.env["PATH"])
        env = self.box.env | {"MYPY_CACHE_DIR": str(self.own_cache)}
        elapsed, output = timed(Call([program, *COMMANDS[self.tool]], env), code=1)
        assert name in output, output
        self._write(self.original)
        return elapsed

    def _session(self):
        ours = Ours(self.box, f"session-{next(self.numbers)}")
        ours.env |= self.env
        timed(ours.call("start"))
        ours.prompt()
        return ours

    def _break(self):
        name = f"undefined_{next(self.numbers)}"
        self._write(f"{self.original}new = {name}\n")
        return name

    def _write(self, text):
        """An agent's last edit is some seconds before its stop, since it writes an answer."""
        earlier = next(self.seconds)
        os.utime(self.box.write(EDITED, text), (earlier, earlier))
