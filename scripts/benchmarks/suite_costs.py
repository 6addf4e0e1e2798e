"""The wait at a stop, beside running a suite of ten seconds by hand."""

import json
import subprocess
import sys
import tempfile
import time

from support.harness import Sandbox

COMMAND = [sys.executable, "-m", "pytest", "-q"]
TEST = "def test_{n}():\n    time.sleep(0.1)\n    assert total({n}, 0) == {n}\n"
SUM = "def test_sum():\n    assert total(2, 3) == 5\n"


def seconds(action):
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def main():
    with tempfile.TemporaryDirectory() as root:
        box = Sandbox(root)
        tests = "import time\nfrom shop import total\n" + "".join(
            TEST.format(n=n) for n in range(10)
        )
        files = {f"test_{n}.py": tests + SUM * (n == 0) for n in range(10)}
        code = "def total(a, b):\n    return {}\n"
        box.commit(files | {"shop.py": code.format("a + b"), ".gitignore": "__pycache__\n"})
        box.config.write_text(
            '[review]\nreviewers = ["tests"]\n[reviewers.tests]\nformat = "exit-code"\n'
            f"command = {json.dumps(COMMAND)}"
        )
        by_hand = min(
            seconds(lambda: subprocess.run(COMMAND, cwd=box.repo, env=box.env, capture_output=True))
            for _ in range(2)
        )
        print(f"| The change | Times the {by_hand:.1f} s by hand |\n|---|---|")
        agent = box.agent().start()
        for title, name, text, blocks in (
            ("Green, and touches no test", "shop.py", code.format("b + a"), False),
            ("Edits one of ten files of tests", "test_1.py", tests + SUM, False),
            ("Breaks two tests", "shop.py", code.format("a - b"), True),
            ("Still breaks them at the second stop", "shop.py", code.format("a - b - 0"), True),
        ):
            if "second" not in title:
                agent.prompt()
            agent.write(name, text)
            took = seconds(agent.stop)
            assert box.sql("SELECT action = 'block' FROM v_reviews")[-1] == (blocks,)
            print(f"| {title} | {took / by_hand:.2f} |", flush=True)
        box.close()


if __name__ == "__main__":
    main()
