"""A stop with a linter, a type checker and tests of like length, beside running them in turn."""

import json
import subprocess
import sys
import tempfile

from benchmarks.suite_costs import seconds
from support.harness import Sandbox

# Each keeps one core busy for the same few seconds, as no three real tools would.
WORK = [sys.executable, "-c", "sum(n * n for n in range(100_000_000))"]
FORMATS = {"lint": "lines", "types": "lines", "tests": "exit-code"}


def main():
    with tempfile.TemporaryDirectory() as root:
        box = Sandbox(root)
        box.commit({"app.py": "x = 1\n"})
        tables = [
            f'[reviewers.{name}]\ncommand = {json.dumps(WORK)}\nformat = "{kind}"\n'
            for name, kind in FORMATS.items()
        ]
        box.config.write_text(f"[review]\nreviewers = {json.dumps([*FORMATS])}\n{''.join(tables)}")
        by_hand = sum(seconds(lambda: subprocess.run(WORK, check=True)) for _ in FORMATS)
        agent = box.agent().start()
        agent.prompt()
        agent.write("app.py", "x = 2\n")
        took = seconds(agent.stop)
        assert box.sql("SELECT reason FROM v_reviews") == [("passed",)]
        print(f"The stop took {took / by_hand:.2f} times the {by_hand:.1f} s by hand.")
        box.close()


if __name__ == "__main__":
    main()
